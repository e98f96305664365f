"""All that is shown of one excerpt."""

from dataclasses import dataclass

import numpy as np
import torch

from phonecnn.analyses.dictionary.study import Studies
from phonecnn.analyses.recordings.excerpts import Excerpt
from phonecnn.analyses.recordings.features import strongest_features
from phonecnn.analyses.recordings.hearing import Answers, Listener

_WINDOW, _FFT, _HOP = 96, 256, 32
_RANGE_DB = 55


@dataclass(frozen=True)
class Followed:
    """By layer, what the probes `heard`, where that `agrees`, and what the head has `written`.

    `features` is by layer and then by feature.
    """

    excerpt: Excerpt
    spectrogram: np.ndarray
    heard: dict[str, Answers]
    agrees: dict[str, np.ndarray]
    written: dict[str, Answers]
    features: dict[str, dict[int, Answers]]


@torch.no_grad()
def follow(listener: Listener, excerpt: Excerpt, dictionaries: Studies | None) -> Followed:
    heard, written = listener.hear(excerpt)
    if listener.window is not None:  # A classifier's output is a phone, like the probes' answers.
        heard, written = heard | written, {}
    studies = dictionaries.layers.items() if dictionaries else ()
    return Followed(
        excerpt=excerpt,
        spectrogram=wideband_spectrogram(excerpt.samples),
        heard=heard,
        agrees={name: listener.agrees(excerpt, answers) for name, answers in heard.items()},
        written=written,
        features={layer: strongest_features(listener, study, excerpt) for layer, study in studies},
    )


def wideband_spectrogram(samples: np.ndarray) -> np.ndarray:
    """Give bytes (rows, frames) with pre-emphasis, as phoneticians know it from Praat."""
    wave = torch.from_numpy(np.diff(samples, prepend=samples[:1]))
    window = torch.hann_window(_WINDOW)
    spectrum = torch.stft(
        wave, _FFT, _HOP, _WINDOW, window, pad_mode="constant", return_complex=True
    )
    decibels = 20 * spectrum.abs().clamp(min=1e-9).log10().numpy()
    top = max(decibels.max(), -_RANGE_DB)
    return (255 * (1 + (decibels - top) / _RANGE_DB).clip(0, 1)).astype(np.uint8)
