"""A clip of any length as one second of 16-bit samples, for training and for new audio alike."""

import numpy as np

from phonecnn.corpus.records import SAMPLE_RATE

CLIP = SAMPLE_RATE
FULL_SCALE = 2**15


def loudest_second(waveform: np.ndarray) -> tuple[int, int]:
    """Give the span that is used: all of a short clip, and of a long one the loudest second.

    Many seconds hold all of a short word, so take the middle of those within 1% of the most energy.
    """
    if len(waveform) <= CLIP:
        return 0, len(waveform)
    total = np.concatenate([[0], np.square(waveform, dtype=np.float64).cumsum()])
    energy = total[CLIP:] - total[:-CLIP]
    loud = np.flatnonzero(energy >= 0.99 * energy.max())
    start = int(loud[len(loud) // 2])
    return start, start + CLIP


def as_int16(waveform: np.ndarray) -> np.ndarray:
    return np.rint(waveform * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int16)
