"""What can be erased: a probe's target, or contrasts between pairs of phones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from phonecnn.data.tokens import Tokens
from phonecnn.seeding import generator
from phonecnn.stats.target import Target
from phonecnn.subject.pairs import Pair, named_pairs, voicing_pairs
from phonecnn.subject.subject import Subject

VOICING_PAIRS = "voicing_pairs"


@dataclass(frozen=True)
class Concept:
    """Its `parts` are one target, or one for each of the `pairs`."""

    name: str
    parts: list[Target]
    pairs: Sequence[Pair] = ()

    @property
    def of_speakers(self) -> bool:
        """Tell whether each speaker has one value, and so is one case."""
        return self.name == "speaker" or any(part.owner is not None for part in self.parts)

    def shuffle(self, tokens: Tokens, chosen: np.ndarray, seed: int) -> np.ndarray:
        """Give each of the chosen tokens another whose label it takes in the control: (tokens,).

        Labels stay within their phone, unless it settles them. So the control also erases what of
        the concept merely goes with the phone. A speaker's one label goes to another speaker.
        """
        random, taken = generator(seed, "erasure", self.name), np.arange(len(tokens))
        if self.of_speakers and self.name != "speaker":
            _, first, who = np.unique(
                tokens.speaker[chosen], return_index=True, return_inverse=True
            )
            taken[chosen] = random.permutation(chosen[first])[who]
            return taken
        label, columns = tokens.label[chosen], self.columns(chosen)
        groups = [np.flatnonzero(label == each) for each in np.unique(label)]
        if not any(np.ptp(columns[own], axis=0).any() for own in groups):
            groups = [np.arange(len(chosen))]
        for own in groups:
            taken[chosen[own]] = random.permutation(chosen[own])
        return taken

    def varies(self, tokens: np.ndarray) -> bool:
        return any(len(np.unique(x.label[tokens][x.applies[tokens]])) > 1 for x in self.parts)

    def columns(self, tokens: np.ndarray) -> np.ndarray:
        """Code these tokens as (n, k). Each part is centred where it applies, and 0 elsewhere.

        So a feature of consonants is erased among them, and they still differ from the vowels.
        """
        found = []
        for part in self.parts:
            applies, values = part.applies[tokens], part.values[tokens]
            coded = (
                values[:, None] if part.numeric else values[:, None] == np.unique(values[applies])
            )
            own = np.zeros(coded.shape)
            if applies.any():
                own[applies] = coded[applies] - coded[applies].mean(0)
            found.append(own)
        return np.hstack(found)


def find_concept(subject: Subject, asked: Any) -> Concept:
    """Take a target's name, `VOICING_PAIRS`, or a list of pairs such as ["p-b", "t-d"]."""
    tokens = subject.token_arrays
    if isinstance(asked, list | tuple) or asked == VOICING_PAIRS:
        usual = asked == VOICING_PAIRS
        option = "analyses.erasure.concepts"
        pairs = voicing_pairs(tokens) if usual else named_pairs(asked, tokens, option)
        parts = [_of_pair(subject, pair) for pair in pairs]
        return Concept(asked if usual else " ".join(x.name for x in parts), parts, pairs)
    target = subject.target(str(asked))
    if target.name == "speaker":  # Those who fit the eraser are not those who are scored.
        names, label = np.unique(tokens.speaker, return_inverse=True)
        target = Target("speaker", names.tolist(), np.where(tokens.is_speech, label, -1))
    return Concept(target.name, [target.over_all_tokens()])


def _of_pair(subject: Subject, pair: Pair) -> Target:
    tokens = subject.token_arrays
    first, second = (tokens.phone == tokens.classes.scored.index(phone) for phone in pair)
    return Target("-".join(pair), [*pair], np.select([first, second], [0, 1], -1))
