"""The frames of a long recording, from passes over pieces that overlap."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from torch import Tensor

from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.errors import require
from phonecnn.layers.layer import Layer
from phonecnn.layers.timing import Timing

Frames = dict[str, Tensor]
"""By layer, (frames, units)."""

_CONTEXT = SAMPLE_RATE // 4


def stitched(
    hear: Callable[[Tensor, Sequence[Layer]], Frames],
    samples: Tensor,
    longest: int,
    layers: Sequence[Layer],
    known: Iterable[Layer],
    rate: int = SAMPLE_RATE,
) -> Iterator[Frames]:
    """Give each of the layers' frames once and in order, hearing `longest` samples at a time.

    A piece starts a whole number of frames in, so that frame p keeps its time. The cuts follow the
    slowest of the `known` layers, and so are the same whichever are read. Layers share their passes
    unless their frames never fall in step. The `samples` are at `rate` Hz, while `longest` and the
    layers' timing count at 16 kHz.
    """
    length = len(samples) * SAMPLE_RATE // rate
    hops = {layer.timing.hop for layer in (*known, *layers) if layer.timing}
    groups = defaultdict(list)
    for layer in layers:
        hop = _timing(layer).hop
        whole = (each for each in hops if math.isclose(each / hop, round(each / hop)))
        groups[max(whole if length > longest else hops)].append(layer)
    for step, alike in groups.items():
        yield from _in_steps(hear, samples, longest, alike, step, rate)


def _in_steps(
    hear: Callable[[Tensor, Sequence[Layer]], Frames],
    samples: Tensor,
    longest: int,
    layers: Sequence[Layer],
    step: float,
    rate: int,
) -> Iterator[Frames]:
    """`first`, `done` and `until` count steps, of which each is a whole number of frames."""
    per_step = {layer.name: round(step / _timing(layer).hop) for layer in layers}
    margin = int(min(_CONTEXT, longest // 8) // step)
    scale, length = rate / SAMPLE_RATE, len(samples) * SAMPLE_RATE // rate
    # The last piece is a whole one, for the sake of its context.
    last, first, done = max(math.ceil((length - longest) / step), 0), 0, 0
    while True:
        found = hear(samples[round(first * step * scale) :][: round(longest * scale)], layers)
        fresh = {name: found[name][(done - first) * n :] for name, n in per_step.items()}
        if first == last:
            counts = {x.name: _timing(x).frames_in(length) for x in layers}
            yield {k: fresh[k][: max(counts[k] - done * n, 0)] for k, n in per_step.items()}
            return
        given = min(len(found[name]) // n for name, n in per_step.items())
        until = first + min(given, int(longest // step) - margin)
        require(until > done, "A piece is too short to give a frame. Raise piece_seconds.")
        yield {name: fresh[name][: (until - done) * n] for name, n in per_step.items()}
        first, done = min(max(until - margin, first + 1), last), until


def _timing(layer: Layer) -> Timing:
    assert layer.timing
    return layer.timing
