"""What the analyses of layers need of a model."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from phonecnn.data.tokens import Tokens
from phonecnn.errors import require
from phonecnn.layers.units import untrained_copy

Vectors = dict[str, Tensor]
"""By layer, (tokens, units) as float32 on the CPU."""
Pass = Callable[[], Vectors]
"""Runs the network on some tokens, and may be called again once the network has been altered."""
LOGITS = "(logits)"


class Encoder(ABC):
    """`network` is in eval mode. `layers` maps each layer's name, in order, to what it is.

    `removable` maps names to the modules that can be skipped. `stages` lists modules that run one
    after another and never change their inputs, so that their outputs can be used again. A
    classifier's vectors also hold `LOGITS`. Only a `costly` model's vectors are worth caching.
    `level` is the `features.level` at which it hears recordings.
    """

    name: str
    level: str
    network: nn.Module
    layers: dict[str, str]
    removable: dict[str, str]
    stages: Sequence[str] = ()
    notes: Sequence[str] = ()
    classifies = False
    costly = False

    @property
    def public_name(self) -> str:
        """Leave out the name of a folder, which follows in brackets."""
        return self.name.partition(" (")[0]

    @property
    def depths(self) -> list[float] | None:
        """Give each layer's place in the whole network, from 0 to 1, if that is known."""
        return None

    @abstractmethod
    def passes(self, tokens: Tokens, chosen: np.ndarray) -> Iterator[tuple[int, Pass]]:
        """Cover the chosen tokens, which are rising indices, in order. Each pass has its count."""

    def hear(self, waveform: np.ndarray, spans: np.ndarray) -> Vectors:
        """Give the vectors for spans (n, 2) of a short recording that is not in the corpus."""
        raise NotImplementedError

    def describe(self) -> dict[str, Any]:
        """Give plain values that change whenever the vectors would."""
        return {"weights": weights_digest(self.network), "layers": self.layers}

    def untrained(self, seed: int) -> Self:
        twin = copy(self)
        twin.network = untrained_copy(self.network, seed)
        return twin

    def choose_layers(self, names: Sequence[Any] | None) -> None:
        if names is None:
            return
        wanted = layer_list(names)
        for name in wanted:
            require(
                name in self.layers,
                f"There is no layer {name!r}. The layers are: {', '.join(self.layers)}.",
            )
        self.layers = {name: what for name, what in self.layers.items() if name in wanted}


def layer_list(names: Any) -> list[str]:
    require(isinstance(names, list | tuple) and names, "layers is a list, as in layers=[a,b].")
    return [str(name) for name in names]


def weights_digest(network: nn.Module) -> str:
    total = hashlib.sha256()
    for name, values in network.state_dict().items():
        # That vector hides frames in training. Checkpoints often lack it, and then it is random.
        if isinstance(values, Tensor) and not name.endswith("masked_spec_embed"):
            total.update(name.encode())
            total.update(values.cpu().contiguous().flatten().view(torch.uint8).numpy().data)
    return total.hexdigest()
