"""Whether one group of phones needs earlier layers than another, as Ma, Dang & Li (2014) found."""

from dataclasses import dataclass

import numpy as np

from phonecnn.data.tokens import Tokens
from phonecnn.stats.intervals import (
    DIFFERENCE_OF_SHARES,
    FEWEST_SPEAKERS,
    Estimate,
    SpeakerJackknife,
    above_zero,
    side,
)

VITAL_FALL = 0.75
FEWEST_TOKENS = 20
_GROUPS = {
    "front vowels": ("vowel", 1),
    "back vowels": ("vowel", 7),
    "front consonants": ("consonant", 1),
    "back consonants": ("consonant", 7),
}
# The group that Ma et al. put in the first layers, and that which they put in the later ones.
CLAIMS = (("back vowels", "front vowels"), ("front consonants", "back consonants"))


@dataclass(frozen=True)
class Order:
    """Two groups of `tokens` each, under the removal of each layer in two `halves`.

    `early` and `late` hold each group's mean fall in accuracy. `shares` is the first half's share
    of each group's fall, and `contrast` the first group's share less the second's.
    """

    tokens: int
    halves: tuple[list[str], list[str]]
    early: tuple[float, float]
    late: tuple[float, float]
    shares: tuple[Estimate, Estimate]
    contrast: Estimate

    @property
    def verdict(self) -> str:
        """Ask that the shares differ, and lie on opposite sides of one half.

        Shares also differ where both groups take the same damage, and one gives way sooner. But
        then the same half of the layers costs both groups most.
        """
        first, second = (side(share, 0.5) for share in self.shares)
        if first == -second == side(self.contrast) != 0:
            return "supported" if first > 0 else "contradicted"
        return "undecided"


def phone_groups(tokens: Tokens, chosen: np.ndarray) -> dict[str, np.ndarray]:
    """Mark the chosen tokens of each group of phones that has any."""
    phones, groups = [tokens.classes.phones[label] for label in tokens.classes.labels], {}
    for name, wanted in _GROUPS.items():
        members = np.array([bool(x and (x.kind, x.front_back) == wanted) for x in phones])
        groups[name] = members[tokens.label[chosen]]
    return {name: among for name, among in groups.items() if among.any()}


def order_of_need(
    right: np.ndarray,
    layers: list[str],
    speaker: np.ndarray,
    pair: tuple[np.ndarray, np.ndarray],
    random: np.random.Generator,
) -> Order | str:
    """Compare a pair of groups, each a mask of the tokens, or say why that cannot be done.

    `right` (1 + layers, tokens) is 1 for a right answer: intact, and then without each layer. A
    layer is left out if either group is near the floor without it, where falls cannot differ and
    what is still right is whatever the model answers to everything.
    """
    count = int(min(each.sum() for each in pair))
    if count < FEWEST_TOKENS:
        return f"a group has under {FEWEST_TOKENS} tokens"
    everyone = np.arange(len(speaker))
    groups = [np.isin(everyone, random.permutation(everyone[x])[:count]) for x in pair]
    if min(len(np.unique(speaker[x])) for x in groups) < FEWEST_SPEAKERS:
        return f"a group has under {FEWEST_SPEAKERS} speakers"
    if len(right) < 3:
        return "only one layer can be skipped"
    accuracy = np.array([right[:, x].mean(1) for x in groups])
    graded = (accuracy[:, 1:] > (1 - VITAL_FALL) * accuracy[:, :1]).all(0)
    lost, half = (right[0] - right[1:])[graded], int(graded.sum()) // 2
    if not half:
        return f"under two layers leave both groups {1 - VITAL_FALL:.0%} of their accuracy"

    speakers = SpeakerJackknife(speaker)
    early, late = (
        np.array([speakers.means(part.mean(0), x) for x in groups])
        for part in (lost[:half], lost[-half:])
    )
    for both, among in zip((early + late) / 2, groups, strict=True):
        if not above_zero(speakers.estimate(both, among, DIFFERENCE_OF_SHARES)) or both.min() <= 0:
            return "a group is not shown to lose anything"
    # A removal may also help, so a share can lie outside 0 to 1.
    shares, kept = early / (early + late), np.array(layers)[graded].tolist()
    return Order(
        tokens=count,
        halves=(kept[:half], kept[-half:]),
        early=tuple(early[:, 0].tolist()),
        late=tuple(late[:, 0].tolist()),
        shares=(speakers.estimate(shares[0], groups[0]), speakers.estimate(shares[1], groups[1])),
        contrast=speakers.estimate(shares[0] - shares[1], groups[0] | groups[1]),
    )
