"""One pass through a network, with layers read, edited or skipped. All analyses hook through it."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Any, Final, Literal

from torch import Tensor, nn

from phonecnn.errors import UserError, require
from phonecnn.layers.layer import Edit, Layer
from phonecnn.layers.modes import evaluating

SKIP: Final = "skip"
"""The edit that makes a block hand on its input."""
AnyEdit = Edit | Literal["skip"]


class _AllRead(BaseException):
    """Ends a pass early. It is no `Exception`, so that a user's `forward` does not catch it."""


def run_network(
    network: nn.Module,
    inputs: Tensor,
    read: Collection[Layer],
    edits: Sequence[tuple[Layer, AnyEdit]] = (),
    reusable: Sequence[str] = (),
    outputs: dict[str, Any] | None = None,
    whole: bool = False,
) -> dict[str, Tensor]:
    """Give the tensors of the layers in `read`, by name, after any edits of them.

    The network runs in eval mode and is left as it was. Unless `whole`, nothing is computed after
    the last layer that is read. A `reusable` module gives what `outputs` holds for it without
    running, or else adds its output to them.
    """
    found: dict[str, Tensor] = {}
    held: dict[str, Tensor] = {}

    def keep(layer: Layer, values: Any) -> Any:
        require(
            isinstance(values, Tensor),
            f"The layer {layer.name!r} gives a {type(values).__name__}, not a tensor. Choose "
            "another.",
        )
        require(
            layer.name not in found,
            f"The network runs {layer.name!r} more than once, so it has no one output. Choose "
            "another.",
        )
        if len(found) + 1 == len(read) and not whole:
            found[layer.name] = values
            raise _AllRead
        found[layer.name] = values.clone()  # An in-place operation that follows would change it.
        return values

    def hold(layer: Layer, values: Tensor) -> Tensor:
        held[layer.name] = values
        return values.clone()  # The skipped block still runs, and may change its input in place.

    def apply(layer: Layer, edit: AnyEdit, values: Tensor) -> Tensor:
        return layer.edited(values, edit) if callable(edit) else held[layer.name]

    with ExitStack() as hooks, evaluating(network), suppress(_AllRead):
        for name in reusable:
            _reuse(network.get_submodule(name), name, {} if outputs is None else outputs, hooks)
        for layer, edit in edits:
            hooks.enter_context(_hook(network, layer, partial(apply, layer, edit)))
        for layer in {layer.name: layer for layer, edit in edits if not callable(edit)}.values():
            hooks.enter_context(_hook(network, replace(layer, before=True), partial(hold, layer)))
        for layer in read:
            hooks.enter_context(_hook(network, layer, partial(keep, layer)))
        network(inputs)
    for layer in read:
        require(layer.name in found, f"The network never runs {layer.name!r}. Choose another.")
    return found


def run_order(network: nn.Module, inputs: Tensor) -> list[str]:
    """Name the modules that give tensors, each time that one of them ends."""
    order: list[str] = []

    def note(name: str, values: Any) -> Any:
        order.extend([name] * isinstance(values, Tensor))
        return values

    with ExitStack() as hooks, evaluating(network):
        for name, _ in list(network.named_modules())[1:]:
            hooks.enter_context(_hook(network, Layer(name, name), partial(note, name)))
        network(inputs)
    return order


def skippable(network: nn.Module, inputs: Tensor, layers: Iterable[Layer]) -> dict[str, Layer]:
    """Give those of the layers that have weights, and an output of the shape of their input."""
    found: dict[str, Layer] = {}
    for layer in layers:
        if any(weight.ndim > 1 for weight in network.get_submodule(layer.module).parameters()):
            with suppress(UserError):  # It runs twice, or takes no tensor.
                ends = [replace(layer, name="(input)", before=True), layer]
                given, made = run_network(network, inputs, ends, whole=True).values()
                found |= {layer.name: layer} if given.shape == made.shape else {}
    return found


def _hook(network: nn.Module, layer: Layer, change: Any) -> Any:
    """Call `change` with the layer's tensor, and go on with the result."""

    def hook(module: nn.Module, inputs: tuple[Any, ...], *output: Any) -> Any:
        value = output[0] if output else inputs
        # Recurrent and attention layers give a tuple that starts with their frames.
        if not (isinstance(value, tuple | list) and value):
            return change(value)
        first = change(value[0])
        return value if first is value[0] else (first, *value[1:])

    module = network.get_submodule(layer.module)
    return (module.register_forward_pre_hook if layer.before else module.register_forward_hook)(
        hook
    )


def _reuse(module: nn.Module, name: str, outputs: dict[str, Any], hooks: ExitStack) -> None:
    if name in outputs:
        vars(module)["forward"] = lambda *_, **__: outputs[name]
        hooks.callback(vars(module).pop, "forward")
    else:
        hooks.enter_context(
            module.register_forward_hook(lambda _, __, output: outputs.update({name: output}))
        )
