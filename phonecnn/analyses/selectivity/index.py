"""The phoneme selectivity index of Mesgarani et al. (2014)."""

import numpy as np
import torch
from scipy.special import ndtri
from torch import Tensor

from phonecnn.stats.rank_tests import levels_of

LEVEL = 0.01
MOST_ITEMS = 30
_UNITS = 32


def equal_draw(labels: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Give the classes that have enough items, and equally many of each: (classes, count)."""
    counts = np.bincount(labels)
    count = min(MOST_ITEMS, int(np.median(counts[counts > 0])))
    classes = np.flatnonzero(counts >= count)
    draws = [rng.choice(np.flatnonzero(labels == each), count, replace=False) for each in classes]
    return classes, np.array(draws)


def selectivity_index(values: Tensor) -> np.ndarray:
    """Count, for each unit and class, the classes with a significantly lower response.

    `values` is (units, classes, count). The test is the one-sided rank-sum test at `LEVEL`, in
    its normal form with corrections for ties and continuity.
    """
    _, classes, count = values.shape
    total, found = classes * count, []
    for part in levels_of(values.flatten(1)).unflatten(1, (classes, count)).split(_UNITS):
        at = torch.zeros(len(part), classes, total, dtype=torch.float32, device=part.device)
        at.scatter_add_(2, part, at.new_ones(1).expand(part.shape))
        wins = at @ at.cumsum(2).sub_(at, alpha=0.5).mT
        mixed = at.square() @ at.mT
        cubes = mixed.diagonal(dim1=1, dim2=2)
        ties = cubes[:, :, None] + cubes[:, None] + 3 * (mixed + mixed.mT) - 2 * count
        variance = count**2 / 12 * (2 * count + 1 - ties / (2 * count * (2 * count - 1)))
        lower = wins - count**2 / 2 - 0.5 > -ndtri(LEVEL) * variance.clamp(min=0).sqrt()
        found.append(lower.sum(2))
    return torch.cat(found).cpu().numpy()
