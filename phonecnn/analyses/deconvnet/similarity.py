"""Kemper's (2015) two measures of how alike projections are, for Tables 1 to 3."""

from typing import NamedTuple

import numpy as np
from scipy import fft

_CELLS = 2_000_000


class Likeness(NamedTuple):
    """Means over pairs, or NaN if there are none."""

    sse: float
    corr: float


def likeness(patches: np.ndarray, pairs: np.ndarray) -> Likeness:
    """Compare pairs (m, 2) of projections (n, rows, frames).

    `sse` is the sum of squared errors once each is scaled to 0..1. `corr` is the normalised
    cross-correlation of each time column, with its mean removed, at the best lag, averaged over
    the columns that vary in both. A blank projection is left out.
    """
    low, width = patches.min((1, 2), keepdims=True), np.ptp(patches, axis=(1, 2), keepdims=True)
    pairs = pairs[(width.ravel() > 0)[pairs].all(1)]
    if not len(pairs):
        return Likeness(np.nan, np.nan)
    scaled = ((patches - low) / np.where(width > 0, width, 1)).astype(np.float32)
    columns = (scaled - scaled.mean(1, keepdims=True)).transpose(0, 2, 1)
    norms = np.linalg.norm(columns, axis=2, keepdims=True)
    varies = norms[..., 0] > 1e-5
    size = fft.next_fast_len(2 * patches.shape[1] - 1, real=True)
    spectra = fft.rfft(columns / norms.clip(1e-5), size)
    errors, correlations = [], []
    for chunk in np.array_split(pairs, 1 + len(pairs) * patches[0].size // _CELLS):
        i, j = chunk.T
        errors.append(np.square(scaled[i] - scaled[j]).sum((1, 2)))
        best, both = fft.irfft(spectra[i] * spectra[j].conj(), size).max(2), varies[i] & varies[j]
        correlations.append((best * both).sum(1)[both.any(1)] / both.sum(1)[both.any(1)])
    found = np.concatenate(correlations)
    return Likeness(
        float(np.concatenate(errors).mean()), float(found.mean()) if len(found) else np.nan
    )
