"""From the spans in a label file to intervals that lie in order inside their audio."""

from bisect import bisect_right
from collections.abc import Sequence

from phonecnn.corpus.account import Account
from phonecnn.corpus.audio import to_samples
from phonecnn.corpus.labels.tiers import Span
from phonecnn.corpus.recordings import Recording
from phonecnn.corpus.records import SAMPLE_RATE, Interval
from phonecnn.errors import UserError
from phonecnn.phonetics.marks import is_silence, is_word

# Aligners round to frames of 10 ms, at either end of an interval.
SLACK = to_samples(0.02)


def fit_phones(spans: list[Span], recording: Recording, account: Account) -> list[Interval]:
    """Round to samples, and clip what rounding explains. A greater misfit is an error."""
    path, length = recording.labels.path, recording.info.num_samples
    intervals, reached = [], 0
    for span in sorted(spans, key=lambda span: span[:2]):
        start, end = to_samples(span.start), to_samples(span.end)
        if end > length + SLACK:
            raise UserError(
                f"{path} has labels up to {max(s.end for s in spans):.3f} s, but "
                f"{recording.audio.path} lasts {length / SAMPLE_RATE:.3f} s. Check that the two "
                "belong together, and that the sample rate and the unit of time are right."
            )
        if end < start or start < reached - SLACK:
            fault = "overlaps the one before it" if start >= 0 else "starts before the audio"
            raise UserError(
                f"{path}: {span.label!r} from {span.start:.3f} to {span.end:.3f} s in "
                f"{recording.audio.stem} {'ends before it starts' if end < start else fault}. "
                "Correct its times."
            )
        start, end = max(start, reached), min(end, length)
        if start < end:
            intervals.append(Interval(start, end, span.label))
            reached = end
        else:
            account.leave_out("no duration", "segments", recording.audio.name)
    return intervals


def fit_words(spans: list[Span], length: int) -> list[Interval]:
    """Keep the words that are not pauses. A sound that two words share goes to the first."""
    words, reached = [], 0
    for span in sorted(spans, key=lambda span: span[:2]):
        start, end = max(to_samples(span.start), reached), min(to_samples(span.end), length)
        if start < end and is_word(span.label):
            words.append(Interval(start, end, span.label))
            reached = end
    return words


def without_overlaps(
    tracks: Sequence[list[Interval]], channels: Sequence[int | None], name: str, account: Account
) -> list[list[Interval]]:
    """Drop what is heard while someone else speaks on the same channel.

    A pause that several tracks share stays in the first only, as it could else be in two splits.
    """
    if len(tracks) == 1:
        return list(tracks)
    speech = [
        [interval for interval in track if not is_silence(interval.label)] for track in tracks
    ]
    kept: list[list[Interval]] = []
    for own, track in enumerate(tracks):
        others = [
            other
            for other, channel in enumerate(channels)
            if other != own and (channel == channels[own] or None in (channel, channels[own]))
        ]
        clear = []
        for interval in track:
            silent = is_silence(interval.label)
            if any(_touches(interval, speech[other]) for other in others):
                reason = "pauses in which another speaks" if silent else "overlapping speech"
                account.leave_out(reason, "segments", name)
            elif silent and any(_touches(interval, kept[other]) for other in others if other < own):
                account.leave_out("pauses that another tier has too", "segments", name)
            else:
                clear.append(interval)
        kept.append(clear)
    return kept


def _touches(interval: Interval, others: list[Interval]) -> bool:
    index = bisect_right(others, interval.start, key=lambda other: other.end)
    return index < len(others) and others[index].start < interval.end
