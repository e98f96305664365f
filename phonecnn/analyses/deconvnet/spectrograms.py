"""The held-out inputs on which a convnet is studied."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from torch import Tensor

from phonecnn.phonetics.classes import Phone
from phonecnn.seeding import generator

Read = Callable[[np.ndarray], Tensor]
BATCH = 128


@dataclass(frozen=True)
class Spectrograms:
    """Labelled inputs. `read` gives those with some indices, as the network takes them.

    `labels` index `names`. Selectivity uses the rising `sampled` indices, with `covariates` (n, k).
    `mean` (rows, frames) is the mean training spectrogram, in the input's units. For inputs that
    hold context, `own_frames` marks (n, frames) those of the item itself. Units are then read only
    there, or a neighbouring phone's response would get the item's label.
    """

    read: Read
    labels: np.ndarray
    names: Sequence[str]
    speakers: np.ndarray
    sampled: np.ndarray
    mean: np.ndarray
    covariates: np.ndarray | None = None
    phones: Mapping[str, Phone | None] = field(default_factory=dict)
    own_frames: Callable[[Tensor], Tensor | None] | None = None

    def batches(self, chosen: np.ndarray) -> Iterator[tuple[np.ndarray, Tensor, Tensor | None]]:
        """Give the chosen indices a few at a time, with their inputs and any `own_frames`."""
        for start in range(0, len(chosen), BATCH):
            items = chosen[start : start + BATCH]
            inputs = self.read(items)
            yield items, inputs, self.own_frames(inputs) if self.own_frames else None


def draw_items(count: int, most: int) -> np.ndarray:
    """Give all indices, or a random `most` of them in order."""
    return np.sort(generator(0, "items").permutation(count)[:most])
