"""Accuracy and recall, with intervals over speakers."""

from dataclasses import dataclass

import numpy as np

from phonecnn.stats.intervals import (
    SHARE,
    Estimate,
    at_least_binomial,
    jackknife,
    leaving_one_out,
)


@dataclass(frozen=True)
class Accuracy:
    """`balanced` is the mean recall of the classes that occur; the others' `recall` is None."""

    natural: Estimate
    balanced: Estimate
    recall: list[Estimate | None]


def score(truth: np.ndarray, guess: np.ndarray, speaker: np.ndarray, classes: int) -> Accuracy:
    """Score guesses, given as class indices (n,), with each item's speaker (n,)."""
    names, who = np.unique(speaker, return_inverse=True)
    items, hits = np.zeros((2, len(names), classes))
    np.add.at(items, (who, truth), 1)
    np.add.at(hits, (who, truth), truth == guess)
    weights = leaving_one_out(len(names))
    all_items, all_hits = weights @ items, weights @ hits
    with np.errstate(invalid="ignore"):
        recall = all_hits / all_items
        natural = all_hits.sum(1) / all_items.sum(1)
        balanced = np.nansum(recall, axis=1) / (all_items > 0).sum(1)
    per_speaker, per_class = items.sum(1), items.sum(0)
    present = per_class[per_class > 0]
    # A rare class counts as much as a common one, so its few items bound the mean's precision.
    balanced_items = len(present) ** 2 / (1 / present).sum()
    return Accuracy(
        natural=_share(natural, per_speaker, per_speaker.sum()),
        balanced=_share(balanced, per_speaker, balanced_items),
        recall=[
            _share(column, own, own.sum()) if own.any() else None
            for column, own in zip(recall.T, items.T, strict=True)
        ],
    )


def _share(figures: np.ndarray, per_speaker: np.ndarray, items: float) -> Estimate:
    return at_least_binomial(jackknife(figures, SHARE, per_speaker), float(items))


def confusion(truth: np.ndarray, guess: np.ndarray, classes: int) -> np.ndarray:
    """Count the items of each true class (rows) by their guessed class (columns)."""
    return np.bincount(truth * classes + guess, minlength=classes**2).reshape(classes, classes)
