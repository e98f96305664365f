"""An audio file's own frames, at its own rate: libsndfile reads most, and PyAV MP3 and m4a."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import soundfile

from phonecnn.errors import UserError, require

MAX_HOURS = 6
# Programs that write to a pipe cannot go back to the header, and leave a size near 2 or 4 GiB.
_UNKNOWN_SIZE = 0x7FFF0000
_MPEG = re.compile(rb"ID3|\xff[\xe0-\xff]|....ftyp", re.DOTALL)
# FFmpeg also opens playlists, which would have it read other files and addresses.
_CONTAINERS = {"format_whitelist": "mp3,mov,aac,flac,wav,ogg,matroska"}
_TWO_FRAMES = 2 * 1152
_KEPT_FILES, _KEPT_SAMPLES = 64, 1 << 29


class FileState(NamedTuple):
    """A key under which to remember something of a file, for as long as the file is unchanged."""

    path: Path
    size: int
    changed: tuple[int, int]


class Mp3Frames(NamedTuple):
    """An MP3's `number` of frames, their `length`, and the samples `skipped` as its delay."""

    number: int
    length: int
    skipped: int


class OpenSound(NamedTuple):
    """An open file. `read(first, last)` gives its float32 frames, (frames, channels).

    A read needs a `run_up` if frames depend on those before them.
    """

    rate: int
    channels: int
    frames: int
    read: Callable[[int, int], np.ndarray]
    run_up: bool = False
    mp3: Mp3Frames | None = None


_kept: dict[FileState, OpenSound] = {}


def file_state(path: Path) -> FileState:
    state = path.stat()
    return FileState(path, state.st_size, (state.st_mtime_ns, state.st_ctime_ns))


@contextmanager
def open_sound(path: Path) -> Iterator[OpenSound]:
    """Open a file by its content. One that is damaged, empty or cut short is refused."""
    try:
        with path.open("rb") as raw:
            header = raw.read(1024)
        if _MPEG.match(header) or path.suffix.lower() in (".mp3", ".m4a"):
            yield _remembered(file_state(path))
            return
        sphere = header if header.startswith(b"NIST_1A") else b""
        require(
            b"shorten" not in sphere,
            f"{path} is shorten-compressed SPHERE. Convert it with `sph2pipe -f wav`.",
        )
        # A name that is not valid UTF-8 can only be passed on as bytes.
        with soundfile.SoundFile(path if os.name == "nt" else os.fsencode(path)) as file:
            _require_length(path, file.frames, file.samplerate)
            require(not _truncated(file, sphere), _cut_short(path))
            read, run_up = partial(_read, file, path), file.format in ("MP3", "OGG")
            yield OpenSound(file.samplerate, file.channels, file.frames, read, run_up)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except soundfile.LibsndfileError as error:
        raise _damaged(path, error.error_string) from error


def _read(file: soundfile.SoundFile, path: Path, first: int, last: int) -> np.ndarray:
    file.seek(first)
    frames = file.read(last - first, dtype="float32", always_2d=True)
    require(len(frames) == last - first, _cut_short(path))
    require(
        np.isfinite(frames).all(),
        f"{path} holds samples that are NaN or infinite. Export it again, or remove it.",
    )
    return frames


def _truncated(file: soundfile.SoundFile, sphere: bytes) -> bool:
    """libsndfile reads what is left of a file without complaint, and only logs the difference."""
    if count := re.search(rb"sample_count -i (\d+)", sphere):
        return int(count[1]) > file.frames
    sizes = re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", file.extra_info)
    return sizes is not None and int(sizes[2]) + 1 < int(sizes[1]) < _UNKNOWN_SIZE


def _remembered(state: FileState) -> OpenSound:
    """Keep the files last decoded, since analyses read snippets of several in turn."""
    _kept[state] = _kept.pop(state) if state in _kept else _decoded(state)
    while len(_kept) > _KEPT_FILES or (
        len(_kept) > 2 and sum(x.frames * x.channels for x in _kept.values()) > _KEPT_SAMPLES
    ):
        del _kept[next(iter(_kept))]
    return _kept[state]


def _decoded(state: FileState) -> OpenSound:
    """Decode a whole file into a nameless scratch file, from which its spans are then read.

    Only decoding tells the length of an MP3, and no seek in one is exact.
    """
    import av

    path = state.path
    with path.open("rb") as raw, tempfile.TemporaryFile() as scratch:
        try:
            with av.open(raw, "r", options=_CONTAINERS, metadata_errors="ignore") as container:
                require(container.streams.audio, _empty(path))
                rate, channels, count, mp3 = _decode(container, path, scratch)
        except av.FFmpegError as error:
            raise _damaged(path, str(error.strerror)) from error
        scratch.flush()
        frames = np.memmap(scratch, np.float32, "r", shape=(count, channels))
    return OpenSound(
        rate, channels, count, lambda first, last: np.array(frames[first:last]), mp3=mp3
    )


def _decode(
    container: Any, path: Path, scratch: IO[bytes]
) -> tuple[int, int, int, Mp3Frames | None]:
    """Write interleaved floats, and give the rate, channels, length and any MP3 frames."""
    import av

    stream, floats = container.streams.audio[0], av.AudioResampler(format="flt")
    form, count, packets, broken = None, 0, 0, False
    for packet in container.demux(stream):
        try:
            decoded = packet.decode()
        except av.InvalidDataError:
            # A tag may follow the last frame, but a frame that is lost earlier shifts all times.
            broken = True
            continue
        packets += bool(packet.size)
        for frame in decoded:
            form = form or (frame.sample_rate, frame.layout.nb_channels)
            if broken or form != (frame.sample_rate, frame.layout.nb_channels):
                raise _damaged(path, f"it breaks off at {count / form[0]:.2f} s")
            for converted in floats.resample(frame):
                scratch.write(converted.to_ndarray().data)
            count += frame.samples
            _require_length(path, count, form[0])
    require(form, _empty(path))
    assert form
    # Without a Xing header, which also states the start, an MP3's duration is a guess.
    is_mp4, frame_length = "mp4" in container.format.name, 1152 if form[0] >= 32000 else 576
    if stream.duration and (is_mp4 or stream.start_time):
        stated = round(stream.duration * stream.time_base * form[0])
        # The stated length may include the encoder's delay and padding.
        slack = _TWO_FRAMES if is_mp4 else 1152 + frame_length
        require(count >= stated - slack, _cut_short(path))
        if is_mp4 and count - stated < _TWO_FRAMES:
            count = min(count, stated)
    if container.format.name != "mp3":
        return *form, count, None
    skipped = round((stream.start_time or 0) * stream.time_base * form[0])
    return *form, count, Mp3Frames(packets, frame_length, skipped)


def _require_length(path: Path, frames: int, rate: int) -> None:
    if not frames:
        raise UserError(_empty(path))
    if frames > MAX_HOURS * 3600 * rate:
        raise UserError(
            f"{path} is longer than the limit of {MAX_HOURS} hours, or its header gives no "
            "length. Cut it into shorter recordings, or export it again."
        )


def _empty(path: Path) -> str:
    return f"{path} holds no audio. Replace it, or remove it."


def _cut_short(path: Path) -> str:
    return f"{path} is truncated: it is shorter than its header says. Copy it again."


def _damaged(path: Path, reason: str) -> UserError:
    return UserError(
        f"{path} is damaged, or is not audio that can be read ({reason.rstrip('.')}). "
        "Copy it again, or convert it to WAV or FLAC."
    )
