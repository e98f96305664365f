"""Weights from the bins of a power spectrum to mel or gammatone bands."""

import warnings

import numpy as np
import torch

from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.errors import UserError, require

try:
    from torchaudio.functional import create_dct, melscale_fbanks
except (ImportError, OSError, RuntimeError) as error:
    raise UserError(
        f"torchaudio does not import beside torch {torch.__version__} ({error}). "
        "Install torch and torchaudio together, from one package index."
    ) from error

NYQUIST = SAMPLE_RATE / 2
LOWEST_GAMMATONE_HZ = 50.0


def bin_frequencies(n_fft: int) -> np.ndarray:
    return np.fft.rfftfreq(n_fft, 1 / SAMPLE_RATE)


def mel_bank(n_fft: int, bands: int) -> tuple[torch.Tensor, np.ndarray]:
    """Give HTK's triangles (bins, bands) from 0 Hz to the Nyquist frequency, and their centres."""
    require(n_fft % 2 == 0, f"features.n_fft is {n_fft}. Mel bands need an even number.")
    with warnings.catch_warnings(action="ignore"):
        weights = melscale_fbanks(n_fft // 2 + 1, 0.0, NYQUIST, bands, SAMPLE_RATE)
    require(
        bool(weights.sum(0).all()),
        f"With features.bands={bands} and features.n_fft={n_fft}, some mel bands hold no bin. "
        "Lower the first or raise the second.",
    )
    steps = np.linspace(0, np.log1p(NYQUIST / 700), bands + 2)[1:-1]
    return weights, 700 * np.expm1(steps)


def gammatone_bank(n_fft: int, bands: int) -> tuple[torch.Tensor, np.ndarray]:
    """Give the power responses (bins, bands) of fourth-order gammatones, and their centres.

    The centres are evenly spaced on Glasberg and Moore's ERB scale, and each filter is 1.019 ERB
    wide.
    """
    corner = 1000 / 4.37
    edges = np.geomspace(LOWEST_GAMMATONE_HZ + corner, NYQUIST + corner, bands + 1)
    centres = edges[:-1] - corner
    widths = 1.019 * 24.7 * (1 + centres / corner)
    distance = (bin_frequencies(n_fft)[:, None] - centres) / widths
    return torch.from_numpy((1 + distance**2) ** -4).float(), centres


def cepstrum_matrix(bands: int, coefficients: int) -> torch.Tensor:
    """Give the orthonormal DCT-II, (bands, coefficients)."""
    return create_dct(coefficients, bands, norm="ortho")
