"""An epoch's loss and accuracy, gathered on the device and read once."""

import numpy as np
import torch
from pytorch_lightning.strategies import Strategy
from torch import Tensor


class Tally:
    def __init__(self) -> None:
        self._steps: list[tuple[Tensor, Tensor, Tensor]] = []

    def add(self, summed_loss: Tensor, logits: Tensor, labels: Tensor) -> None:
        self._steps.append((summed_loss.detach(), logits.detach().argmax(1), labels))

    def finish(self, fold: np.ndarray, pooled: Strategy | None) -> dict[str, float]:
        """Give the epoch's figures on the scored classes, over all ranks if `pooled`, and reset."""
        losses, guesses, labels = zip(*self._steps, strict=True)
        self._steps = []
        scored = torch.from_numpy(fold).to(losses[0].device)
        truth, guess = scored[torch.cat(labels)], scored[torch.cat(guesses)]
        items = truth.bincount(minlength=len(fold))
        hits = truth[truth == guess].bincount(minlength=len(fold))
        loss = torch.stack(losses).sum()
        if pooled is not None:
            items, hits, loss = (pooled.reduce(x, reduce_op="sum") for x in (items, hits, loss))
        return {
            "loss": (loss / items.sum()).item(),
            "accuracy": (hits.sum() / items.sum()).item(),
            "balanced_accuracy": (hits / items)[items > 0].mean().item(),
        }
