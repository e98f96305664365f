"""Where the units of a convolutional or dense layer are read."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from phonecnn.errors import require
from phonecnn.layers.fields import Field
from phonecnn.layers.hooks import run_network
from phonecnn.layers.layer import Layer, layer_names
from phonecnn.layers.rules import RELUS
from phonecnn.layers.tracing import list_layers


def unit_layers(
    network: nn.Module,
    input_shape: tuple[int, ...],
    names: Sequence[str] | None = None,
    listed: Sequence[Layer] | None = None,
) -> list[Layer]:
    """Give the convolutions and all dense layers but the last, or those of them that are named.

    The network is traced, unless its layers are `listed`.
    """
    layers = [x for x in listed or list_layers(network, input_shape) if x.kind in ("conv", "dense")]
    usable = [
        x
        for x in layers
        if (x.fields if x.kind == "conv" else len(x.shape) == 1 and x is not layers[-1])
    ]
    known = [layer.name for layer in usable]
    wanted = layer_names(names, known)
    for name in wanted:
        require(
            known.count(name) == 1,
            f"The network runs {name} more than once, so its units have no one output. Name the "
            "other layers.",
        )
    blank = next(network.parameters()).new_zeros(1, *input_shape)
    return before_relus(network, blank, [layer for layer in usable if layer.name in wanted])


def before_relus(network: nn.Module, inputs: Tensor, layers: Sequence[Layer]) -> list[Layer]:
    """Read each layer after any batch norm that ends it, and say whether a ReLU follows.

    In eval mode the layer and its norm are one affine map, and the norm may turn a unit's sign.
    """
    with torch.inference_mode(False), torch.enable_grad(), _NextSteps() as steps:
        outputs = run_network(network, inputs.clone().requires_grad_() + 0, layers, whole=True)
    norms = {
        id(module.running_mean): name
        for name, module in network.named_modules()
        if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d) and module.running_mean is not None
    }
    found = []
    for layer in layers:
        copied = outputs[layer.name].grad_fn
        node = copied and copied.next_functions[0][0]
        mean, normed = steps.normed.get(node, (None, None))
        if id(mean) in norms:
            layer, node = replace(layer, module=norms[id(mean)]), normed
        found.append(replace(layer, rectified=node is not None and node in steps.rectified))
    return found


def own_positions(own: Tensor, field: Field, positions: int) -> Tensor:
    """Mark the positions, (n, positions), centred on the `own` frames, or else the nearest."""
    frames = torch.arange(own.shape[1], device=own.device)
    centres = torch.from_numpy(field.centre(0) + field.stride * np.arange(positions)).to(own.device)
    distance = (centres[:, None] - frames).abs().where(own[:, None], torch.inf).amin(2)
    return distance <= distance.amin(1, keepdim=True).clamp(min=0.5)


class _NextSteps(TorchFunctionMode):
    """Notes which nodes of the autograd graph go into a ReLU, and which into a batch norm."""

    def __init__(self) -> None:
        super().__init__()
        self.rectified: set[Any] = set()
        self._pooled: dict[Any, Any] = {}
        self.normed: dict[Any, tuple[Tensor, Any]] = {}

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        node = getattr(args[0], "grad_fn", None) if args else None
        result = func(*args, **(kwargs or {}))
        if func in RELUS:
            self.rectified |= {node, self._pooled.get(node)}
        elif getattr(func, "__name__", "").startswith("max_pool"):  # It commutes with a ReLU.
            self._pooled[getattr(result, "grad_fn", None)] = node
        elif func is nn.functional.batch_norm and node is not None:
            self.normed[node] = args[1], result.grad_fn
        return result
