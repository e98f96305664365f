"""Coordinates in which a layer's values have no correlation and a variance of 1."""

import torch
from torch import Tensor

from phonecnn.seeding import seeded


def standardising(values: Tensor) -> tuple[Tensor, Tensor]:
    """The mean of (..., N, D) values and 1 / their deviation, each (..., 1, D) in float64.

    A unit that varies by no more than rounding gets a factor of 0.
    """
    deviation, mean = torch.std_mean(values.double(), dim=-2, keepdim=True)
    return mean, deviation.reciprocal().where(deviation > _rounding(values), 0)


def whitening(values: Tensor) -> tuple[Tensor, Tensor]:
    """The mean, (..., 1, D), and a matrix, (..., D, D): (values - mean) @ matrix is white.

    However little a direction varies, it is scaled up, unless all that it holds is rounding: then
    its column is 0.
    """
    mean, factor = standardising(values)
    scaled = (values - mean) * factor
    variances, axes = torch.linalg.eigh(scaled.mT @ scaled / (values.shape[-2] - 1))
    noise = (_rounding(values) * factor).square() @ axes.square()
    real = variances[..., None, :] > noise.clamp_min(1e-12)
    return mean, factor.mT * axes * variances[..., None, :].rsqrt().where(real, 0)


def principal_components(values: Tensor, count: int) -> Tensor:
    """Project (..., N, D) values on their `principal_axes`."""
    return values @ principal_axes(values, count)


def principal_axes(values: Tensor, count: int) -> Tensor:
    """The `count` axes, (..., D, count), along which (..., N, D) values vary most.

    They come from subspace iteration, whose time grows with D and not with its square. It
    runs on the CPU, because a GPU would draw another start and so reach other axes.
    """
    with seeded(0, "principal components"):
        *_, axes = torch.pca_lowrank(values.cpu(), q=min(3 * count, *values.shape[-2:]), niter=6)
    return axes[..., :count].to(values.device)


def _rounding(values: Tensor) -> Tensor:
    return 10 * torch.finfo(values.dtype).eps * values.abs().amax(dim=-2, keepdim=True).double()
