"""How often a layer tells two phones apart, in the speech of held-out speakers."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from phonecnn.stats.intervals import FEWEST_SPEAKERS, leaving_one_out
from phonecnn.stats.mixtures import Mixtures, fit_mixtures, log_likelihood
from phonecnn.stats.whitening import principal_axes, whitening

CHANCE = 0.5
# This share of the layer's whole covariance is added to each phone's.
_SHRINKAGE = 0.01
TOKEN_BLOCKS = 10


class Labelled(NamedTuple):
    """Each item's phone as an index or -1, its token, and its speaker."""

    phone: np.ndarray
    token: np.ndarray
    speaker: np.ndarray


class PairAccuracy(NamedTuple):
    """Balanced accuracies between two of P phones, which are NaN if either has no held-out item.

    `members` is (members, P, P). `jackknife`, (1 + speakers, P, P), is the members' mean under
    `leaving_one_out`. `items`, (speakers, P), counts the held-out items. With too few speakers for
    an interval, `over_tokens` is the accuracy within speakers, leaving out blocks of tokens.
    """

    members: np.ndarray
    jackknife: np.ndarray
    items: np.ndarray
    over_tokens: np.ndarray | None


def pair_accuracy(
    fitting: Tensor, held_out: Tensor, labels: Labelled, max_width: int
) -> PairAccuracy:
    """Fit a Gaussian to each phone of `fitting`, (members, P, N, units), and let pairs compete.

    An item of `held_out`, (members, M, units), goes to the likelier of its own phone and the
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

    names, who = np.unique(labels.speaker, return_inverse=True)
    blocks = TOKEN_BLOCKS if len(names) < FEWEST_SPEAKERS else 1
    shape = blocks, len(names), phones
    cell = np.ravel_multi_index((_blocks(labels) % blocks, who, labels.phone), shape)
    counts = np.bincount(cell, minlength=np.prod(shape)).reshape(*shape, 1)
    sums = torch.zeros(members, counts.size, phones, dtype=torch.float64)
    for member in range(members):
        fitted = Mixtures(*(part[member] for part in gaussians))
        scores = log_likelihood(fitted, new[member]).cpu().T
        own = scores.gather(1, torch.from_numpy(labels.phone)[:, None])
        sums[member].index_add_(0, torch.from_numpy(cell), ((own - scores).sign() + 1) / 2)
    hits = sums.numpy().reshape(members, *shape, phones)

    mean_hits = hits.mean(axis=0)
    return PairAccuracy(
        members=_balanced(hits.sum(axis=(1, 2)), counts.sum(axis=(0, 1))),
        jackknife=_balanced(*(_left_out(each.sum(axis=0)) for each in (mean_hits, counts))),
        items=counts.sum(axis=0)[..., 0],
        over_tokens=_within(_left_out(mean_hits), _left_out(counts)) if blocks > 1 else None,
    )


def _blocks(labels: Labelled) -> np.ndarray:
    """Number the tokens phone by phone, so that each phone's spread evenly over the blocks."""
    pairs = np.column_stack([labels.phone, labels.token])
    return np.unique(pairs, axis=0, return_inverse=True)[1].ravel()


def _left_out(sums: np.ndarray) -> np.ndarray:
    return np.tensordot(leaving_one_out(len(sums)), sums, 1)


def _balanced(hits: np.ndarray, counts: np.ndarray) -> np.ndarray:
    recall = hits / np.where(counts > 0, counts, np.nan)
    return (recall + recall.swapaxes(-1, -2)) / 2


def _within(hits: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Average each speaker's own accuracy, (..., speakers, P, P), which no voice can raise."""
    weights = np.minimum(counts, counts.swapaxes(-1, -2))
    total = weights.sum(axis=-3)
    weighted = np.nansum(weights * _balanced(hits, counts), axis=-3)
    return weighted / np.where(total > 0, total, np.nan)
