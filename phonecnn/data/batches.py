"""Whole batches, indexed straight from the stored items."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from phonecnn.data.items import Items


class Batch(NamedTuple):
    """One rank's part of a batch.

    A summed loss times `weight`, averaged over the ranks, is the mean over the whole batch.
    """

    stored: Tensor
    labels: Tensor
    weight: float


@dataclass
class Batches:
    """An epoch's batches, in place of a DataLoader. Each is dealt out between `ranks` processes.

    `order` gives the items' indices. It is asked only when the first batch is wanted, because
    Lightning starts the iterator of a resumed run before it has advanced the epoch.
    """

    items: Items
    order: Callable[[], np.ndarray]
    batch_size: int
    rank: int = 0
    ranks: int = 1

    def __post_init__(self) -> None:
        self._length = -(-len(self.order()) // self.batch_size)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Batch]:
        order = self.order()
        for start in range(0, len(order), self.batch_size):
            whole = order[start : start + self.batch_size]
            mine = whole[self.rank :: self.ranks]
            labels = torch.from_numpy(self.items.label[mine])
            yield Batch(self.items.read(mine), labels, self.ranks / len(whole))
