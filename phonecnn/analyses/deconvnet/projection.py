"""One unit at one position, projected back onto the input (Zeiler & Fergus 2014)."""

import numpy as np
import torch
from torch import Tensor

from phonecnn.encoders.base import Encoder
from phonecnn.layers.fields import Fields
from phonecnn.layers.layer import Layer
from phonecnn.layers.rules import ReluRule

BATCH = 64


def project(
    encoder: Encoder, layer: Layer, inputs: Tensor, targets: np.ndarray, rule: str = "guided"
) -> Tensor:
    """Pass a signal of 1 from each input's target down to that input. The shape is the inputs'.

    `targets` (n, axes) index the layer's output for each input: (unit, row, frame) for a
    convolution. The signal goes through transposed filters without biases, and back through each
    pool's switches, where it adds up. `rule` is "guided", "deconvnet" or "gradient"; only the last
    suits a network that has other activations than ReLUs. The network is left as it was.
    """
    maps = []
    with torch.inference_mode(False), torch.enable_grad():
        for start in range(0, len(inputs), BATCH):
            batch = inputs[start : start + BATCH].detach().clone().requires_grad_()
            with ReluRule(rule) as relus:
                output = encoder.run(batch.clone(), [layer])[layer.name]
            relus.require_applied(output)
            chosen = _pick(output, targets[start : start + BATCH])
            maps.append(torch.autograd.grad(chosen.sum(), batch)[0])
    return torch.cat(maps) if maps else torch.zeros_like(inputs)


def gradient(encoder: Encoder, layer: Layer, inputs: Tensor, targets: np.ndarray) -> Tensor:
    """Give the true slope of each target's activation, against which any rule can be checked."""
    return project(encoder, layer, inputs, targets, "gradient")


def respond(encoder: Encoder, layer: Layer, inputs: Tensor, targets: np.ndarray) -> Tensor:
    """Give each input's activation at its target, (n,)."""
    with torch.no_grad():
        return _pick(encoder.run(inputs, [layer])[layer.name], targets)


def field_cells(fields: Fields, position: np.ndarray, grid: tuple[int, ...]) -> tuple[slice, slice]:
    """Give the rows and frames of an input of `grid` cells that a (row, frame) position sees."""
    return fields[0].cells(int(position[0]), grid[0]), fields[1].cells(int(position[1]), grid[1])


def crop(maps: np.ndarray, fields: Fields, positions: np.ndarray) -> np.ndarray:
    """Cut maps (n, rows, frames) to their receptive fields. Cells in the padding are zero."""
    cropped = np.zeros((len(maps), fields[0].size, fields[1].size), dtype=maps.dtype)
    for patch, whole, position in zip(cropped, maps, positions, strict=True):
        cells = field_cells(fields, position, whole.shape)
        patch[_in_field(fields, position, cells)] = whole[cells]
    return cropped


def uncrop(
    patch: np.ndarray, fields: Fields, position: np.ndarray, grid: tuple[int, ...]
) -> np.ndarray:
    """Put what `crop` gave back in its place, in zeros of the input's rows and frames."""
    whole, cells = np.zeros(grid, dtype=patch.dtype), field_cells(fields, position, grid)
    whole[cells] = patch[_in_field(fields, position, cells)]
    return whole


def _in_field(fields: Fields, position: np.ndarray, cells: tuple[slice, ...]) -> tuple[slice, ...]:
    firsts = [field.first(at) for field, at in zip(fields, position, strict=True)]
    return tuple(slice(x.start - by, x.stop - by) for x, by in zip(cells, firsts, strict=True))


def _pick(output: Tensor, targets: np.ndarray) -> Tensor:
    assert targets.shape == (len(output), output.ndim - 1)
    index = torch.as_tensor(targets, device=output.device)
    return output[(torch.arange(len(output), device=output.device), *index.T)]
