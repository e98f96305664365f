"""The held-out inputs on which a convnet is studied."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from torch import Tensor

from phonecnn.data.classes import Classes
from phonecnn.data.items import Items
from phonecnn.encoders.base import Convnet
from phonecnn.phonetics.classes import Phone
from phonecnn.seeding import generator

Read = Callable[[np.ndarray], Tensor]
OwnFrames = Callable[[Tensor], Tensor | None]
BATCH = 128


@dataclass(frozen=True)
class Spectrograms:
    """Labelled inputs. `read` gives those with some indices, as the network takes them.

    `labels` index `names`. Selectivity uses the `sampled` indices, whose `covariates` are (n, k).
    `mean` (rows, frames) is the mean training spectrogram, in the input's units.
    """

    read: Read
    labels: np.ndarray
    names: Sequence[str]
    speakers: np.ndarray
    sampled: np.ndarray
    mean: np.ndarray
    covariates: np.ndarray | None = None
    phones: Mapping[str, Phone | None] = field(default_factory=dict)
    own_frames: OwnFrames | None = None

    @classmethod
    def of(cls, convnet: Convnet, items: Items, classes: Classes, most: int) -> "Spectrograms":
        """Sample at `most` so many of the items."""
        return cls(
            read=partial(convnet.read, items),
            labels=items.label,
            names=classes.labels,
            speakers=items.speaker,
            sampled=draw_items(len(items), most),
            mean=(convnet.front_end.mean / convnet.front_end.scale).cpu().numpy(),
            own_frames=convnet.own_frames,
        )

    def batches(self, chosen: np.ndarray | None = None) -> Iterator[Tensor]:
        chosen = np.arange(len(self.labels)) if chosen is None else chosen
        for start in range(0, len(chosen), BATCH):
            yield self.read(chosen[start : start + BATCH])


def draw_items(count: int, most: int) -> np.ndarray:
    """Give all indices, or a random `most` of them in order."""
    return np.sort(generator(0, "items").permutation(count)[:most])
