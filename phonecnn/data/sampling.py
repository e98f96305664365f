"""Which items an epoch holds, as a function of the seed and the epoch."""

import numpy as np

from phonecnn.seeding import generator


def balanced_draw(labels: np.ndarray, per_class: int, rng: np.random.Generator) -> np.ndarray:
    """Draw `per_class` indices of each label, shuffled.

    A class with fewer uses every item before it repeats any (Kemper 2015, footnote 6).
    """
    drawn = [
        np.resize(rng.permutation(np.flatnonzero(labels == label)), per_class)
        for label in np.unique(labels)
    ]
    return rng.permutation(np.concatenate(drawn))


def epoch_draw(labels: np.ndarray, per_class: int | None, seed: int, epoch: int) -> np.ndarray:
    """Give an epoch's items in order: a balanced draw, or without `per_class` each item once."""
    rng = generator(seed, "draw", epoch)
    if per_class is None:
        return rng.permutation(len(labels))
    return balanced_draw(labels, per_class, rng)
