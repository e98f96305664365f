"""A classifier whose network is the user's, and so may be built in any way."""

from collections.abc import Collection, Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

from torch import Tensor, nn

from phonecnn.data.items import Items
from phonecnn.encoders.base import Convnet, Encoder
from phonecnn.encoders.trained import ClassifierEncoder
from phonecnn.layers.fields import Field
from phonecnn.layers.layer import Layer
from phonecnn.layers.spreading import measure_layers
from phonecnn.seeding import derive_seed


class OwnClassifierEncoder(ClassifierEncoder):
    """Its layers are by default its convolutions, recurrent and dense layers, but for the last."""

    @property
    def code_layer(self) -> str:
        """Name the module that ends last before the output layer, and so after any side branch."""
        names, weighted = list(self.known), self._weighted()
        return names[max(names.index(weighted[-1]) - 1, 0)] if weighted else names[-1]

    def as_convnet(self, training: Items, names: Sequence[str] | None) -> Convnet:
        return replace(super().as_convnet(training, names), encoder=_Upright(self))

    def feeds(self, layer: Layer, later: Layer) -> bool:
        inputs = next(self.network.parameters()).new_ones(1, *self.model.input_shape)
        return self._changes(inputs, layer, later)

    def _list_layers(self) -> list[Layer]:
        return measure_layers(self.model.network, self.model.input_shape)

    def _usual_names(self) -> list[str]:
        return self._weighted()[:-1]

    def _weighted(self) -> list[str]:
        kinds = nn.Conv1d, nn.Conv2d, nn.Linear, nn.RNNBase
        return [x for x in self.known if isinstance(self.network.get_submodule(x), kinds)]

    def _timed(self, layer: Layer) -> Layer:
        """Give a layer that hears everything the times of an earlier one with as many frames.

        If there is none, its frames are taken to lie evenly over the input.
        """
        if not (layer.time_axis and layer.fields):
            return layer
        count, earlier = layer.shape[-1], self.listed[: self.listed.index(layer) + 1]
        placed = [x.fields[1] for x in earlier if x.fields and x.time_axis and x.shape[-1] == count]
        stride = self.model.input_shape[2] / count
        even = Field(round(stride), stride)
        field = next((each for each in reversed(placed) if each.stride), even)
        timed = super()._timed(replace(layer, fields=(layer.fields[0], field)))
        return replace(layer, timing=timed.timing)

    def _blocks(self, module: nn.Module, prefix: str = "") -> Iterator[str]:
        """Look inside what only holds blocks, such as a `ModuleList`."""
        for name, part in module.named_children():
            parts = list(part.children())
            of_blocks = isinstance(part, nn.Sequential) and any(list(x.children()) for x in parts)
            if of_blocks or any(
                isinstance(x, nn.ModuleList | nn.ModuleDict) for x in (part, *parts)
            ):
                yield from self._blocks(part, f"{prefix}{name}.")
            else:
                yield prefix + name

    def _untrained_network(self, seed: int) -> nn.Module:
        """Call its constructor again, which may have rules of its own."""
        if self.model.arguments is None:
            return super()._untrained_network(seed)
        fresh = self.model.at_start(seed=derive_seed(seed, "untrained")).network
        return fresh.to(next(self.network.parameters())).eval()


class _Upright(Encoder):
    """Gives each convolution as (n, units, rows, frames), whatever its own axes."""

    def __init__(self, inner: Encoder) -> None:
        super().__init__(inner.network, inner.known.values(), inner.name, inner.level)
        self.inner = inner

    def run(
        self, inputs: Tensor, read: Collection[str | Layer], *_: Any, **__: Any
    ) -> dict[str, Tensor]:
        layers = [self.layer(each) for each in read]
        found = self.inner.run(inputs, layers)
        return found | {x.name: x.upright(found[x.name]) for x in layers if x.fields}

    def untrained(self, seed: int) -> Self:
        twin = copy(self)
        twin.inner = self.inner.untrained(seed)
        return twin
