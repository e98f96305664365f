"""How much of its input an autoencoder keeps, beside what PCA keeps."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from phonecnn.stats.intervals import UP_TO_ONE, Estimate, jackknife, leaving_one_out

COLLAPSED_BELOW = 0.5


@dataclass(frozen=True)
class KeptVariance:
    """Shares of the held-out variance: each member's, their mean's, and that of PCA of `width`."""

    members: np.ndarray
    mean: Estimate
    pca: float
    width: int

    @property
    def collapsed(self) -> np.ndarray:
        """Mark the members that keep under half of what PCA does, or give no number at all."""
        return ~(self.members >= COLLAPSED_BELOW * self.pca)


def explained_variance(
    rebuild: Callable[[Tensor], Tensor],
    training: Tensor,
    held_out: Tensor,
    speakers: np.ndarray,
    width: int,
) -> KeptVariance:
    """Score `rebuild`, (n, C) to (members, n, C), and PCA fitted on `training`, on `held_out`.

    The mean's 95% interval comes from the jackknife over `speakers`, one per held-out frame.
    """
    centre = training.mean(dim=0)
    axes = torch.linalg.eigh(training.T.cov().reshape(len(centre), -1)).eigenvectors[:, -width:]
    names, speaker = np.unique(speakers, return_inverse=True)
    mean, sums = held_out.mean(dim=0), 0
    for frames, who in zip(held_out.split(4096), torch.tensor(speaker).split(4096), strict=True):
        baselines = torch.stack(
            [mean.expand_as(frames), centre + (frames - centre) @ axes @ axes.T]
        )
        errors = (torch.cat([baselines, rebuild(frames)]) - frames).square().sum(dim=-1).cpu()
        sums += errors.new_zeros(len(errors), len(names)).index_add_(1, who, errors).numpy()
    total, pca, *members = np.asarray(sums)
    shares = 1 - np.sum(members, axis=1) / total.sum()
    weights = leaving_one_out(len(names))
    with np.errstate(invalid="ignore"):
        figures = 1 - (weights @ np.mean(members, axis=0)) / (weights @ total)
    mean_share = jackknife(figures, UP_TO_ONE, np.bincount(speaker))
    return KeptVariance(shares, mean_share, float(1 - pca.sum() / total.sum()), width)
