"""Which speakers and targets a subject's probes get."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phonecnn.errors import require, require_choice, require_count
from phonecnn.stats.folds import Folds
from phonecnn.stats.probes import METHODS, Target

TARGETS = ("phone", "manner", "place", "voicing")
FEWEST_FITTED, FEWEST_SCORED = 50, 10


@dataclass(frozen=True)
class ProbeSettings:
    """The `probes.*` options.

    `folds` of 1 scores the test speakers. None does so too, unless they are under five.
    """

    targets: Sequence[str] = TARGETS
    folds: int | None = None
    method: str = "lda"

    def __post_init__(self) -> None:
        require_choice("probes.method", self.method, METHODS)
        require(
            isinstance(self.targets, list | tuple),
            "probes.targets is a list, as in probes.targets=[phone,voicing].",
        )
        if self.folds is not None:
            require_count("probes.folds", self.folds)


def shortage(target: Target, folds: Folds) -> str | None:
    """Say why a target cannot be probed, if it cannot in the poorest round."""
    applies = target.label >= 0
    fitting = [target.label[applies & (folds.group != each.scored)] for each in folds.rounds]
    fitted, classes = min(map(len, fitting)), min(len(np.unique(labels)) for labels in fitting)
    scored = int((applies & folds.scored).sum())
    if fitted >= FEWEST_FITTED and classes > 1 and scored >= FEWEST_SCORED:
        return None
    return (
        f"There are too few items for a probe of {target.name!r}: {fitted} of {classes} class(es) "
        f"to fit it, and {scored} to score it. It needs {FEWEST_FITTED} of two classes, and "
        f"{FEWEST_SCORED}. Raise data.max_utterances, or give a larger corpus."
    )
