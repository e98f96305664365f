"""Where a layer's frames lie in time, and one vector per phone from them."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

POOLINGS = ("middle_third", "centre")


class Timing(NamedTuple):
    """The receptive field of frame p has its centre `first + p * hop` samples into the input."""

    first: float
    hop: float

    def centres(self, frames: int) -> np.ndarray:
        return self.first + self.hop * np.arange(frames)

    def select(self, spans: np.ndarray, frames: int, pooling: str) -> np.ndarray:
        """Give the first and the end frame, (n, 2), that stand for each span of samples.

        They are those centred in its middle third or, if there is none, the one nearest its middle.
        """
        starts, ends = spans.T
        nearest = np.floor(((starts + ends) / 2 - self.first) / self.hop + 0.5).clip(0, frames - 1)
        ranges = np.stack([nearest, nearest + 1], axis=1).astype(np.int64)
        if pooling == "middle_third":
            edges = np.stack([2 * starts + ends, starts + 2 * ends], axis=1) / 3
            inside = np.searchsorted(self.centres(frames), edges)
            ranges = np.where(inside[:, :1] < inside[:, 1:], inside, ranges)
        return ranges


def pool(frames: Tensor, ranges: np.ndarray) -> Tensor:
    """Average (frames, units) over each range of frames: (n, units), as float32 on the CPU."""
    values = frames.detach().float().cpu()
    return torch.stack([values[first:end].mean(0) for first, end in ranges.tolist()])
