"""What transformers' feature extractors do to a waveform, in torch so as to have a gradient.

Each function takes the extractor and the samples of one recording, and gives the network's input.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from phonecnn.encoders.sequence import standardised

KALDI_WINDOW, KALDI_HOP = 400, 160


def plain_samples(extractor: Any, waveform: Tensor) -> Tensor:
    return standardised(waveform) if extractor.do_normalize else waveform


def one_channel(extractor: Any, waveform: Tensor) -> Tensor:
    """Give (1, samples). DAC's extractor fills up the last frame. Other codecs pad inside."""
    return pad(waveform, (0, -len(waveform) % getattr(extractor, "hop_length", 1)))[None]


def whisper_bands(extractor: Any, waveform: Tensor) -> Tensor:
    """Give (bands, frames) for a window of 30 s."""
    padded = pad(waveform, (0, extractor.n_samples - len(waveform)))
    hann = torch.hann_window(extractor.n_fft, device=padded.device)
    spectrum = torch.stft(
        padded, extractor.n_fft, extractor.hop_length, window=hann, return_complex=True
    )
    power = _power(spectrum[:, :-1])
    bands = (power.new_tensor(extractor.mel_filters.T) @ power).clamp(min=1e-10).log10()
    return (torch.maximum(bands, bands.max().detach() - 8) + 4) / 4


def stacked_kaldi_bands(extractor: Any, waveform: Tensor) -> Tensor:
    """Give (frames, stride * bands). A last frame that the extractor would mask is left out."""
    frames = (waveform * 2**15).unfold(0, KALDI_WINDOW, KALDI_HOP)
    frames = frames - frames.mean(1, keepdim=True)
    frames = frames - 0.97 * torch.cat([frames[:, :1], frames[:, :-1]], dim=1)
    power = _power(torch.fft.rfft(frames * frames.new_tensor(extractor.window), n=512))
    floor = torch.finfo(torch.float32).eps
    bands = (power @ power.new_tensor(extractor.mel_filters)).clamp(min=floor).log()
    bands = (bands - bands.mean(0)) / (bands.var(0) + 1e-7).sqrt()
    whole = len(bands) // extractor.stride
    return bands[: whole * extractor.stride].reshape(whole, -1)


def parakeet_bands(extractor: Any, waveform: Tensor) -> Tensor:
    """Give (frames, bands), without the last frame, which the extractor masks."""
    emphasised = waveform - (extractor.preemphasis or 0) * pad(waveform[:-1], (1, 0))
    spectrum = torch.stft(
        emphasised,
        extractor.n_fft,
        extractor.hop_length,
        extractor.win_length,
        torch.hann_window(extractor.win_length, periodic=False, device=waveform.device),
        pad_mode="constant",
        return_complex=True,
    )
    power = _power(spectrum[:, :-1])
    bands = (extractor.mel_filters.to(power) @ power + 2**-24).log().T
    return (bands - bands.mean(0)) / (bands.std(0) + 1e-5)


def _power(spectrum: Tensor) -> Tensor:
    return torch.view_as_real(spectrum).square().sum(-1)
