"""A recording's offset and speech level, and its samples with both taken away."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from phonecnn.corpus.audio import audio_info, read_audio
from phonecnn.corpus.records import SAMPLE_RATE, Interval, Utterance
from phonecnn.corpus.sound_files import FileState, file_state

LEVELS = ("relative", "absolute")
BLOCK = SAMPLE_RATE // 50
REFERENCE_RMS = 0.05
"""-26 dB of full scale, the usual level of speech for tests of telephone equipment."""
_MARGIN = 10 ** (16 / 10)
_SAME_LEVEL = 10 ** (3 / 20)
_LOUDEST_BLOCKS = 5
_STRETCH = 3000 * BLOCK
_REMEMBERED = 4096


class Level(NamedTuple):
    """A recording's mean, and the RMS of its speech. Digital silence has an `rms` of 0."""

    offset: float
    rms: float

    def remove(self, wave: np.ndarray) -> np.ndarray:
        """Give samples of that recording as if it had no offset and were at `REFERENCE_RMS`."""
        centred = wave - np.float32(self.offset)
        centred *= np.float32(REFERENCE_RMS / self.rms if self.rms else 0)
        return centred


_measured: dict[tuple[FileState, int | None, int], tuple[Level, tuple[Interval, ...]]] = {}


def level_of(wave: np.ndarray, spans: np.ndarray | None = None) -> Level:
    """Measure a whole recording, (samples,) at 16 kHz, whose labelled `spans` may be known.

    The speech is the blocks of 20 ms within 16 dB of their own mean power, much as in ITU-T
    P.56. The search starts from the loudest, so pauses do not count however long they are. If the
    spans (n, 2) hold running speech, a bleep or another voice outside them does not count either.
    """
    stretches = (wave[start : start + _STRETCH] for start in range(0, len(wave), _STRETCH))
    return level_from(block_moments(stretches), _if_running_speech(spans))


def levelled(wave: np.ndarray, level: str, spans: np.ndarray | None = None) -> np.ndarray:
    """Give a whole recording as `features.level` has it."""
    return level_of(wave, spans).remove(wave) if level == "relative" else wave


def read_levelled(
    utterance: Utterance,
    level: str,
    start: int = 0,
    end: int | None = None,
    rate: int = SAMPLE_RATE,
) -> np.ndarray:
    """Give samples `start` to `end` of the utterance's `levelled` recording, at `rate` Hz.

    The level is that at 16 kHz, so that a recording has the same gain at every rate.
    """
    wave = read_audio(utterance.audio, channel=utterance.channel, start=start, end=end, rate=rate)
    if level == "absolute":
        return wave
    if rate == SAMPLE_RATE and len(wave) == utterance.num_samples:
        return levelled(wave, level, spans_of(utterance.intervals))
    return utterance_level(utterance).remove(wave)


def utterance_level(utterance: Utterance) -> Level:
    """Give `level_of` an utterance's recording, which is read only once."""
    # Hashing the intervals for each piece of a long recording would take quadratic time.
    key = file_state(utterance.audio), utterance.channel, id(utterance.intervals)
    if key not in _measured:
        moments = block_moments(stretches_of(utterance.audio, utterance.channel))
        level = level_from(moments, _if_running_speech(spans_of(utterance.intervals)))
        if len(_measured) >= _REMEMBERED:
            del _measured[next(iter(_measured))]
        _measured[key] = level, utterance.intervals  # Their id is theirs while they are kept.
    return _measured[key][0]


def spans_of(intervals: Iterable[Interval]) -> np.ndarray:
    """Give the first and the end sample of each interval, (n, 2)."""
    return np.array([each[:2] for each in intervals], dtype=np.int64).reshape(-1, 2)


def stretches_of(path: Path, channel: int | None) -> Iterator[np.ndarray]:
    """Read a file a minute at a time."""
    for start in range(0, audio_info(path).num_samples, _STRETCH):
        yield read_audio(path, channel=channel, start=start, end=start + _STRETCH)


def block_moments(stretches: Iterable[np.ndarray]) -> np.ndarray:
    """Give the mean and the variance of each block of a recording, (2, blocks).

    What is left after the last whole block does not count, unless it is all there is.
    """
    found: list[np.ndarray] = []
    for wave in stretches:
        size = BLOCK if found else min(BLOCK, len(wave))
        blocks = wave[: len(wave) // size * size].reshape(-1, size).astype(np.float64)
        found.append(np.stack([blocks.mean(1), blocks.var(1)]))
    return np.concatenate(found, axis=1)


def level_from(moments: np.ndarray, spans: np.ndarray | None = None) -> Level:
    """Give `level_of` a recording with these `block_moments`.

    The `spans` count only if their level is another than the whole's, so that asking for some of a
    recording's intervals gives what asking for all would.
    """
    whole = _level_within(moments, None)
    if spans is None:
        return whole
    inside = _level_within(moments, spans)
    return whole if whole.rms / _SAME_LEVEL <= inside.rms <= whole.rms * _SAME_LEVEL else inside


def _level_within(moments: np.ndarray, spans: np.ndarray | None) -> Level:
    means, powers = moments
    # What varies by less than the rounding of its own offset is digital silence.
    sounding = powers > (1e-6 * means) ** 2
    inside = np.zeros_like(sounding)
    for run in [] if spans is None else _runs(spans):
        inside[-(-run[0, 0] // BLOCK) : run[-1, 1] // BLOCK] = True
    if (sounding & inside).any():
        sounding &= inside
    if not sounding.any():
        return Level(float(means.mean()), 0.0)
    falling = np.sort(powers[sounding])[::-1]
    # A click or a knock counts as no louder than the loudest tenth of a second.
    falling = falling.clip(max=falling[min(_LOUDEST_BLOCKS, -(-len(falling) // 2)) - 1])
    mean_so_far = falling.cumsum() / np.arange(1, len(falling) + 1)
    next_is_pause = np.append(falling[1:], 0) * _MARGIN < mean_so_far
    return Level(float(means[sounding].mean()), float(mean_so_far[next_is_pause.argmax()] ** 0.5))


def _if_running_speech(spans: np.ndarray | None) -> np.ndarray | None:
    """A few chosen sounds say nothing of the level, so ask for a second in rows of four."""
    if spans is None:
        return None
    running = sum(run[-1, 1] - run[0, 0] for run in _runs(spans) if len(run) >= 4)
    return spans if running >= SAMPLE_RATE else None


def _runs(spans: np.ndarray) -> list[np.ndarray]:
    """Group the spans that follow each other with no more than a block between them."""
    spans = spans[np.argsort(spans[:, 0])]
    breaks = np.flatnonzero(spans[1:, 0] - spans[:-1, 1] > BLOCK) + 1
    return np.split(spans, breaks) if len(spans) else []
