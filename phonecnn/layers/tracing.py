"""A network as a list of named layers, each with a known place in frequency and time."""

from functools import reduce
from typing import Any

import torch
from torch import Tensor, fx, nn

from phonecnn.layers.fields import Field, Fields
from phonecnn.layers.layer import Layer
from phonecnn.layers.modes import evaluating

_KINDS = {
    nn.Conv1d: "conv",
    nn.Conv2d: "conv",
    nn.Linear: "dense",
    nn.MaxPool2d: "pool",
    nn.ReLU: "relu",
}


def list_layers(network: nn.Module, input_shape: tuple[int, ...]) -> list[Layer]:
    """List a network's layers in the order that they run, for inputs (channels, rows, frames)."""
    walk = _Walk(fx.GraphModule(network, _Tracer().trace(network)))
    with evaluating(network), torch.no_grad():
        walk.run(next(network.parameters()).new_zeros(1, *input_shape))
    return walk.layers


def kind_of(module: nn.Module) -> str:
    return next((name for kind, name in _KINDS.items() if isinstance(module, kind)), "other")


class _Tracer(fx.Tracer):
    def is_leaf_module(self, m: nn.Module, module_qualified_name: str) -> bool:
        return isinstance(m, tuple(_KINDS)) or super().is_leaf_module(m, module_qualified_name)


class _Walk(fx.Interpreter):
    """Runs the graph once, and carries receptive fields along its edges."""

    def __init__(self, traced: fx.GraphModule) -> None:
        super().__init__(traced)
        self.layers: list[Layer] = []
        self.places: dict[fx.Node, tuple[Fields, torch.Size] | None] = {}

    def run_node(self, n: fx.Node) -> Any:
        output = super().run_node(n)
        if not isinstance(output, Tensor) or n.op == "get_attr":
            return output
        module = self.submodules[str(n.target)] if n.op == "call_module" else None
        fields = self._fields(n, module, output.shape[2:]) if output.ndim == 4 else None
        self.places[n] = (fields, output.shape[2:]) if fields else None
        if module is not None:
            size = sum(parameter.numel() for parameter in module.parameters())
            self.layers.append(
                Layer(
                    name=str(n.target),
                    module=str(n.target),
                    kind=kind_of(module),
                    shape=tuple(output.shape[1:]),
                    time_axis=3 if output.ndim == 4 else None,
                    fields=fields,
                    parameters=size,
                )
            )
        return output

    def _fields(self, node: fx.Node, module: nn.Module | None, grid: torch.Size) -> Fields | None:
        if node.op == "placeholder":
            return Field(), Field()
        sources = [self.places[source] for source in node.all_input_nodes if source in self.places]
        known = [source for source in sources if source]
        if not known or len(known) < len(sources):
            return None
        if isinstance(module, nn.Conv2d | nn.MaxPool2d | nn.AvgPool2d):
            (rows, frames), _ = known[0]
            return _through(module, rows, 0), _through(module, frames, 1)
        if any(source_grid != grid for _, source_grid in known):
            return None
        return (
            reduce(Field.union, (fields[0] for fields, _ in known)),
            reduce(Field.union, (fields[1] for fields, _ in known)),
        )


def _through(module: nn.Module, field: Field, axis: int) -> Field:
    def setting(name: str) -> Any:
        value = getattr(module, name, 1)
        return value[axis] if isinstance(value, tuple | list) else value

    kernel, dilation, padding = setting("kernel_size"), setting("dilation"), setting("padding")
    if isinstance(padding, str):
        padding = (kernel - 1) * dilation // 2 if padding == "same" else 0
    return field.through(kernel, setting("stride"), padding, dilation)
