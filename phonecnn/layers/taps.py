"""Reading the layers of a network that takes whole recordings."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from torch import Tensor, nn

from phonecnn.errors import require
from phonecnn.layers.capture import find_layer
from phonecnn.layers.timing import Timing


@dataclass(frozen=True)
class Tap:
    """The output of a module, or with `before` its input. `axis` is that of time.

    Without `batched`, the tensor is that of one recording, and all other axes are its units.
    """

    module: str
    timing: Timing
    axis: int = 1
    before: bool = False
    batched: bool = True

    def frames(self, values: Tensor, item: int) -> Tensor:
        """Give one recording's (frames, units)."""
        own = values[item : item + 1] if self.batched else values
        return own.movedim(self.axis, 0).reshape(own.shape[self.axis], -1)

    def __str__(self) -> str:
        return f"{'input' if self.before else 'output'} of {self.module}"


def first_tensor(value: Any) -> Any:
    """Recurrent and attention layers give a tuple that starts with their frames."""
    return value[0] if isinstance(value, tuple | list) and value else value


@contextmanager
def tapping(network: nn.Module, taps: Mapping[str, Tap]) -> Iterator[dict[str, Tensor]]:
    """Give a dict that holds the taps' tensors after the one forward pass in the block."""
    found: dict[str, Tensor] = {}

    def keep(name: str, module: nn.Module, inputs: Any, *output: Any) -> None:
        value = first_tensor(output[0] if output else inputs)
        require(
            isinstance(value, Tensor),
            f"The layer {name!r} gives a {type(value).__name__}, not a tensor. Choose another.",
        )
        require(
            name not in found,
            f"The network runs {name!r} more than once, so it has no one output. Choose another.",
        )
        found[name] = value.clone()  # An in-place operation that follows would change it.

    with ExitStack() as hooks:
        for name, tap in taps.items():
            module = find_layer(network, tap.module)
            add = module.register_forward_pre_hook if tap.before else module.register_forward_hook
            hooks.enter_context(add(partial(keep, name)))
        yield found
    for name in taps:
        require(name in found, f"The network never runs its layer {name!r}. Choose another.")
