"""The principal axes of a layer's frames, and the share of variance that a rebuilding keeps."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from phonecnn.layers.layer import Edit
from phonecnn.stats.scoring import Scored
from phonecnn.subject.stored_frames import StoredFrames


@dataclass(frozen=True)
class Spread:
    """The frames' `mean`, the RMS of a unit around it, and their `axes` as rows, widest first."""

    mean: Tensor
    scale: float
    axes: Tensor

    @classmethod
    def of(cls, frames: StoredFrames, chosen: np.ndarray) -> "Spread":
        mean = _mean(frames, chosen)
        products = torch.zeros(len(mean), len(mean), dtype=torch.float64)
        for _, block in frames.blocks(chosen):
            centred = block - mean.to(block.device)
            products += (centred.T @ centred).cpu()
        scale = float(products.trace() / len(chosen) / len(mean)) ** 0.5
        return cls(mean, scale, torch.linalg.eigh(products)[1].T.flip(0).float())

    def pca(self, components: int) -> Edit:
        """Give the edit that keeps only the first components."""

        def edit(frames: Tensor) -> Tensor:
            mean, axes = self.mean.to(frames), self.axes[:components].to(frames)
            return (frames - mean) @ axes.T @ axes + mean

        return edit


def explained_variance(
    frames: StoredFrames,
    chosen: np.ndarray,
    speaker: np.ndarray,
    rebuild: Callable[[slice, Tensor], Tensor],
) -> Scored:
    """Give 1 less the squared error over the chosen frames' own variance, summed over the units.

    `speaker` names each chosen frame's. `rebuild` gets a stretch of `chosen`, and its frames.
    """
    mean, (errors, squares), done = _mean(frames, chosen), np.zeros((2, len(chosen))), 0
    for _, block in frames.blocks(chosen):
        own, block = slice(done, done := done + len(block)), block.cpu()
        errors[own] = (rebuild(own, block) - block).square().sum(1).numpy()
        squares[own] = (block - mean).square().sum(1).numpy()
    who = np.unique(speaker, return_inverse=True)[1]
    sums = [np.bincount(who, each) for each in (None, errors, 0 * errors, squares)]
    return Scored("r2", np.column_stack(sums))


def _mean(frames: StoredFrames, chosen: np.ndarray) -> Tensor:
    sums = [block.sum(0, dtype=torch.float64).cpu() for _, block in frames.blocks(chosen)]
    return (torch.stack(sums).sum(0) / len(chosen)).float()
