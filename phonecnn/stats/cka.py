"""Debiased linear centred kernel alignment (Kornblith et al. 2019; Song et al. 2012)."""

from collections.abc import Iterable

import numpy as np

FEWEST_TOKENS = 4


def cka(first: Iterable[np.ndarray], second: Iterable[np.ndarray] | None = None) -> np.ndarray:
    """Compare layers, each (tokens, units) of the same tokens: (first, second).

    It is about 0 for unrelated layers, may be negative, and is NaN for one that does not vary.
    """
    rows = np.array([_kernel(vectors) for vectors in first])
    return rows @ (rows if second is None else np.array([_kernel(x) for x in second])).T


def _kernel(vectors: np.ndarray) -> np.ndarray:
    """Give the U-centred Gram matrix's upper triangle, at unit length, in float64."""
    count = len(vectors)
    assert count >= FEWEST_TOKENS
    centred = np.asarray(vectors, dtype=np.float64) - vectors.mean(0, dtype=np.float64)
    gram = centred @ centred.T
    np.fill_diagonal(gram, 0)
    means = gram.sum(0) / (count - 2)
    means -= means.sum() / (2 * (count - 1))
    upper = (gram - means - means[:, None])[np.triu_indices(count, 1)]
    with np.errstate(invalid="ignore"):
        return upper / np.linalg.norm(upper)
