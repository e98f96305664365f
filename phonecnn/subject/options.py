"""The options that say how a subject is probed. They are checked without importing torch."""

from collections.abc import Sequence
from dataclasses import dataclass

from phonecnn.errors import require, require_choice, require_count

POOLINGS = {
    "middle_third": "the mean of the frames in its middle third, or else the nearest frame",
    "centre": "the frame nearest its middle",
    "whole": "the mean of its frames",
}
METHODS = {
    "lda": "shrunk linear discriminant analysis",
    "logistic": "logistic regression",
    "ridge": "ridge regression",
}
FEATURES = ("manner", "place", "voicing", "height", "backness")
USUAL_FEATURES = FEATURES[:3]
"""Probed by default, and left out with a note where the labels do not allow it."""
NEIGHBOURS = ("previous", "next")
FREQUENCIES = ("f0", "f1", "f2")
MEASURES = (*FREQUENCIES, "duration", "intensity")
BUILT_IN = ("phone", *FEATURES, "speaker", "word", *NEIGHBOURS, *MEASURES)
_KINDS = ("number", "class")
_FEWEST_CONTROL_TOKENS = 100


@dataclass(frozen=True)
class ProbeSettings:
    """The `probes.*` options.

    `targets` of None are the phone, `USUAL_FEATURES`, and the speaker if each has several
    recordings. `folds` of 1 scores the test speakers. None does so too, unless they are too few.
    An untrained copy hears about `control_tokens` tokens, or with None all of them.
    """

    targets: Sequence[str] | None = None
    folds: int | None = None
    method: str = "lda"
    control_tokens: int | None = 16000

    def __post_init__(self) -> None:
        require_choice("probes.method", self.method, METHODS)
        require(
            isinstance(self.targets, list | tuple | None),
            "probes.targets is a list, as in probes.targets=[phone,voicing].",
        )
        names = [name_and_kind(each)[0] for each in self.asked]
        require(
            len(set(names)) == len(names),
            "probes.targets asks for one name in two ways. Keep one of them.",
        )
        if self.folds is not None:
            require_count("probes.folds", self.folds)
        if self.control_tokens is not None:
            require_count(
                "probes.control_tokens", self.control_tokens, least=_FEWEST_CONTROL_TOKENS
            )

    @property
    def asked(self) -> list[str]:
        """Name each target once, the phone first."""
        others = [*USUAL_FEATURES, "speaker"] if self.targets is None else map(str, self.targets)
        return list(dict.fromkeys(["phone", *others]))


def name_and_kind(asked: str) -> tuple[str, str]:
    """Split "tone:number" into the name of a column or tier, and how to read it."""
    name, _, kind = asked.rpartition(":")
    return (name, kind) if name and kind in _KINDS else (asked, "")
