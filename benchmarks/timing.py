"""Clocks, and the row that each benchmark prints."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from typing import Any

import pytorch_lightning as pl
import torch
from torch import nn

from phonecnn.models.dense import dense_outputs


@dataclass(frozen=True)
class Row:
    """Times in one unit. `floor` is the arithmetic alone, at the machine's matrix rate."""

    job: str
    stock: float
    ours: float
    floor: float | None = None
    note: str = ""

    def __str__(self) -> str:
        floor = "" if self.floor is None else f"{self.floor:.2f}"
        ratio = f"{self.stock / self.ours:.1f}x"
        return (
            f"{self.job:<34}{self.stock:>10.2f}{self.ours:>9.2f}{ratio:>8}{floor:>8}  {self.note}"
        )


def header(unit: str) -> str:
    return f"{f'job ({unit})':<34}{'stock':>10}{'ours':>9}{'ratio':>8}{'floor':>8}"


def now() -> float:
    """Give the time in ms, once the GPU has done all that it was given."""
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() * 1000


def timed(work: Callable[[], Any]) -> float:
    start = now()
    work()
    return now() - start


def matrix_rate(device: str) -> float:
    """Measure float32 FLOPs per ms on a large product, by the faster of the two libraries."""
    size = 8192 if device == "cuda" else 1024
    matrix, layer = torch.randn(size, size, device=device), nn.Linear(size, size, device=device)
    ways = (lambda: layer(matrix), lambda: dense_outputs(layer, matrix))
    return 2 * size**3 / min(median(timed(way) for _ in range(19)) for way in ways)


class StepClock(pl.Callback):
    """Keeps each epoch's ms per step, from its start to its last batch, loading included."""

    def __init__(self) -> None:
        self.epochs: list[float] = []

    def on_train_epoch_start(self, *_: Any) -> None:
        self._start = now()

    def on_train_batch_end(self, trainer: pl.Trainer, *others: Any) -> None:
        if (steps := others[-1] + 1) == trainer.num_training_batches:
            self.epochs.append((now() - self._start) / steps)
