"""Loudness and duration, and what is left of a unit's responses without them."""

import numpy as np
import torch
from scipy.interpolate import BSpline
from torch import Tensor

from phonecnn.corpus.level import read_levelled
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.data.items import Items
from phonecnn.stats.device import CPU, on_device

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

    def __init__(
        self, covariates: np.ndarray, block: np.ndarray, device: torch.device = CPU
    ) -> None:
        products = np.ones((1, len(block)))
        for column in covariates.T.astype(float):
            products = (products[:, None] * _spline_basis(column)).reshape(-1, len(block))
        self._block = on_device(block, device)
        self._averaging = on_device(
            np.eye(block.max() + 1)[:, block] / np.bincount(block)[:, None], device
        )
        design = self._centred(on_device(products.T, device))
        directions, sizes, _ = torch.linalg.svd(design, full_matrices=False)
        self._directions = directions[:, sizes > 1e-8 * sizes[0]]

    def residuals(self, values: Tensor) -> Tensor:
        """Map responses (n, units) to what is left of them."""
        centred = self._centred(values.double())
        left = centred.addmm_(self._directions, self._directions.T @ centred, alpha=-1).float()
        # What rounding leaves of a unit that the covariates explain would still have ranks.
        return left.mul_(left.square().mean(0).sqrt() > 1e-6 * values.abs().amax(0))

    def _centred(self, values: Tensor) -> Tensor:
        shifted = values - values[:1]
        return shifted.sub_((self._averaging @ shifted)[self._block])


def _spline_basis(values: np.ndarray) -> np.ndarray:
    """Give B-splines (splines, n) with knots at the quantiles of values (n,)."""
    knots = np.unique(np.quantile(values, np.linspace(0, 1, KNOTS)))
    if len(knots) == 1:
        return np.ones((1, len(values)))
    return BSpline.design_matrix(values, np.pad(knots, DEGREE, "edge"), DEGREE).toarray().T
