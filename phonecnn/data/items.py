"""The labelled items of one split: what each is, and where its data lie."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from phonecnn.corpus.records import Utterance
from phonecnn.data.rows import Rows


@dataclass(frozen=True)
class Items:
    """A split's items, as parallel arrays with an entry per item.

    `utterance` indexes `utterances`, `spans` (n, 2) are samples in that utterance's audio,
    `label` indexes `Classes.labels`, and `row` indexes `store`.
    """

    utterances: tuple[Utterance, ...]
    utterance: np.ndarray
    spans: np.ndarray
    label: np.ndarray
    row: np.ndarray
    store: Rows

    def __len__(self) -> int:
        return len(self.row)

    @property
    def speaker(self) -> np.ndarray:
        """Give each item's speaker by name."""
        return np.array([utterance.speaker for utterance in self.utterances])[self.utterance]

    def read(self, indices: np.ndarray) -> Tensor:
        """Give these items as they are stored. A model's `inputs` makes its input of them."""
        return self.store.take(self.row[indices])

    def chunks(self, size: int = 512) -> Iterator[np.ndarray]:
        """Give the indices of all items, in order, a few at a time."""
        for start in range(0, len(self), size):
            yield np.arange(start, min(start + size, len(self)))
