"""Every score of a classifier on one split, from its logits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from phonecnn.data.classes import Classes
from phonecnn.data.sampling import balanced_draw
from phonecnn.seeding import generator
from phonecnn.stats.accuracy import confusion, score
from phonecnn.stats.intervals import Estimate


@dataclass(frozen=True)
class Classification:
    """All on the scored `labels`. `majority` is the accuracy of the commonest training class.

    Unless training was `balanced`, the logits hold the prior already, and none is added.
    """

    labels: list[str]
    scores: dict[str, Estimate]
    recall: list[Estimate | None]
    confusion: np.ndarray
    majority: float
    speakers: int
    balanced: bool


def classify(
    logits: np.ndarray,
    label: np.ndarray,
    speaker: np.ndarray,
    classes: Classes,
    subsets: Mapping[str, Sequence[str]] | None = None,
    draw_per_class: int | None = None,
) -> Classification:
    """Score logits (n, outputs) against labels (n,) that index the outputs.

    The strongest output is chosen first and folded afterwards (Lee and Hon 1989). Each of
    `subsets` names speakers to score alone. `draw_per_class` adds Kemper's draw, which is
    balanced over the outputs and not over the folded classes.
    """
    fold, count = classes.fold, len(classes.scored)
    truth, guess = fold[label], fold[logits.argmax(1)]
    corrected = fold[(logits + classes.log_prior).argmax(1)]
    whole = score(truth, guess, speaker, count)
    scores = {
        "accuracy": whole.natural,
        "balanced_accuracy": whole.balanced,
        "prior_corrected_accuracy": score(truth, corrected, speaker, count).natural,
    }
    for name, members in (subsets or {}).items():
        inside = np.isin(speaker, members)
        part = score(truth[inside], guess[inside], speaker[inside], count)
        scores |= {f"{name}_accuracy": part.natural, f"{name}_balanced_accuracy": part.balanced}
    if draw_per_class is not None:
        drawn = balanced_draw(label, draw_per_class, generator(0, "test draw"))
        scores["draw_accuracy"] = score(truth[drawn], guess[drawn], speaker[drawn], count).natural
    commonest = np.bincount(fold, weights=classes.counts).argmax()
    return Classification(
        labels=classes.scored,
        scores=scores,
        recall=whole.recall,
        confusion=confusion(truth, guess, count),
        majority=float((truth == commonest).mean()),
        speakers=len(np.unique(speaker)),
        balanced=classes.balanced,
    )
