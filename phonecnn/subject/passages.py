"""Stretches of the corpus that are heard once, so that an edit reruns only what follows it."""

import pickle
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.data.tokens import Tokens
from phonecnn.encoders.base import Edits, Encoder, TokenBatch
from phonecnn.encoders.heads import Head, Written
from phonecnn.encoders.sequence import SequenceEncoder
from phonecnn.errors import UserError, require
from phonecnn.layers.hooks import AnyEdit
from phonecnn.layers.layer import Edit, Layer
from phonecnn.progress import progress_bar, track
from phonecnn.stats.intervals import FEWEST_SPEAKERS
from phonecnn.store.cache import cache_root

SECONDS, FIT_SECONDS = 180, 420
"""How much speech an edit is judged on, and fitted to, by default."""
_MOST_VALUES = 1 << 26
_TOGETHER = 6
PIECE = 30 * SAMPLE_RATE


@dataclass(frozen=True)
class Passage:
    """One speaker's `tokens` in one batch. `outputs` holds what the intact model's stages gave."""

    encoder: Encoder
    speaker: str
    tokens: np.ndarray
    batch: TokenBatch
    outputs: dict[str, Any]

    @torch.no_grad()
    def read(self, layer: Layer, edits: Edits | None = None) -> Tensor:
        """Edits get only the frames of the audio, since none is fitted to those of any padding."""
        own: dict[str, AnyEdit] = dict(edits or {})
        for name, edit in own.items():
            if callable(edit) and self.batch.samples is not None:
                timing = self.encoder.layer(name).timing
                count = int(timing.frames_in(self.batch.samples.max())) if timing else None
                own[name] = partial(_first_frames, edit, count)
        return self.encoder.run(self.batch.inputs, [layer], own, self.outputs)[layer.name]

    def rewrite(self, head: Head, trials: Sequence[Edits], intact: Written) -> Iterator[Written]:
        """Give the output under each trial. Only a few trials' tensors are held at a time."""
        for first in range(0, len(trials), _TOGETHER):
            values = [self.read(head.layer, each) for each in trials[first : first + _TOGETHER]]
            yield from head.write(values, intact)


class Passages:
    """About `seconds` of the tokens `among`, evenly over their speakers.

    A costly model's stages are kept in a nameless file in the cache's folder.
    """

    def __init__(self, encoder: Encoder, tokens: Tokens, among: np.ndarray, seconds: float) -> None:
        if isinstance(head := encoder.head, str):
            raise UserError(head)
        self.head: Head = head
        self.encoder, self.token_arrays = copy(encoder), tokens
        if isinstance(self.encoder, SequenceEncoder):
            self.encoder.batch_size = 1  # A transcript belongs to one piece of audio.
        self.chosen = evenly_by_speaker(tokens, np.flatnonzero(among), seconds)
        self.seconds = float(np.diff(tokens.spans[self.chosen]).sum() / SAMPLE_RATE)
        self._offsets: list[int] = []

    @cached_property
    def intact(self) -> list[Written]:
        """Give the model's own output for each passage."""
        with torch.no_grad():
            values = (passage.read(self.head.layer) for passage in self)
            return [self.head.write([each])[0] for each in values]

    def __iter__(self) -> Iterator[Passage]:
        if not self.encoder.costly:
            yield from self._fresh()
            return
        if not self._offsets:
            self._store()
        for offset in self._offsets:
            self._file.seek(offset)
            yield Passage(self.encoder, *pickle.load(self._file))

    def tracked(self, label: str) -> Iterator[tuple[Passage, Written]]:
        """Give each passage with its intact output, and show the progress."""
        intact = self.intact
        return track(zip(self, intact, strict=True), label, len(intact))

    def frames(self, layer: Layer, edits: Edits | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Give the tokens' frames (n, units), and each one's token. Too many are thinned evenly."""
        parts, step = list[tuple[np.ndarray, np.ndarray]](), 1
        for passage in self:
            found = layer.frames(passage.read(layer, edits)).float().cpu().numpy()
            item, frame, token = (x[::step] for x in passage.batch.places(layer, found.shape[1]))
            parts.append((found[item, frame], passage.tokens[token]))
            while sum(values.size for values, _ in parts) > _MOST_VALUES:
                parts, step = [(x[::2].copy(), y[::2]) for x, y in parts], 2 * step
        values, tokens = zip(*parts, strict=True)
        return np.concatenate(values), np.concatenate(tokens)

    def phone_means(self, layer: Layer) -> dict[str, np.ndarray]:
        """Give the mean frame of each phone that has any."""
        tokens, (frames, token) = self.token_arrays, self.frames(layer)
        phone = tokens.phone[token]
        return {tokens.classes.scored[x]: frames[phone == x].mean(0) for x in np.unique(phone)}

    def _fresh(self) -> Iterator[Passage]:
        speaker = self.token_arrays.speaker[self.chosen]
        for name in np.unique(speaker).tolist():
            own = self.chosen[speaker == name]
            for batch in self.encoder.batches(self.token_arrays, own):
                tokens, own = np.split(own, [len(batch.item)])
                yield Passage(self.encoder, name, tokens, batch, {})

    def _store(self) -> None:
        cache_root().mkdir(parents=True, exist_ok=True)
        self._file = file = tempfile.TemporaryFile(dir=cache_root())  # noqa: SIM115 (lives with this)
        offsets, done = [], 0
        label = f"Running {self.encoder.name} on {self.seconds:.0f} s"
        with progress_bar() as bar:
            task = bar.add_task(label, total=len(self.chosen))
            for passage in self._fresh():
                passage.read(self.head.layer)
                offsets.append(file.tell())
                pickle.dump((passage.speaker, passage.tokens, passage.batch, passage.outputs), file)
                done += len(passage.tokens)
                bar.update(task, completed=done)
                _require_room(file.tell() * (len(self.chosen) / done - 1))
        self._offsets = offsets


def _first_frames(edit: Edit, count: int | None, frames: Tensor) -> Tensor:
    frames[:, :count] = edit(frames[:, :count].clone())
    return frames


def _require_room(needed: float) -> None:
    require(
        needed < shutil.disk_usage(cache_root()).free,
        f"The stored frames need {needed / 1e9:.1f} GB more than {cache_root()} has. Lower the "
        "analysis's seconds and fit_seconds, or set PHONECNN_CACHE.",
    )


def evenly_by_speaker(
    tokens: Tokens, among: np.ndarray, seconds: float, order: Callable[[str], int] = lambda _: 0
) -> np.ndarray:
    """Take whole pieces of recordings, from each speaker in turn, and from five if there are.

    Within a turn, speakers come by their `order`, and else as the corpus has them.
    """
    turns, pieces = Counter[str](), []
    for utterance, _, own in tokens.by_piece(among, PIECE):
        turns[utterance.speaker] += 1
        pieces.append(((turns[utterance.speaker], order(utterance.speaker)), own))
    ordered = [own for _, own in sorted(pieces, key=lambda each: each[0])]
    lengths = np.cumsum([np.diff(tokens.spans[own]).sum() / SAMPLE_RATE for own in ordered])
    count = max(int(np.searchsorted(lengths, seconds)) + 1, min(len(turns), FEWEST_SPEAKERS))
    return np.sort(np.concatenate(ordered[:count]))
