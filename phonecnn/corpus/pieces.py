"""Long recordings, cut at pauses into pieces that a network can take whole."""

from bisect import bisect_right
from typing import NamedTuple

from phonecnn.corpus.records import SAMPLE_RATE, Interval, Utterance
from phonecnn.phonetics.folding import SILENCE

_CONTEXT = SAMPLE_RATE // 4


class Piece(NamedTuple):
    """The samples `start` to `end`, which are heard for the intervals that start before `until`."""

    start: int
    end: int
    until: int


def cut_at_pauses(utterance: Utterance, longest: int) -> list[Piece]:
    """Give pieces of at most `longest` samples, so that each interval lies whole in its own.

    A cut falls at the longest pause in the second half of what would fit, or else after the last
    interval that fits. Pieces overlap by a little context. Of an interval that is longer than a
    piece, the middle is heard.
    """
    intervals, total = utterance.intervals, utterance.num_samples
    if total <= longest:
        return [Piece(0, total, total)]
    context = min(_CONTEXT, longest // 8)
    ends, pieces, first = [interval.end for interval in intervals], [], 0
    while first < len(intervals):
        start = intervals[first].start
        last = max(bisect_right(ends, start + longest - 2 * context) - 1, first)
        if last < len(intervals) - 1:
            late = [i for i in range(first, last) if ends[i] - start >= longest // 2]
            last = max([*late, last], key=lambda i: (_pause(intervals[i], intervals[i + 1]), i))
        begin, end = max(start - context, 0), min(ends[last] + context, total)
        if end - begin > longest:
            begin = min(max((start + ends[last] - longest) // 2, 0), total - longest)
            end = begin + longest
        pieces.append(Piece(begin, end, ends[last]))
        first = last + 1
    return pieces


def _pause(interval: Interval, following: Interval) -> int:
    """Count the samples without this speaker's speech that end where the next interval starts."""
    return following.start - (interval.start if interval.label == SILENCE else interval.end)
