"""A network as it would be without training, which is the control of most analyses."""

from copy import deepcopy
from itertools import chain

import torch
from torch import nn

from phonecnn.seeding import seeded


def snapshot(network: nn.Module) -> nn.Module:
    """Copy a network, also one that holds results of a pass, as a weight norm does."""
    held = (value for module in network.modules() for value in vars(module).values())
    results = {id(x): x.detach().clone() for x in held if torch.is_tensor(x) and not x.is_leaf}
    return deepcopy(network, results)


def untrained_copy(network: nn.Module, seed: int = 0) -> nn.Module:
    """Give the same network in eval mode, with its weights drawn afresh by its own rules.

    Each module's `reset_parameters` runs after those of its parts. A weight that none of them sets,
    such as that of a weight norm or an adapter, becomes noise of its trained size.
    """
    device = next(chain(network.parameters(), network.buffers()), torch.zeros(())).device
    with torch.inference_mode(False), torch.no_grad(), seeded(seed, "untrained"):
        copy = snapshot(network).cpu()
        weights = [x for x in copy.parameters() if x.is_floating_point() or x.is_complex()]
        sizes = [float(weight.abs().square().mean().sqrt()) for weight in weights]
        for weight in weights:
            weight.fill_(torch.nan)
        copy.apply(_reset)
        for weight, size in zip(weights, sizes, strict=True):
            if weight.isnan().any():
                weight.normal_(std=size)
        return copy.to(device).eval()


def _reset(module: nn.Module) -> None:
    # torch's attention layers spell it with an underscore.
    if reset := getattr(module, "reset_parameters", getattr(module, "_reset_parameters", None)):
        reset()
