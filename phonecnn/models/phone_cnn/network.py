"""Pairs of convolution and max pooling, then dense layers."""

from collections import OrderedDict
from collections.abc import Sequence

from torch import nn

from phonecnn.errors import require, require_count, require_number
from phonecnn.features.framing import count_frames

Size = Sequence[int | None]


def convnet(
    input_shape: tuple[int, int],
    outputs: int,
    channels: Sequence[int],
    kernels: Sequence[Size],
    pool: Size,
    pool_stride: Size,
    dense: Sequence[int],
    dropout: float,
) -> nn.Sequential:
    """Build the network for inputs (n, 1, rows, frames), without padding.

    Sizes are [frequency, time], and None spans the whole axis. There is a convolution for each
    entry of `channels`; past the end of `kernels`, its last entry repeats. Dropout, the share
    dropped, acts once, before the output layer.
    """
    require_number("model.dropout", dropout, least=0, below=1)
    for option, widths in (("model.channels", channels), ("model.dense", dense)):
        require(isinstance(widths, list | tuple), f"{option} is a list, as in {option}=[8,16].")
        for width in widths:
            require_count(f"An entry of {option}", width)
    require(
        isinstance(kernels, list | tuple) and kernels,
        "model.kernels is a list of sizes, as in model.kernels=[[8,null],[6,1]].",
    )
    layers: OrderedDict[str, nn.Module] = OrderedDict()
    width, grid = 1, input_shape
    for number, units in enumerate(channels, 1):
        kernel = _size("model.kernels", kernels[min(number, len(kernels)) - 1], grid)
        layers[f"conv{number}"] = nn.Conv2d(width, units, kernel)
        layers[f"relu{number}"] = nn.ReLU()
        grid = _shrink(f"conv{number}", grid, kernel, (1, 1))
        window = _size("model.pool", pool, grid)
        stride = _size("model.pool_stride", pool_stride, grid)
        layers[f"pool{number}"] = nn.MaxPool2d(window, stride)
        width, grid = units, _shrink(f"pool{number}", grid, window, stride)
    layers["flatten"] = nn.Flatten()
    width *= grid[0] * grid[1]
    for number, units in enumerate(dense, 1):
        layers[f"dense{number}"] = nn.Linear(width, units)
        layers[f"dense_relu{number}"] = nn.ReLU()
        width = units
    layers["dropout"] = nn.Dropout(dropout)
    layers["output"] = nn.Linear(width, outputs)
    return nn.Sequential(layers)


def _size(option: str, size: Size, grid: tuple[int, int]) -> tuple[int, int]:
    require(
        isinstance(size, list | tuple) and len(size) == 2,
        f"{option} holds {size!r}. A size is [frequency, time], as in [5,1].",
    )
    for cells in size:
        if cells is not None:
            require_count(f"A size in {option}", cells)
    return size[0] or grid[0], size[1] or grid[1]


def _shrink(
    layer: str, grid: tuple[int, int], window: tuple[int, int], stride: tuple[int, int]
) -> tuple[int, int]:
    rows, frames = (count_frames(*axis) for axis in zip(grid, window, stride, strict=True))
    require(
        rows and frames,
        f"{layer} has a window of {window[0]} x {window[1]}, but only {grid[0]} x {grid[1]} cells "
        "(frequency x time) reach it. Shorten model.channels, or lower model.kernels, model.pool "
        "or model.pool_stride.",
    )
    return rows, frames
