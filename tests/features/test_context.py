import numpy as np
import pytest
import torch

from phonecnn.data.context import LOG_MEL
from phonecnn.features.context import cut_windows, recording_frames
from phonecnn.features.front_end import FrontEnd

FRONT_END = FrontEnd(LOG_MEL, 400 + 31 * 160)


def noise(samples):
    rng = np.random.default_rng(0)
    return (rng.normal(size=samples) * np.linspace(0.02, 0.2, samples)).astype(np.float32)


@pytest.mark.parametrize("samples", [1, 160, 161, 260_037])
def test_frames_equal_a_loop(samples, monkeypatch):
    monkeypatch.setattr("phonecnn.features.context._BLOCK", 100)
    wave = noise(samples)
    padded = np.concatenate([np.zeros(120), FRONT_END.levelled(wave), np.zeros(400)])
    cut = [padded[start : start + 400] * np.hanning(401)[:-1] for start in range(0, samples, 160)]
    mel = np.log(np.abs(np.fft.rfft(cut, 512)) ** 2 @ FRONT_END.bank.numpy() + 1e-6)
    expected = [row - mel[max(i - 1500, 0) : i + 1501].mean(0) for i, row in enumerate(mel)]
    np.testing.assert_allclose(recording_frames(FRONT_END, wave), expected, atol=1e-3)


def test_the_level_does_not_matter():
    quiet, loud = (recording_frames(FRONT_END, noise(16_000) * gain) for gain in (1, 4))
    torch.testing.assert_close(quiet, loud, rtol=0, atol=0.02)


def test_windows_equal_a_loop():
    frames = torch.randn(300, 40, generator=torch.Generator().manual_seed(0))
    spans = np.array([[0, 1], [1600, 2400], [8037, 9001], [47_000, 48_000], [0, 48_000]])
    for (start, end), item in zip(spans, cut_windows(FRONT_END, frames, spans), strict=True):
        height = np.log(1 + min((end - start) / 16, 1000) / 50)
        for column in range(32):
            frame = int((start + end) / 2 / 160) - 16 + column
            share = np.mean([start <= t < end for t in range(frame * 160, frame * 160 + 160)])
            assert (item[0, :, column] == (frames[frame] if 0 <= frame < 300 else 0)).all()
            np.testing.assert_allclose(item[1, :, column], share * height, rtol=1e-6)
