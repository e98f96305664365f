"""From waveforms to a network's input, with axes known in Hz and ms."""

from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from phonecnn.corpus.level import level_of, levelled
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.features import filterbanks
from phonecnn.features.framing import centre_segments, count_frames
from phonecnn.features.segment_level import at_likely_level
from phonecnn.features.settings import FeatureSettings
from phonecnn.features.training_level import TrainingLevel

_BLOCK = 8192


class FrontEnd(nn.Module):
    """A spectrogram, with the mean and scale fitted on the training speakers.

    `length` is the number of samples in one input, and `longest` that in the longest segment
    that an input may hold. Calling it maps `levelled` waveforms (n, length) to (n, 1, rows,
    frames). Only one that was fitted with `features.level=absolute` has a `training_level`,
    and only one for phones at a relative level has `segment_weights`.
    """

    window: Tensor
    bank: Tensor | None
    cepstrum: Tensor | None
    mean: Tensor
    scale: Tensor
    training_level: TrainingLevel | None = None
    segment_weights: list[float] | None = None

    def __init__(self, settings: FeatureSettings, length: int, longest: int | None = None) -> None:
        super().__init__()
        assert settings.hop is not None
        self.settings, self.hop = settings, settings.hop
        self.length, self.longest = length, longest or length
        bank, cepstrum = None, None
        self.row_centres = filterbanks.bin_frequencies(settings.n_fft)
        self.row_label = "Frequency (Hz)"
        if settings.kind != "stft":
            assert settings.bands
            gammatone = settings.kind == "gammatone"
            make = filterbanks.gammatone_bank if gammatone else filterbanks.mel_bank
            bank, self.row_centres = make(settings.n_fft, settings.bands)
        if settings.kind == "mfcc":
            assert settings.bands and settings.coefficients
            cepstrum = filterbanks.cepstrum_matrix(settings.bands, settings.coefficients)
            self.row_centres = np.arange(settings.coefficients, dtype=float)
            self.row_label = "Cepstral coefficient"
        self.register_buffer("window", torch.hann_window(settings.window), persistent=False)
        self.register_buffer("bank", bank, persistent=False)
        self.register_buffer("cepstrum", cepstrum, persistent=False)
        self.register_buffer("mean", torch.zeros(self.shape))
        self.register_buffer("scale", torch.ones(()))

    @property
    def shape(self) -> tuple[int, int]:
        """Give the rows and frames of one input."""
        return len(self.row_centres), count_frames(self.length, self.settings.window, self.hop)

    @property
    def frame_centres_ms(self) -> np.ndarray:
        """Give the middle of each frame, from the start of the input."""
        centres = np.arange(self.shape[1]) * self.hop + self.settings.window / 2
        return centres * 1000 / SAMPLE_RATE

    def levelled(self, recording: np.ndarray, spans: np.ndarray | None = None) -> np.ndarray:
        """Give a whole recording at the level that the other methods take. See `level_of`."""
        return levelled(recording, self.settings.level, spans)

    def levelled_segment(self, segment: np.ndarray) -> np.ndarray:
        """Do the same for one input that comes without its recording."""
        if self.segment_weights is None:
            return self.levelled(segment)
        return at_likely_level(segment, self.segment_weights)

    def require_level(self, recording: np.ndarray, spans: np.ndarray | None = None) -> None:
        """Refuse a recording of speech that is far from the `training_level`."""
        if self.training_level and (level := level_of(recording, spans)).rms:
            self.training_level.require_alike([level], "the recording")

    def spectrogram(self, waveforms: Tensor) -> Tensor:
        """Map (..., samples) to (..., rows, frames), before the mean and scale are applied."""
        # Padding the window spares a copy of every frame, and whole rows square faster than parts.
        n_fft, spare = self.settings.n_fft, (0, self.settings.n_fft - self.settings.window)
        frames = pad(waveforms, spare).unfold(-1, n_fft, self.hop) * pad(self.window, spare)
        squares = torch.view_as_real(torch.fft.rfft(frames)).square_()
        power = squares[..., 0] + squares[..., 1]
        if self.bank is not None:
            power = power @ self.bank
        if self.settings.compression == "log":
            values = (power + 1e-6).log()
        elif self.settings.compression == "log1p":
            values = (self.settings.gain * power.sqrt()).log1p()
        else:
            values = power.sqrt()
        if self.cepstrum is not None:
            values = values @ self.cepstrum
        return values.transpose(-1, -2)

    def segments(self, waveform: np.ndarray, spans: np.ndarray) -> Tensor:
        """Give the spectrograms (n, rows, frames) of a waveform's spans, each centred in zeros."""
        padded = torch.from_numpy(centre_segments(waveform, spans, self.length))
        return self.spectrogram(padded.to(self.window.device))

    def centred_frames(self, recording: np.ndarray, frames: np.ndarray) -> Tensor:
        """Give these frames of a whole recording, (n, rows), minus their own mean."""
        samples = torch.from_numpy(self.levelled(recording))
        windows = samples.unfold(0, self.settings.window, self.hop)
        blocks = [
            self.spectrogram(windows[block].to(self.window))[..., 0]
            for block in torch.from_numpy(frames).split(_BLOCK)
        ]
        values = torch.cat(blocks)
        return values - values.mean(dim=0)

    def normalise(self, spectrograms: Tensor) -> Tensor:
        """Map (n, rows, frames) to a network's input, (n, 1, rows, frames)."""
        return ((spectrograms - self.mean) / self.scale).unsqueeze(1)

    def forward(self, waveforms: Tensor) -> Tensor:
        return self.normalise(self.spectrogram(waveforms))

    def cache_key(self) -> dict[str, Any]:
        """Give the plain values that a spectrogram depends on."""
        return {"settings": asdict(self.settings), "length": self.length, "longest": self.longest}

    def describe(self) -> dict[str, Any]:
        """Give the plain values from which `restore` builds this, without its mean and scale."""
        level = asdict(self.training_level) if self.training_level else None
        return self.cache_key() | {"training_level": level, "segment_weights": self.segment_weights}

    @classmethod
    def restore(cls, described: dict[str, Any]) -> "FrontEnd":
        settings = FeatureSettings(**described["settings"])
        restored = cls(settings, described["length"], described["longest"])
        if level := described.get("training_level"):
            restored.training_level = TrainingLevel(**level)
        restored.segment_weights = described.get("segment_weights")
        return restored
