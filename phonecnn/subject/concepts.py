"""What can be erased: a probe's target, or contrasts between pairs of phones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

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
    if target.ends is not None:
        label = target.label.copy()
        for first in np.flatnonzero(target.applies):
            label[first : target.ends[first]] = label[first]
        target = replace(target, label=label, ends=None)
    return Concept(target.name, [target])


def _of_pair(subject: Subject, pair: Pair) -> Target:
    tokens = subject.token_arrays
    first, second = (tokens.phone == tokens.classes.scored.index(phone) for phone in pair)
    return Target("-".join(pair), [*pair], np.select([first, second], [0, 1], -1))
