"""Sounds as a page plays them."""

from io import BytesIO

import numpy as np
import soundfile

from phonecnn.corpus.records import SAMPLE_RATE

_PEAK, _FADE = 0.7, 80


def audible(samples: np.ndarray) -> np.ndarray:
    """Bring a sound to a comfortable peak, and fade its ends so that they do not click."""
    distance = np.minimum(np.arange(len(samples)), np.arange(len(samples))[::-1])
    faded = samples * (distance / _FADE).clip(max=1)
    return (faded * _PEAK / max(np.abs(faded).max(), 1e-4)).astype(np.float32)


def as_tape(samples: np.ndarray) -> np.ndarray:
    """Give the bytes of an Ogg Vorbis file, which unlike an MP3 keeps every sample's time."""
    content = BytesIO()
    with soundfile.SoundFile(content, "w", SAMPLE_RATE, 1, "VORBIS", format="OGG") as file:
        # libsndfile crashes if it is given minutes at once.
        for start in range(0, len(samples), SAMPLE_RATE):
            file.write(samples[start : start + SAMPLE_RATE].clip(-1, 1))
    return np.frombuffer(content.getvalue(), np.uint8)
