"""Counting frames, and fitting a segment into a fixed number of them."""

import numpy as np


def count_frames(samples: int, window: int, hop: int) -> int:
    """Count the whole windows in a signal that is not padded."""
    return max(0, (samples - window) // hop + 1)


def span_of_frames(frames: int, window: int, hop: int) -> int:
    """Count the samples that this many frames cover."""
    return window + (frames - 1) * hop


def fit_hop(samples: int, window: int, frames: int) -> int:
    """Give the smallest hop with which `frames` frames cover the samples."""
    return max(1, -((window - samples) // (frames - 1)))


def centre_offset(samples: int, length: int) -> int:
    """Count the zeros before a segment that is centred in `length` samples."""
    return (length - samples) // 2


def centre_segments(waveform: np.ndarray, spans: np.ndarray, length: int) -> np.ndarray:
    """Cut spans (n, 2) from a waveform and centre each in zeros: (n, length)."""
    padded = np.zeros((len(spans), length), dtype=np.float32)
    for row, (start, end) in zip(padded, spans.tolist(), strict=True):
        assert 0 <= start < end <= len(waveform) and end - start <= length
        offset = centre_offset(end - start, length)
        row[offset : offset + end - start] = waveform[start:end]
    return padded
