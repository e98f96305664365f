"""A convnet that slides along one axis, computed as the 1-D network that it is.

The axis that the first filters span becomes their channels. A 2-D convolution of one channel is
several times slower, on CPUs and GPUs, than this one of the same numbers.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, max_pool2d

from phonecnn.models.dense import dense_outputs
from phonecnn.models.phone_cnn.live_units import outputs_from_live_units

_LARGE = 100_000
"""A dense layer of fewer weights has little to gain from leaving out its silent units."""


def sliding_axis(network: nn.Sequential, input_shape: tuple[int, int]) -> int | None:
    """Give the dimension of an input along which a `convnet` slides, if there is only one."""
    first = network[0]
    if isinstance(first, nn.Conv2d):
        if first.kernel_size[1] == input_shape[1]:
            return 2
        if first.kernel_size[0] == input_shape[0]:
            return 3
    return None


def one_axis_logits(network: nn.Sequential, inputs: Tensor, axis: int) -> Tensor:
    """Give what `network(inputs)` gives."""
    x = _as_line(inputs, axis).contiguous(memory_format=torch.channels_last)
    for layer in network:
        if isinstance(layer, nn.Conv2d):
            x = conv2d(x, _as_line(layer.weight, axis), layer.bias)
        elif isinstance(layer, nn.MaxPool2d):
            pool: Any = layer
            x = max_pool2d(x, (1, pool.kernel_size[axis - 2]), (1, pool.stride[axis - 2]))
        elif isinstance(layer, nn.Linear):
            is_large = layer.weight.numel() >= _LARGE
            x = outputs_from_live_units(layer, x) if is_large else dense_outputs(layer, x)
        else:
            x = layer(x)
    return x


def _as_line(tensor: Tensor, axis: int) -> Tensor:
    """Map (n, channels, rows, frames) to (n, channels x the other axis, 1, the sliding axis)."""
    return tensor.movedim(axis, 3).flatten(1, 2).unsqueeze(2)
