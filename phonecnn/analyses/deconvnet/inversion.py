"""How much of a waveform its spectrogram keeps: the check in footnote 5 of Kemper (2015)."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import fold, pad

ITERATIONS = 16


class Inversion(NamedTuple):
    """Mean correlations of waveforms with their inverted spectrograms of `bins` rows."""

    bins: int
    with_phase: float
    magnitude_only: float


def inversion(waveforms: Tensor, window: int, hop: int, n_fft: int) -> Inversion:
    """Invert the STFTs of waveforms (n, samples) by least-squares overlap-add.

    `magnitude_only` has to guess the phase (Griffin & Lim 1984). An FFT shorter than the window
    cuts each frame short. torch's own inverses refuse that, and frames that leave gaps.
    """
    taper = torch.hann_window(window)
    kept = taper * (torch.arange(window) < n_fft)

    def forward(waves: Tensor) -> Tensor:
        return torch.fft.rfft(waves.unfold(1, window, hop) * taper, n=n_fft)

    def overlap(frames: Tensor) -> Tensor:
        return fold(frames.mT, (1, waveforms.shape[1]), (1, window), stride=(1, hop))[:, 0, 0]

    spectra = forward(waveforms)
    weight = overlap(kept.square().expand(1, spectra.shape[1], window)) + 1e-8

    def backward(spectra: Tensor) -> Tensor:
        return overlap(pad(torch.fft.irfft(spectra, n=n_fft), (0, window - n_fft)) * kept) / weight

    phase = 2 * torch.pi * torch.rand(spectra.shape, generator=torch.Generator().manual_seed(0))
    for _ in range(ITERATIONS):
        guess = backward(torch.polar(spectra.abs(), phase))
        phase = forward(guess).angle()
    with_phase, guessed = (_correlation(waveforms, each) for each in (backward(spectra), guess))
    return Inversion(n_fft // 2 + 1, with_phase, guessed)


def _correlation(one: Tensor, other: Tensor) -> float:
    one, other = (each.double() - each.mean(1, keepdim=True) for each in (one, other))
    return float(((one * other).sum(1) / (one.norm(dim=1) * other.norm(dim=1))).nanmean())
