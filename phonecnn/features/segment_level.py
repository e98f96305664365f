"""How loud a segment was beside its recording's speech, guessed from its spectrum and duration.

A segment that is cut out has lost that, and at the level of speech a pause would pass for a
fricative. The guess is a ridge regression on the training segments, and no gain changes it.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from phonecnn.corpus.level import REFERENCE_RMS, level_of

_FFT = 512
_EDGES = np.unique(np.geomspace(2, _FFT // 2 + 2, 25).astype(int))[:-1] - 2
TERMS = len(_EDGES) + 3
"""A constant, each band's share of the power, the duration, and the level that they predict."""
_PENALTY = 10
_RANGE = np.log([1e-3, 4])


def products(segments: Iterable[np.ndarray]) -> np.ndarray:
    """Give the summed products (TERMS, TERMS) over segments of levelled recordings."""
    rows = [
        np.append(_predictors(each), np.log(each.std() / REFERENCE_RMS).clip(*_RANGE))
        for each in segments
        if np.ptp(each)
    ]
    terms = np.reshape(rows, (-1, TERMS))
    return terms.T @ terms


def fit_weights(summed: np.ndarray) -> list[float]:
    """Give the regression's weights from the training speakers' `products`."""
    count = max(summed[0, 0], 1)
    variances = summed.diagonal()[:-1] / count - (summed[0, :-1] / count) ** 2
    penalty = np.diag(_PENALTY * variances + 1e-6)
    return np.linalg.solve(summed[:-1, :-1] + penalty, summed[:-1, -1]).tolist()


def at_likely_level(segment: np.ndarray, weights: Sequence[float]) -> np.ndarray:
    """Give a segment without its offset, as loud as it would be in a levelled recording."""
    if not level_of(segment).rms:
        return np.zeros_like(segment)
    centred = segment - segment.mean(dtype=np.float64)
    rms = REFERENCE_RMS * np.exp((_predictors(segment) @ weights).clip(*_RANGE))
    return (centred * rms / centred.std()).astype(np.float32)


def _predictors(segment: np.ndarray) -> np.ndarray:
    tapered = (segment - segment.mean(dtype=np.float64)) * np.hanning(len(segment) + 2)[1:-1]
    power = np.abs(np.fft.rfft(tapered, max(len(segment), _FFT))) ** 2
    bands = np.add.reduceat(power, _EDGES * len(power) // (_FFT // 2 + 1))
    return np.concatenate([[1], np.log(bands / bands.sum() + 1e-7), [np.log(len(segment))]])
