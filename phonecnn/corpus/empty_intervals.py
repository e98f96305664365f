"""Which empty intervals of a phone tier are pauses, and which are speech that nobody labelled."""

import math
from bisect import bisect_right
from collections.abc import Sequence

from phonecnn.corpus.audio import to_samples
from phonecnn.corpus.intervals import SLACK
from phonecnn.corpus.loudness import SHORTEST_SPEECH, Loudness
from phonecnn.corpus.records import SAMPLE_RATE, Interval

_PARTLY_LABELLED = 0.1


def unlabelled_speech(
    phones: Sequence[Interval], words: Sequence[Interval], loudness: Loudness
) -> set[Interval]:
    """Give the empty intervals that lie in a word, or that are loud for long enough to be speech.

    If those hold a tenth as much as is labelled, the tier is only partly labelled. A short empty
    interval between its phones is then a phone too, and only long, quiet ones are pauses.
    """
    empty = [each for each in phones if not each.label]
    found = {each for each in empty if _in_a_word(each, words)}
    long = [each for each in empty if each.end - each.start >= to_samples(SHORTEST_SPEECH)]
    loud = {each: loudness.loud_seconds(each.start, each.end) for each in long}
    found |= {each for each in long if loud[each] >= SHORTEST_SPEECH}
    labelled = sum(each.end - each.start for each in phones if each.label) / SAMPLE_RATE
    if found and sum(loud.get(each, 0) for each in found) >= _PARTLY_LABELLED * labelled:
        found |= {each for each in empty if loud.get(each, math.inf) > 2 * SLACK / SAMPLE_RATE}
    return found


def _in_a_word(interval: Interval, words: Sequence[Interval]) -> bool:
    """Say whether a word holds the interval's middle, and most of the interval."""
    middle = (interval.start + interval.end) // 2
    index = bisect_right(words, middle, key=lambda word: word.end)
    if index == len(words):
        return False
    shared = min(words[index].end, interval.end) - max(words[index].start, interval.start)
    return shared > max(SLACK, (interval.end - interval.start) / 2)
