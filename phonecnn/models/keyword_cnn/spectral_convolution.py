"""A convolution between many small maps, as a product of their Fourier transforms.

The maps are so small that multiplying by the transform's matrix is faster than an FFT.
"""

from functools import cache

import numpy as np
import torch
from torch import Tensor


def spectral_convolution(maps: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Apply a `Conv2d`'s parameters, with padding="same", to maps (frames, rows, units, n)."""
    (frames, rows, inputs, count), (outputs, _, height, width) = maps.shape, weight.shape
    to_time, to_rows, taps_time, taps_rows, from_rows, from_time = _transforms(
        frames, rows, width, height, maps.dtype
    )
    spectra = _transform(maps, to_time, to_rows).view(-1, 2 * inputs, count)
    kernel = _transform(weight.permute(3, 2, 0, 1), taps_time, taps_rows)
    real, imaginary = kernel.view(-1, 2, outputs, inputs).unbind(1)
    mixing = torch.cat([torch.cat([real, -imaginary], 2), torch.cat([imaginary, real], 2)], 1)
    mixed = torch.bmm(mixing, spectra).view(len(to_time) // 2, -1, outputs * count)
    partial = torch.bmm(from_rows.expand(len(mixed), -1, -1), mixed).view(len(to_time), -1)
    offset = bias[:, None].expand(rows, outputs, count).reshape(-1)
    return torch.addmm(offset, from_time, partial).view(frames, rows, outputs, count)


def _transform(maps: Tensor, over_time: Tensor, over_rows: Tensor) -> Tensor:
    """Map (frames, rows, ...) to (time bins, row bins x real and imaginary part, ...)."""
    partial = (over_time @ maps.flatten(1)).view(len(over_time) // 2, 2 * maps.shape[1], -1)
    return torch.bmm(over_rows.expand(len(partial), -1, -1), partial)


@cache
def _transforms(
    frames: int, rows: int, width: int, height: int, dtype: torch.dtype
) -> tuple[Tensor, ...]:
    """Give the real matrices that transform the maps and the kernel, and those that go back.

    A period exceeds its axis by the longer padding, so that nothing wraps around into the output.
    """
    period, row_period = frames + width // 2, rows + height // 2
    bins, row_bins = np.arange(period // 2 + 1), np.arange(row_period)

    def over_time(places: np.ndarray) -> np.ndarray:
        waves = np.exp(-2j * np.pi * np.outer(bins, places) / period)
        return np.stack([waves.real, waves.imag], 1).reshape(-1, len(places))

    def over_rows(places: np.ndarray) -> np.ndarray:
        waves = np.exp(-2j * np.pi * np.outer(row_bins, places) / row_period)
        parts = np.hstack([waves.real, -waves.imag]), np.hstack([waves.imag, waves.real])
        return np.stack(parts, 1).reshape(2 * row_period, -1)

    time, row = over_time(np.arange(frames)), over_rows(np.arange(rows))
    taps_time = over_time((width - 1) // 2 - np.arange(width))
    taps_row = over_rows((height - 1) // 2 - np.arange(height))
    mirrored = np.where(2 * bins % period == 0, 1, 2).repeat(2)
    matrices = time, row, taps_time, taps_row, row.T / row_period, time.T * mirrored / period
    # The cache outlives a test, whose tensors could not be used in training.
    with torch.inference_mode(False):
        return tuple(torch.tensor(np.ascontiguousarray(each), dtype=dtype) for each in matrices)
