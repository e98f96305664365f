"""Forced alignment of one recording, by PocketSphinx and its US English model."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from phonecnn.corpus.alignment.words import Word
from phonecnn.corpus.records import SAMPLE_RATE

FRAME = SAMPLE_RATE // 100
# Wider than PocketSphinx's own beams, so that a guessed pronunciation does not end the search.
_SEARCH = {"beam": 1e-100, "pbeam": 1e-100, "wbeam": 1e-80, "bestpath": False}
# The pass that places phones needs memory for frames x phones, so it takes a piece at a time.
_PIECE, _LONGEST_PIECE = 1500, 4000


class Placed(NamedTuple):
    """A phone from frame `start` up to `end`, in the word at index `word`, or None for a pause.

    `score` is its log likelihood less that of the model's best sound at each of its frames, in
    PocketSphinx's units of about 0.1 nat.
    """

    start: int
    end: int
    phone: str
    word: int | None
    score: int


def place_phones(wave: np.ndarray, words: Sequence[Word]) -> list[Placed]:
    """Give the phones of 16 kHz audio, or nothing if no path leads through all the words."""
    # The model has never heard digital silence, so noise of one bit is added, always the same.
    noise = np.random.default_rng(0).integers(-1, 2, len(wave), dtype=np.int8)
    samples = (wave * (30_000 / max(float(np.abs(wave).max()), 1e-6)) + noise).astype(np.int16)
    cuts = [(0, 0)]
    if len(samples) > _LONGEST_PIECE * FRAME:
        if not (decoder := _find_words(samples, words, every_sound=False)):
            return []
        cuts = _cuts(decoder)
    placed = []
    for (start, first), (end, last) in pairwise([*cuts, (len(samples), len(words))]):
        if not (found := _place(samples[start:end], words[first:last], start // FRAME, first)):
            return []
        placed += found
    return placed


def _find_words(samples: np.ndarray, words: Sequence[Word], every_sound: bool) -> Any:
    """Give a new decoder if it finds all words. A used one keeps other audio's noise and mean."""
    from pocketsphinx import Decoder

    decoder = Decoder(lm=None, dict=None, loglevel="FATAL", compallsen=every_sound, **_SEARCH)
    for index, word in enumerate(words):
        for number, phones in enumerate(word.pronunciations, 1):
            decoder.add_word(f"{index}({number})" if number > 1 else str(index), phones, False)
    # Without the pauses at the ends, the last phone often takes the silence after it.
    decoder.set_align_text(" ".join(["<sil>", *map(str, range(len(words))), "<sil>"]))
    _decode(decoder, samples)
    reached = {_index(segment.word) for segment in decoder.seg() or ()} - {None}
    return decoder if len(reached) == len(words) else None


def _place(samples: np.ndarray, words: Sequence[Word], frame: int, first: int) -> list[Placed]:
    if not (decoder := _find_words(samples, words, every_sound=True)):
        return []
    try:
        decoder.set_alignment()
        _decode(decoder, samples)
    except RuntimeError:
        return []
    return [
        Placed(
            frame + phone.start,
            frame + phone.start + phone.duration,
            phone.name,
            None if (index := _index(word.name)) is None else first + index,
            phone.score,
        )
        for word in decoder.get_alignment()
        for phone in word
    ]


def _cuts(decoder: Any) -> list[tuple[int, int]]:
    """Give the first sample and the first word of each piece. They start in pauses, if possible."""
    spoken = [segment for segment in decoder.seg() if _index(segment.word) is not None]
    cuts, last = [(0, 0)], 0
    for index, (before, after) in enumerate(pairwise(spoken), 1):
        middle = (before.end_frame + 1 + after.start_frame) // 2
        length = _PIECE if after.start_frame - before.end_frame > 15 else _LONGEST_PIECE
        if middle - last >= length and spoken[-1].end_frame - middle >= _PIECE // 3:
            cuts.append((middle * FRAME, index))
            last = middle
    return cuts


def _decode(decoder: Any, samples: np.ndarray) -> None:
    decoder.start_utt()
    decoder.process_raw(samples.tobytes(), full_utt=True)
    decoder.end_utt()


def _index(name: str) -> int | None:
    number = name.partition("(")[0]
    return int(number) if number.isdecimal() else None
