import numpy as np
import pytest
import torch
import torchaudio
from scipy import signal

from phonecnn.errors import UserError
from phonecnn.features.filterbanks import bin_frequencies, gammatone_bank
from phonecnn.features.front_end import FrontEnd
from phonecnn.features.settings import FeatureSettings

NOISE = np.random.default_rng(0).normal(0, 0.1, 2416).astype(np.float32)


def front_end(**settings):
    return FrontEnd(FeatureSettings(**{"hop": 144} | settings), len(NOISE))


def slow_magnitudes(wave):
    window = signal.get_window("hann", 256)
    waves = np.exp(-2j * np.pi * np.outer(np.arange(201), np.arange(256)) / 400)
    return np.stack([abs(waves @ (wave[t * 144 : t * 144 + 256] * window)) for t in range(16)], 1)


@pytest.mark.parametrize(
    ("compression", "formula"),
    [
        ("linear", lambda m: m),
        ("log1p", lambda m: np.log(1 + 100 * m)),
        ("log", lambda m: np.log(m**2 + 1e-6)),
    ],
)
def test_spectrogram_matches_a_direct_fourier_sum(compression, formula):
    ours = front_end(compression=compression).spectrogram(torch.from_numpy(NOISE))
    assert ours.shape == (201, 16)
    np.testing.assert_allclose(ours, formula(slow_magnitudes(NOISE)), atol=2e-3)


def test_mfcc_matches_torchaudio():
    framing = {"n_fft": 400, "hop_length": 144, "n_mels": 40, "center": False}
    theirs = torchaudio.transforms.MFCC(16000, 13, log_mels=True, melkwargs=framing)
    ours = front_end(kind="mfcc", window=400, bands=40, coefficients=13, compression="log")
    wave = torch.from_numpy(NOISE)
    torch.testing.assert_close(ours.spectrogram(wave), theirs(wave), atol=1e-3, rtol=0)
    assert "Hz" not in ours.row_label


@pytest.mark.parametrize("band", [20, 35, 50])
def test_gammatone_weights_match_the_response_of_scipys_filter(band):
    weights, centres = gammatone_bank(400, 64)
    taps, _ = signal.gammatone(centres[band], "fir", numtaps=2000, fs=16000)
    _, response = signal.freqz(taps, worN=bin_frequencies(400), fs=16000)
    np.testing.assert_allclose(weights[:, band], abs(response) ** 2, atol=0.01)


@pytest.mark.parametrize(("kind", "bands"), [("stft", None), ("mel", 64), ("gammatone", 64)])
@pytest.mark.parametrize("row", [25, 55])
def test_a_tone_lands_in_the_row_that_names_its_frequency(kind, bands, row):
    ours = front_end(kind=kind, bands=bands)
    tone = torch.sin(2 * torch.pi * ours.row_centres[row] * torch.arange(len(NOISE)) / 16000)
    assert ours.spectrogram(tone).mean(1).argmax() == row


def test_a_click_lands_in_the_frame_that_names_its_time():
    ours, click = front_end(), torch.zeros(len(NOISE))
    click[round(ours.frame_centres_ms[6] * 16)] = 1
    assert ours.spectrogram(click).mean(0).argmax() == 6


@pytest.mark.parametrize(
    ("settings", "option"),
    [
        ({"kind": "mel", "bands": 200}, "features.bands"),
        ({"n_fft": 100}, "features.n_fft"),
        ({"compression": "sqrt"}, "features.compression"),
    ],
)
def test_bad_settings_name_their_option(settings, option):
    with pytest.raises(UserError, match=option):
        front_end(**settings)
