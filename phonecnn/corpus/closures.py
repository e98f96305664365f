"""TIMIT's closures, which are labelled apart from their releases."""

from collections.abc import Collection, Sequence

from phonecnn.corpus.records import Interval

_RELEASES = {"cl": ("p", "t", "k", "ch"), "vcl": ("b", "d", "g", "jh")}


def with_closures(intervals: Sequence[Interval], pauses: Collection[str]) -> list[Interval]:
    """Make a closure a part of its release, or no plosive would have a phone before it.

    A label is a closure only if it is among the `pauses`, the labels that are no phones.
    """
    joined: list[Interval] = []
    for each in intervals:
        last = joined[-1] if joined and joined[-1].end == each.start else None
        if last and last.label in pauses and each.label in _RELEASES.get(last.label, ()):
            joined[-1] = each._replace(start=last.start)
        else:
            joined.append(each)
    return joined
