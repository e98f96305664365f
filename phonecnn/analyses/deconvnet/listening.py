"""An item's audio, and the part of it that a projection points to."""

from typing import NamedTuple

import numpy as np
import torch

from phonecnn.corpus.level import read_levelled
from phonecnn.corpus.records import SAMPLE_RATE, Utterance
from phonecnn.features.filterbanks import bin_frequencies
from phonecnn.features.front_end import FrontEnd

CONTEXT = SAMPLE_RATE * 80 // 1000
_WINDOW, _HOP, _FFT = 256, 64, 512


class Clip(NamedTuple):
    """The audio that an input holds is `samples[start:end]`, and the rest is context.

    The input itself begins at `origin`, which may lie outside the clip.
    """

    samples: np.ndarray
    origin: int
    start: int
    end: int


def read_clip(utterance: Utterance, level: str, origin: int, start: int, end: int) -> Clip:
    """Read what `Classifier.locate` gives, with a little context on both sides."""
    first, last = max(start - CONTEXT, 0), min(end + CONTEXT, utterance.num_samples)
    samples = read_levelled(utterance, level, first, last)
    return Clip(samples, origin - first, max(start - first, 0), min(end, last) - first)


def projected_part(clip: Clip, projection: np.ndarray, front_end: FrontEnd) -> np.ndarray:
    """Keep what a projection (rows, frames) points to, with the clip's own phase and timing.

    The network's frames barely overlap, so the mask is laid over a dense STFT. It is the
    projection's magnitude, at 1 for the strongest tenth of its cells. What the network did not
    hear is silent.
    """
    strength = np.abs(projection)
    heard = np.zeros_like(clip.samples)
    if not strength.any():
        return heard
    heard[clip.start : clip.end] = clip.samples[clip.start : clip.end]
    window = torch.hann_window(_WINDOW)
    spectrum = torch.stft(
        torch.from_numpy(heard),
        _FFT,
        _HOP,
        _WINDOW,
        window,
        pad_mode="constant",
        return_complex=True,
    )
    times = (np.arange(spectrum.shape[1]) * _HOP - clip.origin) * 1000 / SAMPLE_RATE
    # In torch like the transforms, since NumPy's threads and torch's would wait for each other.
    of_rows = _interpolation(bin_frequencies(_FFT), front_end.row_centres)
    of_frames = _interpolation(times, front_end.frame_centres_ms)
    mask = (strength / np.quantile(strength[strength > 0], 0.9)).clip(max=1)
    masked = spectrum * (of_rows @ torch.from_numpy(mask).float() @ of_frames.T)
    return torch.istft(masked, _FFT, _HOP, _WINDOW, window, length=len(heard)).numpy()


def _interpolation(points: np.ndarray, centres: np.ndarray) -> torch.Tensor:
    """Give the weights (points, centres) of linear interpolation, which holds the end values."""
    index = np.interp(points, centres, np.arange(len(centres)))
    weights = (1 - np.abs(index[:, None] - np.arange(len(centres)))).clip(0)
    return torch.from_numpy(weights).float()
