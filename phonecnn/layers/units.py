"""The convolutional and hidden dense layers of a network, and where their units are read."""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from itertools import chain
from typing import Any

import torch
from torch import Tensor, fx, nn

from phonecnn.errors import require
from phonecnn.layers.capture import find_layer
from phonecnn.layers.rules import RELUS
from phonecnn.layers.view import Layer, _Tracer, list_layers
from phonecnn.seeding import seeded


@dataclass(frozen=True)
class UnitLayer(Layer):
    """`output` names the module whose output is read: the layer, or the batch norm that ends it.

    In eval mode the two are one affine map, and the norm may turn a unit's sign. `rectified` says
    that a ReLU comes next, so that a unit fires only above zero.
    """

    output: str
    rectified: bool


def unit_layers(
    network: nn.Module, input_shape: tuple[int, ...], names: Sequence[str] | None = None
) -> list[UnitLayer]:
    """Give the convolutions and all dense layers but the last, or those of them that are named."""
    layers = [x for x in list_layers(network, input_shape) if x.kind in ("conv", "dense")]
    usable = [x for x in layers if x.fields or (len(x.shape) == 1 and x is not layers[-1])]
    known = [layer.name for layer in usable]
    for name in names or ():
        require(name in known, f"There is no layer {name!r}. The layers are: {', '.join(known)}.")
    calls = {n.target: n for n in _Tracer().trace(network).nodes if n.op == "call_module"}
    found = []
    for layer in (x for x in usable if names is None or x.name in names):
        require(
            known.count(layer.name) == 1,
            f"The network runs {layer.name} more than once, so its units have no one output. "
            "Name the other layers.",
        )
        node = calls[layer.name]
        if len(node.users) == 1 and _is(network, next(iter(node.users)), _NORMS):
            node = next(iter(node.users))
        rectified = any(
            _is(network, user, nn.ReLU) or user.target in (*RELUS, "relu", "relu_")
            for user in node.users
        )
        found.append(UnitLayer(**vars(layer), output=node.target, rectified=rectified))
    return found


def run_up_to(network: nn.Module, name: str, inputs: Tensor) -> Tensor:
    """Give a module's output the first time that it runs, and compute nothing after it."""
    outputs = []

    def stop(module: nn.Module, arguments: Any, output: Any) -> None:
        outputs.append(output[0] if isinstance(output, tuple) else output)
        raise _ReachedError

    with find_layer(network, name).register_forward_hook(stop), suppress(_ReachedError):
        network(inputs)
    require(outputs, f"The network never runs its layer {name!r}. Choose another.")
    return outputs[0]


def untrained_copy(network: nn.Module, seed: int = 0) -> nn.Module:
    """Give the same network in eval mode, with its weights drawn afresh by its own rules.

    Each module's `reset_parameters` runs after those of its parts. A weight that none of them sets,
    such as that of a weight norm or an adapter, becomes noise of its trained size.
    """
    device = next(chain(network.parameters(), network.buffers()), torch.zeros(())).device
    with torch.inference_mode(False), torch.no_grad(), seeded(seed, "untrained"):
        copy = deepcopy(network).cpu()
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


_NORMS = (nn.BatchNorm1d, nn.BatchNorm2d)


class _ReachedError(Exception):
    pass


def _is(network: nn.Module, node: fx.Node, kind: Any) -> bool:
    return node.op == "call_module" and isinstance(network.get_submodule(str(node.target)), kind)
