"""Audio and times as users hand them to a trained model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from torch import Tensor

from phonecnn.corpus.audio import read_audio, resample, to_samples
from phonecnn.corpus.intervals import SLACK
from phonecnn.corpus.level import level_of
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.errors import require

Audio = np.ndarray | Tensor | str | Path


def as_waveform(audio: Audio, sample_rate: int | None, to: int = SAMPLE_RATE) -> np.ndarray:
    """Give a file, or mono float samples at any rate, at `to` Hz as the corpus readers would."""
    if isinstance(audio, str | Path):
        return read_audio(Path(audio).expanduser(), rate=to)
    require(sample_rate, "Give the sample_rate of the waveform.")
    assert sample_rate
    samples = np.squeeze(audio.numpy(force=True) if isinstance(audio, Tensor) else audio)
    require(
        samples.ndim == 1 and len(samples),
        f"The waveform has the shape {samples.shape}. Give the samples of one channel.",
    )
    # Resampled or boosted audio may pass 1 a little, while integer samples pass it by far.
    require(
        samples.dtype.kind == "f" and np.abs(samples).max() <= 8,
        "The waveform must be finite floats between -1 and 1, as soundfile.read gives them.",
    )
    return resample(samples.astype(np.float32), sample_rate, to)


def as_levelled(audio: Audio, sample_rate: int | None, level: str, to: int) -> np.ndarray:
    """Give `as_waveform` as `features.level` has it. The level is measured at 16 kHz."""
    waveform = as_waveform(audio, sample_rate, to)
    if level == "absolute":
        return waveform
    measured = waveform if to == SAMPLE_RATE else as_waveform(audio, sample_rate)
    return level_of(measured).remove(waveform)


def as_spans(intervals: Sequence[tuple[float, float]], samples: int) -> np.ndarray:
    """Give intervals in seconds as samples, (n, 2). An overrun is clipped as in a corpus."""
    spans = []
    for start, end in intervals:
        first, last = to_samples(start), to_samples(end)
        require(
            0 <= first < min(last, samples) and last <= samples + SLACK,
            f"The interval ({start}, {end}) is empty or outside the audio, which lasts "
            f"{samples / SAMPLE_RATE:.3f} s. Give times in seconds.",
        )
        spans.append((first, min(last, samples)))
    return np.array(spans, dtype=np.int64).reshape(-1, 2)


def require_length(samples: int, longest: int) -> None:
    require(
        samples <= longest,
        f"The audio lasts {samples * 1000 / SAMPLE_RATE:.0f} ms, and this model takes one segment "
        f"of up to {longest * 1000 / SAMPLE_RATE:.0f} ms. For a recording, use label_intervals.",
    )
