"""Audio files of any rate, width and channel count, as mono float32 at 16 kHz."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.errors import UserError, require

MAX_HOURS = 6
_BLOCK = 60 * SAMPLE_RATE
_ZERO_CROSSINGS = 24
# Programs that write to a pipe cannot go back to the header, and leave a size near 2 or 4 GiB.
_UNKNOWN_SIZE = 0x7FFF0000


class AudioInfo(NamedTuple):
    """The file's own rate and channel count, and its length in samples at 16 kHz."""

    rate: int
    channels: int
    num_samples: int


def to_samples(seconds: float) -> int:
    """Round a time to the nearest sample at 16 kHz."""
    return round(seconds * SAMPLE_RATE)


def resample(wave: np.ndarray, rate: int) -> np.ndarray:
    """Convert `(..., samples)` at `rate` Hz to float32 at 16 kHz, with no shift in time."""
    require(
        rate > 0 and rate == int(rate), f"The sample rate is {rate}. Give a whole number of Hz."
    )
    wave = np.asarray(wave, dtype=np.float32)
    if rate == SAMPLE_RATE or not wave.size:
        return wave
    from scipy.signal import resample_poly

    up, down = _ratio(int(rate))
    return resample_poly(wave, up, down, axis=-1, window=_low_pass(max(up, down)))


def audio_info(path: Path) -> AudioInfo:
    """Read a file's header, and check that the file is as long as the header says."""
    with _opened(path) as file:
        _frames(file, path, file.frames - 1, file.frames, None)
        return AudioInfo(file.samplerate, file.channels, _num_samples(file))


def read_audio(
    path: str | Path, *, channel: int | None = None, start: int = 0, end: int | None = None
) -> np.ndarray:
    """Give samples `start` to `end` of a recording at 16 kHz, as float32 with full scale at 1.

    `channel` counts from 0, and None averages all channels. A span equals the same slice of the
    whole recording, and only that part of the file is decoded.
    """
    assert start >= 0
    path = Path(path)
    with _opened(path) as file:
        require(
            channel is None or 0 <= channel < file.channels,
            f"{path} has {file.channels} channel(s), so none with the index {channel}.",
        )
        end = _num_samples(file) if end is None else min(end, _num_samples(file))
        wave = np.empty(max(end - start, 0), dtype=np.float32)
        for first in range(start, end, _BLOCK):
            last = min(first + _BLOCK, end)
            wave[first - start : last - start] = _span(file, path, first, last, channel)
    return wave


def _span(
    file: soundfile.SoundFile, path: Path, start: int, end: int, channel: int | None
) -> np.ndarray:
    up, down = _ratio(file.samplerate)
    margin = 0 if up == down else _ZERO_CROSSINGS * max(up, down) // down + 1
    # An MP3 frame borrows bits from those before it, so decoding needs a run-up.
    run_up = SAMPLE_RATE if file.format in ("MP3", "OGG") else 0
    # The two sample grids meet once a period. Starting there keeps the filter's phase.
    period = max(start - margin - run_up, 0) // up
    last = min(math.ceil((end + margin) * down / up), file.frames)
    wave = resample(_frames(file, path, period * down, last, channel), file.samplerate)
    return wave[start - period * up : end - period * up]


def _frames(
    file: soundfile.SoundFile, path: Path, first: int, last: int, channel: int | None
) -> np.ndarray:
    file.seek(first)
    frames = file.read(last - first, dtype="float32", always_2d=True)
    require(len(frames) == last - first, _cut_short(path))
    require(
        np.isfinite(frames).all(),
        f"{path} holds samples that are NaN or infinite. Export it again, or remove it.",
    )
    return frames.mean(axis=1) if channel is None else frames[:, channel]


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        with path.open("rb") as raw:
            header = raw.read(1024)
        sphere = header if header.startswith(b"NIST_1A") else b""
        require(
            b"shorten" not in sphere,
            f"{path} is shorten-compressed SPHERE. Convert it with `sph2pipe -f wav`.",
        )
        # A name that is not valid UTF-8 can only be passed on as bytes.
        with soundfile.SoundFile(path if os.name == "nt" else os.fsencode(path)) as file:
            require(file.frames > 0, f"{path} holds no audio. Replace it, or remove it.")
            require(
                file.frames <= MAX_HOURS * 3600 * file.samplerate,
                f"{path} is longer than the limit of {MAX_HOURS} hours, or its header gives no "
                "length. Cut it into shorter recordings, or export it again.",
            )
            require(not _truncated(file, sphere), _cut_short(path))
            yield file
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except soundfile.LibsndfileError as error:
        raise UserError(
            f"{path} is damaged, or is not audio that can be read ({error.error_string}) "
            "Copy it again, or convert it to WAV or FLAC."
        ) from error


def _truncated(file: soundfile.SoundFile, sphere: bytes) -> bool:
    """libsndfile reads what is left of a file without complaint, and only logs the difference."""
    if count := re.search(rb"sample_count -i (\d+)", sphere):
        return int(count[1]) > file.frames
    sizes = re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", file.extra_info)
    return sizes is not None and int(sizes[2]) + 1 < int(sizes[1]) < _UNKNOWN_SIZE


def _cut_short(path: Path) -> str:
    return f"{path} is truncated: it is shorter than its header says. Copy it again."


def _ratio(rate: int) -> tuple[int, int]:
    common = math.gcd(rate, SAMPLE_RATE)
    return SAMPLE_RATE // common, rate // common


def _num_samples(file: soundfile.SoundFile) -> int:
    return -(-file.frames * SAMPLE_RATE // file.samplerate)


@lru_cache(maxsize=8)
def _low_pass(factor: int) -> np.ndarray:
    from scipy.signal import firwin

    taps = firwin(2 * _ZERO_CROSSINGS * factor + 1, 1 / factor, window=("kaiser", 8.0))
    return taps.astype(np.float32)
