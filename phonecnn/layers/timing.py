"""Where a layer's frames lie in time, and one vector per phone from them."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


class Timing(NamedTuple):
    """The receptive field of frame p has its centre `first + p * hop` samples into the input."""

    first: float
    hop: float

    def centres(self, frames: int) -> np.ndarray:
        return self.first + self.hop * np.arange(frames)

    def frames_in(self, samples: np.ndarray | int) -> np.ndarray:
        """Count the frames that are centred within so many samples, and at least one."""
        return np.maximum((samples - self.first) // self.hop, 0).astype(np.int64) + 1

    def select(self, spans: np.ndarray, frames: np.ndarray | int, pooling: str) -> np.ndarray:
        """Give the first and the end frame, (n, 2), that stand for each span of samples.

        They are those centred in its middle third or in the whole of it or, if there is none, the
        one nearest its middle. `frames` is the number that there are, for all spans or for each.
        """
        starts, ends = spans.T
        nearest = np.floor(((starts + ends) / 2 - self.first) / self.hop + 0.5).clip(0, frames - 1)
        ranges = np.stack([nearest, nearest + 1], axis=1).astype(np.int64)
        if pooling != "centre":
            thirds = np.stack([2 * starts + ends, starts + 2 * ends]) / 3
            edges = spans.T if pooling == "whole" else thirds
            inside = np.minimum(np.searchsorted(self.centres(np.max(frames)), edges), frames).T
            ranges = np.where(inside[:, :1] < inside[:, 1:], inside, ranges)
        return ranges


def pool(frames: Tensor, item: np.ndarray, ranges: np.ndarray) -> Tensor:
    """Average frames (items, frames, units) over each token's range in its item: (n, units)."""
    lengths = ranges[:, 1] - ranges[:, 0]
    offsets = lengths.cumsum() - lengths
    frame = np.arange(lengths.sum()) + (ranges[:, 0] - offsets).repeat(lengths)
    chosen = frames[torch.from_numpy(item.repeat(lengths)), torch.from_numpy(frame)].float().cpu()
    return embedding_bag(torch.arange(len(chosen)), chosen, torch.from_numpy(offsets), mode="mean")
