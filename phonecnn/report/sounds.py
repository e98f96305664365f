"""Sounds as a page plays them."""

import numpy as np

_PEAK, _FADE = 0.7, 80


def audible(samples: np.ndarray) -> np.ndarray:
    """Bring a sound to a comfortable peak, and fade its ends so that they do not click."""
    distance = np.minimum(np.arange(len(samples)), np.arange(len(samples))[::-1])
    faded = samples * (distance / _FADE).clip(max=1)
    return (faded * _PEAK / max(np.abs(faded).max(), 1e-4)).astype(np.float32)
