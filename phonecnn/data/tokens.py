"""Every labelled interval of a corpus as one table, whatever a model makes of it."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from phonecnn.corpus.pieces import Piece, cut_at_pauses
from phonecnn.corpus.records import Interval, Utterance
from phonecnn.data.classes import Classes
from phonecnn.data.items import Items
from phonecnn.data.module import SpeechData
from phonecnn.data.rows import Rows
from phonecnn.data.source import CorpusSource


class TokenData(SpeechData):
    """The intervals alone, for a model that computes its own input. See `CorpusSource`."""

    unit = "tokens"

    def __init__(self, seed: int = 0, most: int | None = None, **source: Any) -> None:
        super().__init__(*CorpusSource(**source).open(most), seed, batch_size=1, per_class=None)

    def _require_one_level(self) -> None:
        """There is no front end of ours."""

    def _prepare(self) -> None:
        self._divide(*self._intervals(), _NoRows())


class _NoRows(Rows):
    def __init__(self) -> None:
        """Nothing is stored."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _NoRows, ()


@dataclass(frozen=True)
class Tokens:
    """A corpus's tokens as parallel arrays, in its own order.

    `utterance` indexes `utterances`, `spans` (n, 2) are samples, and `label` indexes
    `classes.labels`. A token's items are the rows `rows[:, 0]` to `rows[:, 1]` of `store`.
    """

    utterances: tuple[Utterance, ...]
    classes: Classes
    utterance: np.ndarray
    spans: np.ndarray
    label: np.ndarray
    split: np.ndarray
    rows: np.ndarray
    store: Rows

    @classmethod
    def of(cls, data: SpeechData, splits: Sequence[str] = ("train", "val", "test")) -> "Tokens":
        parts = [data.items[name] for name in splits]
        order = np.argsort(np.concatenate([items.row for items in parts]))
        utterance, spans, label, row = (
            np.concatenate([getattr(items, name) for items in parts])[order]
            for name in ("utterance", "spans", "label", "row")
        )
        split = np.repeat(splits, [len(items) for items in parts])[order]
        # The frames of one phone are items that follow each other and share its span.
        new = np.diff(utterance, prepend=-1).astype(bool) | (np.diff(spans[:, 0], prepend=-1) != 0)
        first = np.flatnonzero(new | (data.unit != "frames"))
        rows = np.stack([row[first], row[first] + np.diff(first, append=len(row))], axis=1)
        columns = (each[first] for each in (utterance, spans, label, split))
        utterance, spans, label, split = columns
        store = parts[0].store
        return cls(parts[0].utterances, data.classes, utterance, spans, label, split, rows, store)

    def __len__(self) -> int:
        return len(self.label)

    @cached_property
    def speaker(self) -> np.ndarray:
        return np.array([each.speaker for each in self.utterances])[self.utterance]

    @cached_property
    def recording(self) -> np.ndarray:
        """Number each token's audio file, which several utterances may share."""
        files = [str(each.audio) for each in self.utterances]
        return np.unique(files, return_inverse=True)[1][self.utterance]

    @cached_property
    def phone(self) -> np.ndarray:
        """Give each token's index in `classes.scored`."""
        return self.classes.fold[self.label]

    @cached_property
    def is_speech(self) -> np.ndarray:
        """Tell the phones from silences and closures."""
        phones = self.classes.phones
        described = [phones[label] for label in self.classes.scored]
        return np.array([not each or each.kind != "neither" for each in described])[self.phone]

    @cached_property
    def digest(self) -> str:
        """Hash which stretches of which of the corpus's utterances these are."""
        return hashlib.sha256(np.column_stack([self.utterance, self.spans]).tobytes()).hexdigest()

    def at(self, chosen: np.ndarray) -> "Tokens":
        """Keep these tokens, which are rising indices."""
        names = "utterance", "spans", "label", "split", "rows"
        return replace(self, **{name: getattr(self, name)[chosen] for name in names})

    def items(self, chosen: np.ndarray) -> Items:
        """Give these tokens as items, each with its first stored row."""
        columns = self.utterance[chosen], self.spans[chosen], self.label[chosen]
        return Items(self.utterances, *columns, self.rows[chosen, 0], self.store)

    def by_utterance(self, chosen: np.ndarray | None = None) -> list[tuple[Utterance, np.ndarray]]:
        """Group tokens, given as rising indices, or all of them."""
        chosen = np.arange(len(self)) if chosen is None else chosen
        groups = np.split(chosen, np.flatnonzero(np.diff(self.utterance[chosen])) + 1)
        return [(self.utterances[self.utterance[own[0]]], own) for own in groups if len(own)]

    def by_piece(
        self, chosen: np.ndarray, longest: int
    ) -> Iterator[tuple[Utterance, Piece, np.ndarray]]:
        """Group rising tokens by the pieces, of at most `longest` samples, that they lie in."""
        for utterance, own in self.by_utterance(chosen):
            pieces = cut_at_pauses(utterance, longest)
            bounds = np.searchsorted(self.spans[own, 0], [0, *(piece.until for piece in pieces)])
            for piece, first, end in zip(pieces, bounds, bounds[1:], strict=False):
                if first < end:
                    yield utterance, piece, own[first:end]


def places_at(intervals: tuple[Interval, ...], spans: np.ndarray) -> np.ndarray:
    """Give the index of the interval that holds the middle of each span, or -1."""
    middles = spans.sum(1) // 2
    found = np.searchsorted([each.end for each in intervals], middles, side="right")
    starts = np.array([*(each.start for each in intervals), np.inf])
    return np.where(starts[found] <= middles, found, -1)


def labels_at(intervals: tuple[Interval, ...], spans: np.ndarray) -> list[str | None]:
    """Give the label of the interval that holds the middle of each span, if one does."""
    return [intervals[x].label if x >= 0 else None for x in places_at(intervals, spans).tolist()]
