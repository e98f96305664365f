"""A network on waveforms as a network on spectrograms, so that the deconvnet can draw it.

Its own front end may be anything, with axes that we do not know. So a token's second of audio
becomes our spectrogram, and an inverse STFT with the token's own phase makes the network's input.
"""

import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from phonecnn.corpus.level import read_levelled
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.data.items import Items
from phonecnn.encoders.base import Convnet, Encoder
from phonecnn.encoders.sequence import SequenceEncoder, example_tensor
from phonecnn.errors import UserError
from phonecnn.features.front_end import FrontEnd
from phonecnn.features.settings import FeatureSettings
from phonecnn.layers.fields import Field
from phonecnn.layers.layer import Layer, layer_names
from phonecnn.layers.measuring import Gauge, noise
from phonecnn.layers.units import before_relus

_WINDOW, _HOP = 384, 128
_OVERLAP = 9 / 8  # The sum of squared Hann windows, at a hop of a third.
_FITTED_ITEMS = 200
_NOTE = (
    "This network takes waveforms. Its pictures are on a spectrogram of the second around each "
    "token, from which its input is made again with the token's own phase. A field spans all "
    "frequencies."
)


class Resynthesis(Encoder):
    """Takes (n, 4, rows, frames): levels, the phase's cosine and sine, and the token's frames."""

    def __init__(
        self, inner: SequenceEncoder, layers: Collection[Layer], front_end: FrontEnd
    ) -> None:
        super().__init__(inner.network, layers, inner.name, inner.level)
        self.inner, self.front_end = inner, front_end
        self._latest: dict[str, Tensor] = {}  # Many untrained twins get the same inputs in turn.

    def read(self, items: Items, chosen: np.ndarray) -> Tensor:
        front_end = self.front_end
        waveforms, marks = np.zeros((len(chosen), SAMPLE_RATE), np.float32), []
        centres = front_end.frame_centres_ms * SAMPLE_RATE / 1000
        for waveform, item in zip(waveforms, chosen, strict=True):
            start, end = items.spans[item].tolist()
            utterance, (origin, _, last) = (
                items.utterances[items.utterance[item]],
                _locate(start, end),
            )
            heard = read_levelled(utterance, self.level, max(origin, 0), last)
            waveform[max(-origin, 0) :][: len(heard)] = heard
            marks.append(abs(centres + origin - (start + end) / 2) <= max(end - start, _HOP) / 2)
        samples = torch.from_numpy(waveforms).to(front_end.window.device)
        phase = torch.fft.rfft(samples.unfold(1, _WINDOW, _HOP) * front_end.window).angle().mT
        own = torch.from_numpy(np.array(marks)).to(phase)[:, None].expand_as(phase)
        return torch.stack([front_end(samples)[:, 0], phase.cos(), phase.sin(), own], dim=1)

    def waveforms(self, inputs: Tensor) -> Tensor:
        """Invert `read`: (n, samples). The first and last 16 ms fade."""
        front_end = self.front_end
        levels = inputs[:, 0] * front_end.scale + front_end.mean
        phase = torch.complex(inputs[:, 1], inputs[:, 2]).detach().sgn()
        spectrum = levels.expm1() / front_end.settings.gain * phase
        frames = torch.fft.irfft(spectrum.mT, _WINDOW) * (front_end.window / _OVERLAP)
        thirds = enumerate(frames.split(_HOP, dim=2))
        return torch.stack([pad(x.flatten(1), (k * _HOP, (2 - k) * _HOP)) for k, x in thirds]).sum(
            0
        )

    def run(
        self, inputs: Tensor, read: Collection[str | Layer], *_: Any, **__: Any
    ) -> dict[str, Tensor]:
        """Give each layer as (n, units, rows, frames). The network takes one waveform at a time."""
        layers, inner = [self.layer(each) for each in read], self.inner
        if self._latest.get("inputs") is not inputs:
            self._latest |= {"inputs": inputs, "waveforms": self.waveforms(inputs)}
        passes = [inner.run(inner.inputs([each]), layers) for each in self._latest["waveforms"]]
        return {
            layer.name: torch.cat([layer.upright(each[layer.name]) for each in passes]).float()
            for layer in layers
        }

    def untrained(self, seed: int) -> Self:
        twin = copy(self)
        twin.inner = self.inner.untrained(seed)
        return twin


def behind_a_spectrogram(
    encoder: SequenceEncoder, training: Items, names: Sequence[str] | None
) -> Convnet | None:
    """Give the named convolutions, or all that have frames. The mean is that of `training`."""
    network, like = encoder.network, example_tensor(encoder.network)
    known = [k for k, x in network.named_modules() if isinstance(x, nn.Conv1d | nn.Conv2d)]
    if names is None:
        names = [name for name in known if _has_frames(Gauge(network, [name], like))]
    if not names:
        return None
    settings = FeatureSettings("stft", _WINDOW, _WINDOW, _HOP, level=encoder.level)
    front_end = FrontEnd(settings, SAMPLE_RATE).to(like.device)
    gauge, layers = Gauge(network, layer_names(names, known), like), []
    for layer in gauge.measure({}, {}).values():
        units = network.get_submodule(layer.name).out_channels
        assert isinstance(units, int) and layer.time_axis is not None
        shape = (
            units,
            math.prod(layer.shape) // units,
            gauge.shapes(SAMPLE_RATE)[layer.name][layer.time_axis],
        )
        fields = Field(front_end.shape[0], stride=0), _time_field(layer, gauge.reach(layer))
        layers.append(replace(layer, kind="conv", shape=shape, fields=fields))
    layers = before_relus(network, noise(SAMPLE_RATE).to(like), layers)
    view = Resynthesis(encoder, layers, front_end)
    levels = view.read(training, np.arange(0, len(training), len(training) // _FITTED_ITEMS + 1))[
        :, 0
    ]
    front_end.mean[:] = levels.mean((0, 2))[:, None]
    front_end.scale.fill_((levels - front_end.mean).std())
    return Convnet(view, layers, front_end, view.read, _locate, _own_frames, _NOTE)


def _has_frames(gauge: Gauge) -> bool:
    """A convolution may never run, run twice, or follow a mean over time."""
    with suppress(UserError):
        return gauge.shapes(SAMPLE_RATE) != gauge.shapes(3 * SAMPLE_RATE)
    return False


def _time_field(layer: Layer, reach: float) -> Field:
    """Give our frames that overlap what a position hears. They are centred where it is."""
    assert layer.timing
    size = math.ceil((min(reach, 2 * SAMPLE_RATE) + _WINDOW) / _HOP) + 1
    centre = (layer.timing.first - _WINDOW / 2) / _HOP
    return Field(size, layer.timing.hop / _HOP, round(centre - (size - 1) / 2))


def _locate(start: int, end: int) -> tuple[int, int, int]:
    origin = (start + end - SAMPLE_RATE) // 2
    return origin, origin, origin + SAMPLE_RATE


def _own_frames(inputs: Tensor) -> Tensor:
    return inputs[:, 3, 0] >= 0.5
