"""The timing of an unknown network's layers, found by running it on noise."""

from bisect import bisect_left
from collections.abc import Mapping
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.errors import UserError, require
from phonecnn.layers.taps import Tap, tapping
from phonecnn.layers.timing import Timing
from phonecnn.seeding import generator

_SHORT, _LONG = SAMPLE_RATE, 3 * SAMPLE_RATE
_RATE_TOLERANCE = 0.005
_MARKS = 8


def noise(samples: int) -> Tensor:
    """Give the same quiet noise each time, (1, samples)."""
    return torch.from_numpy(0.05 * generator(0, "noise").standard_normal((1, samples))).float()


class Gauge:
    """Runs `network`, in eval mode, on waveforms (1, samples), and watches the named modules."""

    def __init__(self, network: nn.Module, names: list[str], like: Tensor) -> None:
        self.network, self.like = network, like
        self.taps = {name: Tap(name, Timing(0, 1)) for name in names}
        self.shapes = cache(lambda size: {k: v.shape for k, v in self.run(noise(size)).items()})

    @torch.no_grad()
    def run(self, waveform: Tensor) -> dict[str, Tensor]:
        with tapping(self.network, self.taps) as found:
            self.network(waveform.to(self.like))
        return found

    def measure(self, rates: Mapping[str, float], firsts: Mapping[str, float]) -> dict[str, Tap]:
        """Check each layer's stated rate in Hz, and give the taps in the order that they run.

        `firsts` overrules, in samples, the measured centre of a layer's first frame.
        """
        taps: dict[str, Tap] = {}
        marked = cache(self._marked)
        seen: Timing | None = None
        for name in self.shapes(_SHORT):
            axis = self._time_axis(name)
            timing = self._from_counts(name, axis, rates[name])
            tap = Tap(name, timing, axis, batched=False)
            if name not in firsts:
                reach = self._from_reach(tap, [(at, found[name]) for at, found in marked()])
                # A layer that hears everything keeps the time of the frames that it was given.
                seen = reach or (seen if seen and seen.hop == timing.hop else timing)
            else:
                seen = Timing(firsts[name], timing.hop)
            taps[name] = Tap(name, seen, axis, batched=False)
        return taps

    def _time_axis(self, name: str) -> int:
        short, long = self.shapes(_SHORT)[name], self.shapes(_LONG)[name]
        axes = [axis for axis, (a, b) in enumerate(zip(short, long, strict=False)) if a != b]
        require(
            len(axes) == 1 and len(short) == len(long),
            f"The layer {name!r} has the shape {tuple(short)} for 1 s of audio and {tuple(long)} "
            "for 3 s, so it has no one axis of time. Choose a layer that has frames.",
        )
        return axes[0]

    def _from_counts(self, name: str, axis: int, rate: float) -> Timing:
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
        require(
            abs(SAMPLE_RATE / hop - rate) <= _RATE_TOLERANCE * rate,
            f"frame_rate is {rate:g} for the layer {name!r}, but that gives {counts[0]} frames for "
            f"1 s of audio at 16 kHz and {counts[1]} for 3 s, which is {SAMPLE_RATE / hop:.4g} a "
            "second. Correct frame_rate. Layers may differ, as in frame_rate=[100,50].",
        )
        return Timing((least[0] - (count(least[0]) - 1) * hop) / 2, hop)

    def _marked(self) -> list[tuple[int, dict[str, Tensor]]]:
        """A sample that is not a number spoils exactly the frames that hear it."""
        results = []
        for at in _LONG // 2 + 997 * np.arange(_MARKS):
            waveform = noise(_LONG)
            waveform[0, at] = torch.nan
            try:
                # cuDNN may convolve by FFT or in tiles, which would spoil other frames too.
                with torch.backends.cudnn.flags(enabled=False):
                    results.append((int(at), self.run(waveform)))
            except (RuntimeError, ValueError, AssertionError) as error:
                raise UserError(
                    f"The model refuses a sample that is NaN ({error}), so its timing cannot be "
                    "measured. Give first_frame_ms, the centre of the layers' first frame."
                ) from error
        return results

    def _from_reach(self, tap: Tap, marked: list[tuple[int, Tensor]]) -> Timing | None:
        """Correct the timing for one-sided padding. Give None if the layer's field has no end."""
        shifts = []
        for at, values in marked:
            spoiled = tap.frames(values, 0).isnan().any(1).cpu().numpy()
            if spoiled[0] or spoiled[-1] or not spoiled.any():
                return None
            shifts.append(at - tap.timing.centres(len(spoiled))[spoiled].mean())
        first, hop = tap.timing
        # Each mark is off by up to half a frame, so only a greater shift is one.
        return Timing(first + float(np.mean(shifts)) * (np.abs(shifts).max() > hop / 2 + 1), hop)
