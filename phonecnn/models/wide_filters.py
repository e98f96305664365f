"""Keeping wide filters from a kernel that gives them a wrong gradient.

With AVX-512 and channels first, torch gets the weight gradient wrong for a filter of up to 3
channels that spans all of 14 to 19 frames, as the thesis's first layer does. With channels last it
gets it right.
"""

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle


def wide_convolutions(network: nn.Module) -> list[nn.Conv2d]:
    return [x for x in network.modules() if isinstance(x, nn.Conv2d) and x.kernel_size[1] >= 14]


def train_channels_last(network: nn.Module) -> list[RemovableHandle]:
    """Let each wide convolution train channels last, until the handles are removed.

    Its output is made contiguous again, since the code that follows may take a view of it.
    """
    return [
        handle
        for each in wide_convolutions(network)
        for handle in (each.register_forward_pre_hook(_enter), each.register_forward_hook(_leave))
    ]


def _enter(module: nn.Module, inputs: tuple[Tensor, ...]) -> Tensor | None:
    if module.training and len(inputs) == 1 and inputs[0].ndim == 4:
        return inputs[0].to(memory_format=torch.channels_last)
    return None


def _leave(module: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
    return output.contiguous() if module.training else output
