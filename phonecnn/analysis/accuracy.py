"""Accuracy and recall, with intervals over speakers."""

from dataclasses import dataclass

import numpy as np

from phonecnn.analysis.intervals import SHARE, Estimate, jackknife, leaving_one_out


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
    return Accuracy(
        natural=jackknife(natural, SHARE),
        balanced=jackknife(balanced, SHARE),
        recall=[
            jackknife(column, SHARE, counted) if counted.any() else None
            for column, counted in zip(recall.T, items.T > 0, strict=True)
        ],
    )


def confusion(truth: np.ndarray, guess: np.ndarray, classes: int) -> np.ndarray:
    """Count the items of each true class (rows) by their guessed class (columns)."""
    return np.bincount(truth * classes + guess, minlength=classes**2).reshape(classes, classes)
