"""A network with a layer skipped or with units silenced, for the length of a block."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from phonecnn.layers.capture import find_layer
from phonecnn.layers.taps import first_tensor


def shape_keeping(network: nn.Module, names: Sequence[str], run: Callable[[], Any]) -> list[str]:
    """Give those of the modules that have weights, and in `run` an output like their input."""
    kept: dict[str, bool] = {}

    def note(name: str, module: nn.Module, inputs: Any, output: Any) -> None:
        given, made = first_tensor(inputs), first_tensor(output)
        same = isinstance(given, Tensor) and isinstance(made, Tensor) and given.shape == made.shape
        kept[name] = same and name not in kept and any(p.ndim > 1 for p in module.parameters())

    with ExitStack() as hooks:
        for name in names:
            hooks.enter_context(
                find_layer(network, name).register_forward_hook(partial(note, name))
            )
        run()
    return [name for name, same in kept.items() if same]


@contextmanager
def skipping(network: nn.Module, name: str) -> Iterator[None]:
    """Make a module hand on its input. What else it gives, such as a position bias, stays."""

    def bypass(module: nn.Module, inputs: Any, output: Any) -> Any:
        return (inputs[0], *output[1:]) if isinstance(output, tuple) else inputs[0]

    with find_layer(network, name).register_forward_hook(bypass, prepend=True):
        yield


@contextmanager
def replacing_units(network: nn.Module, name: str, units: Tensor, means: Tensor) -> Iterator[None]:
    """Give these units, along axis 1 of a module's output, their `means` (all units, ...)."""

    def replace(module: nn.Module, inputs: Any, output: Tensor) -> Tensor:
        chosen = torch.zeros(len(means), dtype=torch.bool).index_fill(0, units, True)
        mask = chosen.reshape(-1, *[1] * (output.ndim - 2)).to(output.device)
        return torch.where(mask, means.to(output), output)

    with find_layer(network, name).register_forward_hook(replace, prepend=True):
        yield


@contextmanager
def recording(network: nn.Module, names: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Keep the modules' outputs just as they are, for `replaying`."""
    outputs: dict[str, Any] = {}
    with ExitStack() as hooks:
        for name in names:
            keep = partial(lambda name, _, __, output: outputs.update({name: output}), name)
            hooks.enter_context(find_layer(network, name).register_forward_hook(keep))
        yield outputs


@contextmanager
def replaying(network: nn.Module, outputs: dict[str, Any]) -> Iterator[None]:
    """Make modules give their recorded outputs, which saves computing what a lesion leaves."""
    with ExitStack() as patches:
        for name, output in outputs.items():
            own = vars(network.get_submodule(name))
            own["forward"] = partial(lambda output, *_, **__: output, output)
            patches.callback(own.pop, "forward")
        yield
