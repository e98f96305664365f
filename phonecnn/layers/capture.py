"""Looking inside a network, and leaving it as it was."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from torch import Tensor, nn

from phonecnn.errors import require


@contextmanager
def evaluating(network: nn.Module) -> Iterator[None]:
    """Put every module in eval mode, and afterwards each back in the mode that it had."""
    modes = [(module, module.training) for module in network.modules()]
    network.eval()
    try:
        yield
    finally:
        for module, training in modes:
            module.training = training


def find_layer(network: nn.Module, name: str) -> nn.Module:
    layers = {key: module for key, module in network.named_modules() if key}
    require(name in layers, f"There is no layer {name!r}. The layers are: {', '.join(layers)}.")
    return layers[name]


@contextmanager
def capturing(network: nn.Module, names: Iterable[str]) -> Iterator[dict[str, Tensor]]:
    """Give a dict that holds the named layers' outputs after each forward pass in the block."""
    outputs: dict[str, Tensor] = {}

    def keep(name: str, module: nn.Module, inputs: Any, output: Any) -> None:
        # A copy, since an in-place ReLU that follows would change it.
        outputs[name] = (output[0] if isinstance(output, tuple) else output).clone()

    with ExitStack() as hooks:
        for name in names:
            hooks.enter_context(
                find_layer(network, name).register_forward_hook(partial(keep, name))
            )
        yield outputs
