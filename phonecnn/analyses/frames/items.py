"""ZeroSpeech's items, with times at which its readers find just the frames that lie in them."""

from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from phonecnn.analyses.frames.names import as_field
from phonecnn.corpus.closures import with_closures
from phonecnn.corpus.records import SAMPLE_RATE, Interval
from phonecnn.layers.timing import Timing
from phonecnn.phonetics.folding import SILENCE

KINDS = ("triphone", "phoneme")
HEADER = "#file onset offset #phone prev-phone next-phone speaker\n"


class Item(NamedTuple):
    """The samples from `start` up to `end`, which stand for a phone between two others."""

    start: int
    end: int
    phone: str
    previous: str
    next: str


def items_of(intervals: Sequence[Interval], pauses: Collection[str], kind: str) -> list[Item]:
    """Give every phone, or as a "triphone" the span of every three that follow without a break.

    `pauses` are the labels that are no phones. They and gaps in the labels are silence.
    """
    phones = [each for each in with_closures(intervals, pauses) if each.label not in pauses]
    ending, starting = {each.end: each for each in phones}, {each.start: each for each in phones}
    items = []
    for start, end, label in phones:
        before, after = ending.get(start), starting.get(end)
        if kind == "phoneme":
            around = (each.label if each else SILENCE for each in (before, after))
            items.append(Item(start, end, label, *around))
        elif before and after:
            items.append(Item(before.start, after.end, label, before.label, after.label))
    return items


def frame_ranges(items: Sequence[Item], timing: Timing) -> np.ndarray:
    """Give the first and the end frame, (n, 2), of those that are centred in each item."""
    spans = np.array([item[:2] for item in items]).reshape(-1, 2)
    # A hop need not be whole, and rounding must not move a frame that lies on a boundary.
    return np.ceil(((spans - timing.first) / timing.hop).round(6)).clip(0).astype(np.int64)


def frequency(timing: Timing) -> str:
    """Give the frames per second as a reader is to be told them."""
    return f"{Decimal(f'{SAMPLE_RATE / timing.hop:.6f}').normalize():f}"


def item_lines(
    items: Sequence[Item], name: str, speaker: str, timing: Timing, frames: int
) -> Iterator[str]:
    """Give a line for each item that holds any of a recording's `frames`.

    Readers take frame i to lie at (i + 0.5) / frequency, whatever its true time. So an item runs
    from half a frame before its first frame on their clock to half a frame after its last, where
    no rounding of theirs can move it.
    """
    rate = float(frequency(timing))
    for item, (first, end) in zip(items, frame_ranges(items, timing).clip(max=frames), strict=True):
        if first < end:
            labels = " ".join(map(as_field, (item.phone, item.previous, item.next, speaker)))
            yield f"{name} {first / rate:.6f} {end / rate:.6f} {labels}\n"
