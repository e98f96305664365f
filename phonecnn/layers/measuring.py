"""The timing of an unknown network's layers, found by running it on noise."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
import torch
from torch import Tensor, nn

from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.errors import UserError, require
from phonecnn.layers.hooks import run_network
from phonecnn.layers.layer import Layer
from phonecnn.layers.modes import cudnn_flags
from phonecnn.layers.timing import Timing
from phonecnn.layers.tracing import kind_of
from phonecnn.seeding import generator

_SHORT, _LONG = SAMPLE_RATE, 3 * SAMPLE_RATE
_RATE_TOLERANCE = 0.005
_MARKS = _LONG // 2 + 997 * np.arange(8)


def noise(samples: int) -> Tensor:
    """Give the same quiet noise each time, (1, samples)."""
    return torch.from_numpy(0.05 * generator(0, "noise").standard_normal((1, samples))).float()


class Gauge:
    """Runs `network` on waveforms (1, samples), and watches the named modules."""

    def __init__(self, network: nn.Module, names: list[str], like: Tensor) -> None:
        self.network, self.like = network, like
        self.watched = [Layer(name, name) for name in dict.fromkeys(names)]
        self.shapes = cache(lambda size: {k: v.shape for k, v in self.run(noise(size)).items()})

    @torch.no_grad()
    def run(self, waveform: Tensor) -> dict[str, Tensor]:
        return run_network(self.network, waveform.to(self.like), self.watched, whole=True)

    def measure(self, rates: Mapping[str, float], firsts: Mapping[str, float]) -> dict[str, Layer]:
        """Give the layers in the order that they run, and check any rate in Hz that is stated.

        `firsts` overrules, in samples, the measured centre of a layer's first frame.
        """
        layers: dict[str, Layer] = {}
        seen: Timing | None = None
        for name, shape in self.shapes(_SHORT).items():
            axis = self._time_axis(name)
            timing = self._from_counts(name, axis, rates.get(name))
            width = shape.numel() // shape[axis]
            channels = shape[1] if len(shape) == 4 and axis > 1 else width
            layer = Layer(
                name=name,
                module=name,
                kind=kind_of(self.network.get_submodule(name)),
                shape=(channels, width // channels),
                time_axis=axis,
                batched=False,
            )
            if name in firsts:
                seen = Timing(firsts[name], timing.hop)
            else:
                # A layer that hears everything keeps the time of the frames that it was given.
                inherited = seen if seen and seen.hop == timing.hop else timing
                seen = self._from_reach(layer, timing) or inherited
            layers[name] = replace(layer, timing=seen)
        return layers

    def reach(self, layer: Layer) -> float:
        """Give a bound on the samples that a frame hears, which is infinite if it hears all."""
        assert layer.timing
        spoiled = self._spoiled(layer)
        return (max(x.sum() for x in spoiled) + 1) * layer.timing.hop if spoiled else np.inf

    def _time_axis(self, name: str) -> int:
        short, long = self.shapes(_SHORT)[name], self.shapes(_LONG)[name]
        axes = [axis for axis, (a, b) in enumerate(zip(short, long, strict=False)) if a != b]
        require(
            len(axes) == 1 and len(short) == len(long),
            f"The layer {name!r} has the shape {tuple(short)} for 1 s of audio and {tuple(long)} "
            "for 3 s, so it has no one axis of time. Choose a layer that has frames.",
        )
        return axes[0]

    def _from_counts(self, name: str, axis: int, rate: float | None) -> Timing:
        """Find the shortest input that has a given frame. If both sides are padded alike, it
        ends as far after that frame's centre as it starts before the first one's."""

        def count(samples: int) -> int:
            return self.shapes(samples)[name][axis]

        counts = count(_SHORT), count(_LONG)
        rough = (_LONG - _SHORT) // (counts[1] - counts[0])
        least = []
        for samples, frames in zip((_SHORT, _LONG), counts, strict=True):
            lengths = range(samples, samples + 2 * rough + 2)
            least.append(samples + bisect_left(lengths, frames + 1, key=count))
        hop = (least[1] - least[0]) / (count(least[1]) - count(least[0]))
        rate = rate or SAMPLE_RATE / hop
        require(
            abs(SAMPLE_RATE / hop - rate) <= _RATE_TOLERANCE * rate,
            f"frame_rate is {rate:g} for the layer {name!r}, but that gives {counts[0]} frames for "
            f"1 s of audio at 16 kHz and {counts[1]} for 3 s, which is {SAMPLE_RATE / hop:.4g} a "
            "second. Correct frame_rate. Layers may differ, as in frame_rate=[100,50].",
        )
        return Timing((least[0] - (count(least[0]) - 1) * hop) / 2, hop)

    @cached_property
    def _marked(self) -> list[dict[str, Tensor]]:
        """A sample that is not a number spoils exactly the frames that hear it."""
        results = []
        for at in _MARKS:
            waveform = noise(_LONG)
            waveform[0, at] = torch.nan
            try:
                # cuDNN may convolve by FFT or in tiles, which would spoil other frames too.
                with cudnn_flags(enabled=False):
                    results.append(self.run(waveform))
            except (RuntimeError, ValueError, AssertionError) as error:
                raise UserError(
                    f"The model refuses a sample that is NaN ({error}), so its timing cannot be "
                    "measured. Give first_frame_ms, the centre of the layers' first frame."
                ) from error
        return results

    def _spoiled(self, layer: Layer) -> list[np.ndarray]:
        """Give the frames that each mark spoils, or no marks if the layer's field has no end."""
        found = [layer.frames(x[layer.name])[0].isnan().any(1).cpu().numpy() for x in self._marked]
        return found if all(x.any() and not (x[0] or x[-1]) for x in found) else []

    def _from_reach(self, layer: Layer, even: Timing) -> Timing | None:
        """Correct the timing under `even` padding for one-sided padding, if that can be seen."""
        if not (spoiled := self._spoiled(layer)):
            return None
        shifts = _MARKS - [even.centres(len(each))[each].mean() for each in spoiled]
        # Each mark is off by up to half a frame, so only a greater shift is one.
        shifted = np.abs(shifts).max() > even.hop / 2 + 1
        return Timing(even.first + float(shifts.mean()) * shifted, even.hop)
