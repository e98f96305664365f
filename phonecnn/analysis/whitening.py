"""Coordinates in which a layer's values have no correlation and a variance of 1."""

import torch
from torch import Tensor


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


def principal_axes(values: Tensor, count: int) -> Tensor:
    """The `count` axes, (..., D, count), along which (..., N, D) values vary most."""
    centred = values.double() - values.double().mean(dim=-2, keepdim=True)
    return torch.linalg.eigh(centred.mT @ centred).eigenvectors[..., -count:]


def _rounding(values: Tensor) -> Tensor:
    return 10 * torch.finfo(values.dtype).eps * values.abs().amax(dim=-2, keepdim=True).double()
