"""The layers of any network on spectrograms, placed by how far a NaN in its input spreads.

This needs no graph, so it serves for code that `tracing` cannot follow.
"""

import math
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from phonecnn.layers.fields import Field, Fields
from phonecnn.layers.hooks import run_network, run_order
from phonecnn.layers.layer import Layer
from phonecnn.layers.modes import cudnn_flags
from phonecnn.layers.tracing import kind_of

_BATCH = 32
_EVEN_SHARE = 0.7
_CHANNELS_FIRST = (nn.Conv1d, nn.Conv2d, nn.BatchNorm1d, nn.BatchNorm2d, nn.GroupNorm)
_UNITS_LAST = (nn.Linear, nn.RNNBase, nn.LayerNorm, nn.MultiheadAttention)
# An odd number, which a layer that has the items on another axis than its first will hardly match.
_ITEMS = 7


@torch.no_grad()
def measure_layers(network: nn.Module, input_shape: tuple[int, ...]) -> list[Layer]:
    """List the modules that run once, with their items first, in the order that they end.

    A convolution's `shape` is (units, rows, frames), in whatever order its tensor has them. A field
    whose ends cannot be seen, as after a mean over time, is the whole input with a stride of 0.
    """
    blank = next(network.parameters()).new_zeros(_ITEMS, *input_shape)
    once = [
        name for name, count in Counter(run_order(network, blank.clone())).items() if count == 1
    ]
    found = run_network(network, blank.clone(), [Layer(x, x) for x in once])
    shapes = {k: tuple(x.shape[1:]) for k, x in found.items() if x.ndim > 1 and len(x) == _ITEMS}
    in_rows, in_frames = (_spoiled(network, blank[0], shapes, axis) for axis in (1, 2))
    layers, latest = [], _Frames(input_shape, axis=3)
    for name, shape in shapes.items():
        module = network.get_submodule(name)
        time_axis, time = _moving_axis(in_frames[name], input_shape[2])
        row_axis, rows = _moving_axis(in_rows[name], input_shape[1], other_than=time_axis)
        time_axis = time_axis or _likely_axis(module, shape, latest, row_axis)
        latest = _Frames(shape, time_axis) if time_axis else latest
        size = sum(weight.numel() for weight in module.parameters(recurse=False))
        layer = Layer(name, name, kind=kind_of(module), time_axis=time_axis, parameters=size)
        layers.append(_shaped(layer, shape, (rows, time)))
    return layers


class _Frames(NamedTuple):
    """One item's shape, and the axis of its frames in a batch."""

    shape: tuple[int, ...]
    axis: int


def _likely_axis(
    module: nn.Module, shape: tuple[int, ...], before: _Frames, row_axis: int | None
) -> int | None:
    """Find the frames of a layer that hears everything, by its kind and by those `before` it."""
    axes = {axis for axis, size in enumerate(shape, 1) if size > 1 and len(shape) > 1} - {row_axis}
    channels_first = isinstance(module, _CHANNELS_FIRST)
    axes -= {1} if channels_first else {len(shape)} if isinstance(module, _UNITS_LAST) else set()
    alike = [x for x in axes if x and shape[x - 1] == before.shape[before.axis - 1]]
    keeps_axis = len(shape) == len(before.shape) and before.axis in axes
    if keeps_axis and (channels_first or before.axis in alike or shape[0] == before.shape[0]):
        return before.axis
    if channels_first and len(shape) == 2 and axes:
        return 2
    return alike[0] if len(alike) == 1 else None


def _shaped(layer: Layer, shape: tuple[int, ...], fields: Fields) -> Layer:
    """Put the units first and the frames last. Without frames, all values are units."""
    axis = layer.time_axis
    frames, others = (shape[axis - 1], shape[: axis - 1] + shape[axis:]) if axis else (1, shape)
    if layer.kind == "conv" and axis != 1:
        return replace(layer, shape=(others[0], math.prod(others[1:]), frames), fields=fields)
    kind = "other" if layer.kind == "conv" or (not axis and len(shape) > 1) else layer.kind
    if axis:
        return replace(layer, kind=kind, shape=(*others, frames), fields=fields)
    return replace(layer, kind=kind, shape=(math.prod(shape),))


def _spoiled(
    network: nn.Module, blank: Tensor, shapes: dict[str, tuple[int, ...]], axis: int
) -> dict[str, list[np.ndarray]]:
    """Mark, on each axis of each layer, the positions that each row or frame reaches."""
    cells, read = blank.shape[axis], [Layer(name, name) for name in shapes]
    marks = {k: [np.zeros((cells, size), bool) for size in x] for k, x in shapes.items()}
    # cuDNN may convolve by FFT or in tiles, which would spoil other cells too.
    with cudnn_flags(enabled=False), suppress(RuntimeError, ValueError, AssertionError):
        for batch in torch.arange(cells).split(_BATCH):
            inputs = blank.repeat(len(batch), 1, 1, 1)
            inputs.movedim(axis + 1, 1)[torch.arange(len(batch)), batch] = torch.nan
            for name, values in run_network(network, inputs, read).items():
                spoiled = values.isnan().cpu()
                for own, mark in enumerate(marks[name], 1):
                    along = spoiled.movedim(own, 1).reshape(len(batch), mark.shape[1], -1)
                    mark[batch.numpy()] = along.any(2).numpy()
    return marks


def _moving_axis(
    marks: list[np.ndarray], cells: int, other_than: int | None = None
) -> tuple[int | None, Field]:
    """Give the last axis along which the reach differs, and the field of its positions."""
    for axis, mark in reversed(list(enumerate(marks, 1))):
        if axis != other_than and len(marks) > 1 and (mark != mark[:, :1]).any():
            return axis, _field(mark) or Field(cells, stride=0)
    return None, Field(cells, stride=0)


def _field(mark: np.ndarray) -> Field | None:
    """Fit the field that holds all of `mark` (cells, positions), if it moves evenly."""
    cells, positions = len(mark), np.flatnonzero(mark.any(0))
    first, last = mark.argmax(0)[positions], cells - 1 - mark[::-1].argmax(0)[positions]
    # An end that lies at the input's edge may truly lie beyond it.
    starts, ends = first > 0, last < cells - 1
    steps = [
        np.diff(x[seen]) / np.diff(positions[seen]) for x, seen in ((first, starts), (last, ends))
    ]
    if not (starts.any() and ends.any() and len(slopes := np.concatenate(steps))):
        return None
    # Near an edge, a dilated filter's outer weights fall on the padding, and its reach jumps.
    stride = int(np.median(slopes))
    offsets = positions * stride
    start, end = int((first - offsets)[starts].min()), int((last - offsets)[ends].max())
    holds = (start + offsets <= first).all() and (last <= end + offsets).all()
    even = stride > 0 and (slopes == stride).mean() > _EVEN_SHARE
    return Field(end - start + 1, stride, start) if holds and even else None
