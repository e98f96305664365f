"""How often a layer tells two phones apart, in the speech of held-out speakers."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from phonecnn.analysis.intervals import leaving_one_out
from phonecnn.analysis.mixtures import Mixtures, fit_mixtures, log_likelihood
from phonecnn.analysis.whitening import principal_axes, whitening

CHANCE = 0.5
# This share of the layer's whole covariance is added to each phone's.
_SHRINKAGE = 0.01


class PairAccuracy(NamedTuple):
    """Balanced accuracies between two of P phones, which are NaN if either has no held-out item.

    `members` is (members, P, P). `jackknife`, (1 + speakers, P, P), is the members' mean under
    `leaving_one_out`. `items`, (speakers, P), counts the held-out items.
    """

    members: np.ndarray
    jackknife: np.ndarray
    items: np.ndarray


def pair_accuracy(
    fitting: Tensor, held_out: Tensor, phone: np.ndarray, speaker: np.ndarray, max_width: int
) -> PairAccuracy:
    """Fit a Gaussian to each phone of `fitting`, (members, P, N, units), and let pairs compete.

    An item of `held_out`, (members, M, units), goes to the likelier of its own `phone` and the
    other, and a tie counts half. Up to `max_width` units, an affine map of the codes changes
    nothing. Wider codes are reduced by PCA.
    """
    members, phones, count, _ = fitting.shape
    known, new = fitting.flatten(1, 2), held_out
    if known.shape[-1] > max_width:
        axes = principal_axes(known, max_width)
        known, new = known @ axes, new @ axes
    mean, matrix = whitening(known)
    known, new = (known - mean) @ matrix, (new - mean) @ matrix
    gaussians = fit_mixtures(
        known.unflatten(1, (phones, count)), 1, steps=0, variance_floor=_SHRINKAGE
    )

    names, who = np.unique(speaker, return_inverse=True)
    cell, own = torch.from_numpy(who * phones + phone), torch.from_numpy(phone)[:, None]
    hits = torch.zeros(members, len(names) * phones, phones, dtype=torch.float64)
    for member in range(members):
        fitted = Mixtures(*(part[member] for part in gaussians))
        scores = log_likelihood(fitted, new[member]).cpu().T
        hits[member].index_add_(0, cell, ((scores.gather(1, own) - scores).sign() + 1) / 2)
    counts = np.bincount(cell, minlength=len(names) * phones).reshape(-1, phones, 1)
    by_speaker = hits.numpy().reshape(members, -1, phones, phones)

    weights = leaving_one_out(len(names))
    return PairAccuracy(
        _balanced(by_speaker.sum(axis=1), counts.sum(axis=0)),
        _balanced(*(np.tensordot(weights, x, 1) for x in (by_speaker.mean(axis=0), counts))),
        counts[..., 0],
    )


def _balanced(hits: np.ndarray, counts: np.ndarray) -> np.ndarray:
    recall = hits / np.where(counts > 0, counts, np.nan)
    return (recall + recall.swapaxes(-1, -2)) / 2
