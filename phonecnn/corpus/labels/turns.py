"""Labels that come utterance by utterance, joined into a track for each speaker of a recording."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from phonecnn.corpus.files import File
from phonecnn.corpus.labels.reader import Entry, settled
from phonecnn.corpus.labels.tiers import Span, Track
from phonecnn.errors import UserError
from phonecnn.phonetics.marks import is_silence


class Turn(NamedTuple):
    """An utterance's labels, timed from the start of the recording that `file` is about."""

    file: File
    labels: Track | UserError


def joined_entries(turns: Iterable[Turn]) -> Iterator[Entry]:
    """Give an entry for each recording. The files of one folder may share its utterances."""
    recordings = defaultdict(list)
    for turn in turns:
        whole = isinstance(turn.labels, Track) and not turn.labels.partial
        source = turn.file.path if whole else turn.file.path.parent
        recordings[source, turn.file.recording].append(turn)
    for found in recordings.values():
        faults = [labels for _, labels in found if isinstance(labels, UserError)]
        tracks = [labels for _, labels in found if isinstance(labels, Track)]
        yield settled(found[0].file, faults[0] if faults else _by_speaker(tracks))


def _by_speaker(turns: list[Track]) -> list[Track]:
    speakers = defaultdict(list)
    for turn in turns:
        speakers[turn.name, turn.tier, turn.channel].append(turn)
    return [_join(own) if len(own) > 1 else own[0] for own in speakers.values()]


def _join(turns: list[Track]) -> Track:
    """Join a speaker's utterances. They are cut with a margin, so their pauses may overlap."""
    spans = sorted({span for turn in turns for span in turn.phones})
    phones: list[Span] = []
    for span in spans:
        if phones and span.start < phones[-1].end:
            if is_silence(span.label):
                if span.end <= phones[-1].end:
                    continue
                span = span._replace(start=phones[-1].end)
            elif is_silence(phones[-1].label):
                pause = phones.pop()
                phones += [pause._replace(end=span.start)] if pause.start < span.start else []
        phones.append(span)
    words = sorted({span for turn in turns for span in turn.words})
    return turns[0]._replace(phones=phones, words=words)
