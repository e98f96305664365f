"""An epoch's loss and accuracy, gathered on the device and read once."""

import numpy as np
import torch
from pytorch_lightning.strategies import Strategy
from torch import Tensor


class Tally:
    """Adds in place and never waits for the device, so that it can be part of a CUDA graph.

    It is no module, because DDP would overwrite each rank's buffers with those of rank 0.
    """

    def __init__(self, fold: np.ndarray, device: torch.device) -> None:
        self._fold = torch.from_numpy(fold)
        self._counts = torch.zeros(len(fold) ** 2, dtype=torch.int64, device=device)
        self._loss = torch.zeros((), dtype=torch.float64, device=device)

    def add(self, summed_loss: Tensor, logits: Tensor, labels: Tensor) -> None:
        cells = logits.detach().argmax(1).add_(labels, alpha=len(self._fold))
        self._counts.scatter_add_(0, cells, torch.ones_like(cells))
        self._loss += summed_loss.detach()

    def finish(self, pooled: Strategy | None) -> dict[str, float]:
        """Give the epoch's figures on the scored classes, over all ranks if `pooled`, and reset."""
        totals = [self._counts.clone(), self._loss.clone()]
        self._counts.zero_()
        self._loss.zero_()
        if pooled is not None:
            totals = [pooled.reduce(total, reduce_op="sum") for total in totals]
        fold = self._fold
        counts, loss = totals[0].cpu().view(len(fold), len(fold)), totals[1].item()
        items = fold.bincount(counts.sum(1).double())
        if not items.any():
            return {}
        hits = fold.bincount((counts * (fold[:, None] == fold)).sum(1).double())
        return {
            "loss": loss / items.sum().item(),
            "accuracy": (hits.sum() / items.sum()).item(),
            "balanced_accuracy": (hits / items)[items > 0].mean().item(),
        }
