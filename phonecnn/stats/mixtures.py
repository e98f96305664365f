"""Gaussian mixtures, many fitted at once, and the KL divergence between them."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

# On a CPU, mixtures are fitted in blocks whose moments stay in the cache between EM steps.
_BLOCK_VALUES = {"cpu": 1 << 20}
_DEVICE_BLOCK_VALUES = 1 << 26


class Mixtures(NamedTuple):
    """Log weights (..., K), means (..., K, D) and covariances (..., K, D, D)."""

    log_weights: Tensor
    means: Tensor
    covariances: Tensor


def fit_mixtures(
    points: Tensor,
    components: int = 3,
    *,
    diagonal: bool = False,
    steps: int = 30,
    variance_floor: float = 1e-4,
    used: Tensor | None = None,
) -> Mixtures:
    """Fit one mixture to each set of `points`, (..., N, D) in float64, by `steps` steps of EM.

    `used`, (..., N), marks the points that count. `variance_floor` is added to every variance.
    The components start side by side along the set's longest axis, so that rotating the points
    rotates the fit with them, and nothing is drawn at random.
    """
    *batch, count, width = points.shape
    sets = points.reshape(-1, count, width)
    weights = sets.new_ones(()) if used is None else used.to(sets)
    weights = weights.expand(*batch, count).reshape(-1, 1, count)
    values = _BLOCK_VALUES.get(points.device.type, _DEVICE_BLOCK_VALUES)
    block = max(1, values // (count * (width + 1) * (width + 2) // 2))
    fits = [
        _fit_block(part.mT, weight, components, diagonal, steps, variance_floor)
        for part, weight in zip(sets.split(block), weights.split(block), strict=True)
    ]
    joined = (torch.cat(parts) for parts in zip(*fits, strict=True))
    return Mixtures(*(tensor.reshape(*batch, *tensor.shape[1:]) for tensor in joined))


def _fit_block(
    points: Tensor, used: Tensor, components: int, diagonal: bool, steps: int, floor: float
) -> Mixtures:
    """EM on (B, D, N) points. Each half of a step is one product with the points' moments."""
    sets, width, count = points.shape
    centre = (points * used).sum(-1, keepdim=True) / used.sum(-1, keepdim=True)
    # A leading 1 makes the products of pairs hold the count and the first moments too.
    extended = torch.cat([used, (points - centre) * used], dim=1)
    rows, columns = torch.triu_indices(width + 1, width + 1, device=points.device)
    moments = points.new_empty(sets, len(rows), count)
    for row, part in enumerate(moments.split(list(range(width + 1, 0, -1)), dim=1)):
        torch.mul(extended[:, row:], extended[:, row : row + 1], out=part)
    place = torch.empty(width + 1, width + 1, dtype=torch.long, device=points.device)
    place[rows, columns] = place[columns, rows] = torch.arange(len(rows), device=points.device)
    identity = torch.eye(width).to(points)

    def maximise(shares: Tensor) -> Mixtures:
        sums = (shares @ moments.mT)[..., place]
        mass = sums[..., 0, 0] + 1e-12
        means = sums[..., 0, 1:] / mass[..., None]
        spread = sums[..., 1:, 1:] / mass[..., None, None] - means[..., None] * means[..., None, :]
        spread = spread * identity if diagonal else spread
        return Mixtures((mass / mass.sum(-1, keepdim=True)).log(), means, spread + floor * identity)

    fit = maximise(_first_shares(extended[:, 1:], used, components))
    for _ in range(steps):
        precision, log_det = _invert(fit.covariances)
        linear = (precision * fit.means[..., None, :]).sum(-1)
        constant = fit.log_weights - 0.5 * (log_det + (linear * fit.means).sum(-1))
        quadratic = (precision * (0.5 * identity - 1))[
            ..., rows[width + 1 :] - 1, columns[width + 1 :] - 1
        ]
        factors = torch.cat([constant[..., None], linear, quadratic], dim=-1)
        fit = maximise((factors @ moments).softmax(dim=1))
    return fit._replace(means=fit.means + centre.mT)


def _first_shares(centred: Tensor, used: Tensor, components: int) -> Tensor:
    """Soft slices of about equal mass across the longest axis, (B, K, N)."""
    variances, axes = torch.linalg.eigh(centred @ centred.mT / used.sum(-1, keepdim=True))
    along = axes[..., -1:].mT @ centred / variances[:, -1, None, None].clamp_min(1e-30).sqrt()
    centres = torch.special.ndtri((torch.arange(components).to(centred) + 0.5) / components)
    return (-((components * (along - centres[:, None])) ** 2) / 2).softmax(dim=1)


def _invert(covariances: Tensor) -> tuple[Tensor, Tensor]:
    """Precisions and the log determinants of the covariances."""
    root = torch.linalg.cholesky_ex(covariances).L
    identity = torch.eye(root.shape[-1], dtype=root.dtype, device=root.device)
    inverse = torch.linalg.solve_triangular(root, identity, upper=False)
    return inverse.mT @ inverse, 2 * root.diagonal(dim1=-2, dim2=-1).log().sum(-1)


def log_likelihood(mixtures: Mixtures, points: Tensor) -> Tensor:
    """The log density, (..., N), of `points`, (..., N, D)."""
    precision, log_det = _invert(mixtures.covariances)
    offsets = points[..., None, :, :] - mixtures.means[..., None, :]
    distances = ((offsets @ precision) * offsets).sum(-1)
    scale = mixtures.log_weights - 0.5 * (log_det + points.shape[-1] * math.log(2 * math.pi))
    return (scale[..., None] - 0.5 * distances).logsumexp(dim=-2)


def variational_kl(mixtures: Mixtures) -> Tensor:
    """D(f‖g) in nats for all pairs of P mixtures, (..., P, P), with f in rows and g in columns.

    This is the variational approximation of Hershey & Olsen (2007), which VOICEBOX's `gaussmixk`
    computes. It is exact for single Gaussians and can be slightly negative for others.
    """
    *batch, count, components, width = mixtures.means.shape
    means, covariances = mixtures.means.flatten(-3, -2), mixtures.covariances.flatten(-4, -3)
    precision, log_det = _invert(covariances)
    offsets = means[..., None, :, :] - means[..., :, None, :]
    distances = ((offsets @ precision) * offsets).sum(-1).mT
    traces = covariances.flatten(-2) @ precision.flatten(-2).mT
    between = 0.5 * (traces + distances - width + log_det[..., None, :] - log_det[..., :, None])
    between = between.reshape(*batch, count, components, count, components)
    overlap = (mixtures.log_weights[..., None, None, :, :] - between).logsumexp(dim=-1)
    own = overlap.diagonal(dim1=-3, dim2=-1).mT
    return (mixtures.log_weights.exp()[..., None] * (own[..., None] - overlap)).sum(dim=-2)
