"""Accuracy and recall, with intervals from a bootstrap over speakers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phonecnn.seeding import generator

FEWEST_SPEAKERS = 5
RESAMPLES = 2000


class Estimate(NamedTuple):
    """A value and its 95% interval, which is None with fewer than five speakers."""

    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Accuracy:
    """`balanced` is the mean recall of the classes that occur; the others' `recall` is None."""

    natural: Estimate
    balanced: Estimate
    recall: list[Estimate | None]


def speaker_weights(speakers: int, seed: int = 0) -> np.ndarray:
    """Count how often each speaker is drawn in each resample: (resamples, speakers)."""
    shares = np.full(speakers, 1 / speakers)
    return generator(seed, "bootstrap").multinomial(speakers, shares, size=RESAMPLES)


def estimate(value: float, resampled: np.ndarray, speakers: int) -> Estimate:
    """Give a value the percentile interval of its resamples, if enough speakers stand behind it."""
    if speakers < FEWEST_SPEAKERS:
        return Estimate(float(value))
    low, high = np.nanquantile(resampled, [0.025, 0.975])
    return Estimate(float(value), float(low), float(high))


def score(truth: np.ndarray, guess: np.ndarray, speaker: np.ndarray, classes: int) -> Accuracy:
    """Score guesses, given as class indices (n,), with each item's speaker (n,)."""
    names, who = np.unique(speaker, return_inverse=True)
    items, hits = np.zeros((2, len(names), classes))
    np.add.at(items, (who, truth), 1)
    np.add.at(hits, (who, truth), truth == guess)
    # The first row is the sample itself.
    weights = np.vstack([np.ones(len(names)), speaker_weights(len(names))])
    all_items, all_hits = weights @ items, weights @ hits
    with np.errstate(invalid="ignore"):
        recall = all_hits / all_items
    natural, balanced = all_hits.sum(1) / all_items.sum(1), np.nanmean(recall, axis=1)
    return Accuracy(
        natural=estimate(natural[0], natural[1:], len(names)),
        balanced=estimate(balanced[0], balanced[1:], len(names)),
        recall=[
            estimate(column[0], column[1:], speakers) if speakers else None
            for column, speakers in zip(recall.T, (items > 0).sum(0), strict=True)
        ],
    )


def confusion(truth: np.ndarray, guess: np.ndarray, classes: int) -> np.ndarray:
    """Count the items of each true class (rows) by their guessed class (columns)."""
    return np.bincount(truth * classes + guess, minlength=classes**2).reshape(classes, classes)
