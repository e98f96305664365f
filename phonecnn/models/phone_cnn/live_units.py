"""A dense layer after a ReLU, computed on the units that fire in the batch.

Within a few steps, over half of the thesis's dense units are silent for a whole batch. They add
nothing to the next layer and get no gradient, so leaving them out changes only the rounding.
"""

from typing import Any

import torch
from torch import Tensor, nn


def outputs_from_live_units(layer: nn.Linear, rectified: Tensor) -> Tensor:
    """Give `layer(rectified)`. A GPU would lose more by waiting for the count than it saves."""
    if not rectified.is_cpu or torch.is_autocast_enabled("cpu"):
        return layer(rectified)
    return _LiveLinear.apply(rectified, layer.weight, layer.bias)


class _LiveLinear(torch.autograd.Function):
    """It gives a silent input no gradient, as the ReLU before it would not pass one on."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        live = _nonzero_columns(inputs)
        narrow = _columns(weight, live)
        context.save_for_backward(inputs, narrow, live)
        return torch.addmm(bias, _columns(inputs, live), narrow.T)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        inputs, narrow, live = context.saved_tensors
        moved = _nonzero_columns(gradient)
        slopes = _columns(gradient, moved)
        of_live = slopes @ narrow.index_select(0, moved)
        of_inputs = torch.zeros_like(inputs).scatter_(1, live.expand_as(of_live), of_live)
        of_weight = inputs.new_zeros(len(narrow), inputs.shape[1])
        of_weight.index_copy_(0, moved, slopes.T @ inputs)
        return of_inputs, of_weight, gradient.sum(0)


def _nonzero_columns(matrix: Tensor) -> Tensor:
    return matrix.abs().sum(0).nonzero()[:, 0]


def _columns(matrix: Tensor, chosen: Tensor) -> Tensor:
    return matrix.gather(1, chosen.expand(len(matrix), -1))
