"""LEACE (Belrose et al. 2023): the least change that leaves a concept linearly unreadable."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh, orth
from torch import Tensor

_FLAT = 1e-10
"""A direction with under this share of the largest variance holds only rounding."""


@dataclass(frozen=True)
class Eraser:
    """An edit that maps x to x - (x - `mean`) `read` `write`.

    `read` is (units, rank) and `write` is (rank, units).
    """

    mean: np.ndarray
    read: np.ndarray
    write: np.ndarray

    @property
    def rank(self) -> int:
        return len(self.write)

    def __call__(self, frames: Tensor) -> Tensor:
        mean, read, write = map(frames.new_tensor, (self.mean, self.read, self.write))
        return frames - (frames - mean) @ read @ write


class Erasers:
    """Fits erasers to one set of vectors (n, units), whose whitening they share."""

    def __init__(self, vectors: np.ndarray) -> None:
        self.mean = vectors.mean(0, dtype=np.float64)
        self._centred = vectors - self.mean
        variances, axes = eigh(self._centred.T @ self._centred / len(vectors), driver="evd")
        kept = variances > _FLAT * variances[-1]
        self._axes, self._scales = axes[:, kept], np.sqrt(variances[kept])

    def fit(self, concept: np.ndarray) -> Eraser:
        """Erase the columns of `concept` (n, k), such as one-hot labels or a number."""
        whiten = self._axes / self._scales
        concept = concept.reshape(len(concept), -1)
        cross = whiten.T @ (self._centred.T @ (concept - concept.mean(0)))
        basis = orth(cross, rcond=1e-8) if cross.any() else cross[:, :0]
        return Eraser(self.mean, whiten @ basis, basis.T @ (self._axes * self._scales).T)
