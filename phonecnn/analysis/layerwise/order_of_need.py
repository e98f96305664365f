"""Whether one group of phones needs earlier layers than another, as Ma, Dang & Li (2014) found."""

from dataclasses import dataclass

import numpy as np

from phonecnn.analysis.intervals import (
    DIFFERENCE_OF_SHARES,
    FEWEST_SPEAKERS,
    Estimate,
    SpeakerJackknife,
)
from phonecnn.analysis.layerwise.ranking import above_zero
from phonecnn.data.tokens import Tokens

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
    """Two groups of `tokens` each, under the removal of `layers` early layers and as many late.

    `early` and `late` hold each group's mean fall, as a part of its intact accuracy. `shares` is
    the early layers' share of each group's fall, and `contrast` the first share less the second.
    """

    tokens: int
    layers: int
    early: tuple[float, float]
    late: tuple[float, float]
    shares: tuple[float, float]
    contrast: Estimate

    @property
    def verdict(self) -> str:
        """Ask also that each group loses more than the other in its own half of the layers.

        Shares alone differ for a group that is merely more fragile, if its loss levels off.
        """
        assert self.contrast.low is not None and self.contrast.high is not None
        early, late = self.early[0] - self.early[1], self.late[0] - self.late[1]
        if self.contrast.low > 0 and early > 0 > late:
            return "supported"
        return "contradicted" if self.contrast.high < 0 and early < 0 < late else "undecided"


def phone_groups(tokens: Tokens, chosen: np.ndarray) -> dict[str, np.ndarray]:
    """Mark the chosen tokens of each group of phones that has any."""
    phones, groups = [tokens.classes.phones[label] for label in tokens.classes.labels], {}
    for name, wanted in _GROUPS.items():
        members = np.array([bool(x and (x.kind, x.front_back) == wanted) for x in phones])
        groups[name] = members[tokens.label[chosen]]
    return {name: among for name, among in groups.items() if among.any()}


def order_of_need(
    right: np.ndarray,
    speaker: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    random: np.random.Generator,
) -> Order | str:
    """Compare two groups of tokens, or say why that cannot be done.

    `right` (1 + layers, tokens) is 1 for a right answer: intact, and then without each layer. A
    layer is left out if either group is near the floor without it, where falls cannot differ and
    what is still right is whatever the model answers to everything.
    """
    count = int(min(first.sum(), second.sum()))
    if count < FEWEST_TOKENS:
        return f"a group has under {FEWEST_TOKENS} tokens"
    everyone = np.arange(len(speaker))
    groups = [np.isin(everyone, random.permutation(everyone[x])[:count]) for x in (first, second)]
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
    shares = early / (early + late)
    return Order(
        tokens=count,
        layers=half,
        early=tuple((early[:, 0] / accuracy[:, 0]).tolist()),
        late=tuple((late[:, 0] / accuracy[:, 0]).tolist()),
        shares=tuple(shares[:, 0].tolist()),
        contrast=speakers.estimate(shares[0] - shares[1], groups[0] | groups[1]),
    )
