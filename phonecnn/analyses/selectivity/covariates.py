"""Loudness and duration, and what is left of a unit's responses without them."""

import numpy as np
from scipy.interpolate import BSpline

from phonecnn.corpus.level import read_levelled
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.data.items import Items

KNOTS, DEGREE = 5, 2
_BLOCK = SAMPLE_RATE // 100
_SOUNDING = 10 ** (-20 / 10)


def loudness_and_duration(
    items: Items, chosen: np.ndarray, level: str, clips: bool = False
) -> np.ndarray:
    """Give the chosen items' level in dB, and their log duration: (n, 2).

    `level` is the model's `features.level`, so that the loudness is the one that it hears. Keyword
    `clips` are all equally long, so their duration is the time within 20 dB of their peak.
    """
    utterance, spans = items.utterance[chosen], items.spans[chosen]
    order, power = np.argsort(utterance, kind="stable"), np.empty(len(chosen))
    length = spans[:, 1] - spans[:, 0]
    for own in np.split(order, np.flatnonzero(np.diff(utterance[order])) + 1):
        each = items.utterances[utterance[own[0]]]
        first, last = int(spans[own].min()), min(int(spans[own].max()), each.num_samples)
        wave = read_levelled(each, level, first, last)
        squares = [np.square(wave[start:end]) for start, end in spans[own] - first]
        power[own] = [values.mean() for values in squares]
        if clips:
            length[own] = [_sounding_samples(values) for values in squares]
    return np.stack([10 * np.log10(power + 1e-10), np.log(length)], axis=1)


def _sounding_samples(squares: np.ndarray) -> int:
    energies = np.add.reduceat(squares, np.arange(0, len(squares), _BLOCK))
    return int((energies >= _SOUNDING * energies.max()).sum()) * _BLOCK


class Adjustment:
    """Regresses out each speaker's mean, and any smooth function of the covariates.

    The function is a tensor-product spline of the columns of `covariates` (n, k), since a straight
    line leaves much of a rectified unit. `block` (n,) numbers the speakers.
    """

    def __init__(self, covariates: np.ndarray, block: np.ndarray) -> None:
        self._block, products = block, np.ones((1, len(block)))
        for column in covariates.T.astype(float):
            products = (products[:, None] * _spline_basis(column)).reshape(-1, len(block))
        design = self._centred(products)
        _, sizes, directions = np.linalg.svd(design, full_matrices=False)
        self._directions = directions[sizes > 1e-8 * sizes[0]]

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """Map responses (units, n) to what is left of them."""
        centred = self._centred(values.astype(float))
        left = (centred - centred @ self._directions.T @ self._directions).astype(np.float32)
        # What rounding leaves of a unit that the covariates explain would still have ranks.
        left[left.std(1) <= 1e-6 * np.abs(values).max(1)] = 0
        return left

    def _centred(self, values: np.ndarray) -> np.ndarray:
        shifted, block = values - values[:, :1], self._block
        means = np.stack([np.bincount(block, row) for row in shifted]) / np.bincount(block)
        return shifted - means.take(block, axis=1)


def _spline_basis(values: np.ndarray) -> np.ndarray:
    """Give B-splines (splines, n) with knots at the quantiles of values (n,)."""
    knots = np.unique(np.quantile(values, np.linspace(0, 1, KNOTS)))
    if len(knots) == 1:
        return np.ones((1, len(values)))
    return BSpline.design_matrix(values, np.pad(knots, DEGREE, "edge"), DEGREE).toarray().T
