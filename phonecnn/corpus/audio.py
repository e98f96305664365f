"""Audio files of any rate, width and channel count, as mono float32, usually at 16 kHz."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.corpus.sound_files import FileState, OpenSound, file_state, open_sound
from phonecnn.counts import counted
from phonecnn.errors import require

_LOWEST_RATE, _HIGHEST_RATE = 1000, 384_000
_BLOCK = 60 * SAMPLE_RATE
_ZERO_CROSSINGS = 24
# The resampler's filter grows with the larger term of the ratio between the rates.
_LARGEST_TERM = 100_000
_OPPOSED = -0.25


class AudioInfo(NamedTuple):
    """The file's own rate and channel count, and its length in samples at 16 kHz."""

    rate: int
    channels: int
    num_samples: int


def to_samples(seconds: float) -> int:
    """Round a time to the nearest sample at 16 kHz."""
    return round(seconds * SAMPLE_RATE)


def resample(wave: np.ndarray, rate: int, to: int = SAMPLE_RATE) -> np.ndarray:
    """Convert `(..., samples)` at `rate` Hz to float32 at `to` Hz, with no shift in time."""
    _require_rate(rate, "The audio")
    wave = np.asarray(wave, dtype=np.float32)
    if rate == to or not wave.size:
        return wave
    from scipy.signal import resample_poly

    up, down = _ratio(int(rate), to)
    return resample_poly(wave, up, down, axis=-1, window=_low_pass(max(up, down)))


def audio_info(path: Path) -> AudioInfo:
    """Read a file's header, and check that the file is as long as the header says."""
    with _opened(path) as sound:
        sound.read(sound.frames - 1, sound.frames)
        return AudioInfo(sound.rate, sound.channels, _num_samples(sound))


def read_audio(
    path: str | Path,
    *,
    channel: int | None = None,
    start: int = 0,
    end: int | None = None,
    rate: int = SAMPLE_RATE,
) -> np.ndarray:
    """Give samples `start` to `end` of a recording at `rate` Hz, as float32 with full scale at 1.

    `channel` counts from 0, and None averages all channels, after turning over any that would
    cancel the loudest. A span equals the same slice of the whole recording.
    """
    assert start >= 0
    path = Path(path)
    with _opened(path) as sound:
        require(
            channel is None or 0 <= channel < sound.channels,
            f"{path} has {counted(sound.channels, 'channel')}, so none with the index {channel}.",
        )
        signs = _polarities(file_state(path)) if channel is None and sound.channels > 1 else None
        total = _num_samples(sound, rate)
        end = total if end is None else min(end, total)
        wave = np.empty(max(end - start, 0), dtype=np.float32)
        for first in range(start, end, _BLOCK):
            last = min(first + _BLOCK, end)
            wave[first - start : last - start] = _span(
                sound, first, last, channel or 0, signs, rate
            )
    return wave


def _span(
    sound: OpenSound, start: int, end: int, channel: int, signs: np.ndarray | None, rate: int
) -> np.ndarray:
    up, down = _ratio(sound.rate, rate)
    margin = 0 if up == down else _ZERO_CROSSINGS * max(up, down) // down + 1
    # The two sample grids meet once a period. Starting there keeps the filter's phase.
    period = max(start - margin - sound.run_up * rate, 0) // up
    frames = sound.read(period * down, min(math.ceil((end + margin) * down / up), sound.frames))
    mono = frames[:, channel] if signs is None else (frames * signs).mean(axis=1)
    return resample(mono, sound.rate, rate)[start - period * up : end - period * up]


@lru_cache(maxsize=4096)
def _polarities(state: FileState) -> np.ndarray:
    """Give -1 for each channel that runs against the loudest, over the whole file, and else 1."""
    with open_sound(state.path) as sound:
        products = np.zeros((sound.channels, sound.channels))
        for first in range(0, sound.frames, _BLOCK):
            frames = sound.read(first, min(first + _BLOCK, sound.frames))
            centred = frames - frames.mean(axis=0, dtype=np.float64)
            products += centred.T @ centred
    sizes = np.sqrt(products.diagonal())
    # Of channels that are about as loud, the first leads, whatever rounding says.
    lead = np.argmax(sizes >= 0.9 * sizes.max())
    return np.where(products[lead] < _OPPOSED * sizes[lead] * sizes, -1, 1).astype(np.float32)


@contextmanager
def _opened(path: Path) -> Iterator[OpenSound]:
    with open_sound(path) as sound:
        _require_rate(sound.rate, str(path))
        yield sound


def _require_rate(rate: float, name: str) -> None:
    require(
        _LOWEST_RATE <= rate <= _HIGHEST_RATE
        and rate == int(rate)
        and max(_ratio(int(rate))) <= _LARGEST_TERM,
        f"{name} has a sample rate of {rate:,} Hz. The rate must be a whole number from "
        f"{_LOWEST_RATE:,} to {_LARGEST_TERM:,} Hz, or a usual one of up to {_HIGHEST_RATE:,} Hz. "
        "If it is right, resample the audio.",
    )


def _ratio(rate: int, to: int = SAMPLE_RATE) -> tuple[int, int]:
    common = math.gcd(rate, to)
    return to // common, rate // common


def _num_samples(sound: OpenSound, rate: int = SAMPLE_RATE) -> int:
    return -(-sound.frames * rate // sound.rate)


@lru_cache(maxsize=8)
def _low_pass(factor: int) -> np.ndarray:
    from scipy.signal import firwin

    taps = firwin(2 * _ZERO_CROSSINGS * factor + 1, 1 / factor, window=("kaiser", 8.0))
    return taps.astype(np.float32)
