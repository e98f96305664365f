"""Lhotse's manifests: supervisions with alignments, beside their recordings or inside cuts."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from phonecnn.corpus.files import File
from phonecnn.corpus.labels.commands import ALTERED, Source, source_of
from phonecnn.corpus.labels.json_files import as_label, as_number, expecting
from phonecnn.corpus.labels.reader import Entry, NoPhonesError, Search
from phonecnn.corpus.labels.tier_choice import PHONES, WORDS
from phonecnn.corpus.labels.tiers import Span, Track, numbered_lines
from phonecnn.corpus.labels.turns import Turn, joined_entries
from phonecnn.errors import UserError
from phonecnn.store.user_text import read_user_text

_FORM = "a Lhotse manifest"
_SLACK = 0.05


class _Supervision(NamedTuple):
    """One utterance's labels. `recording` is the record that its cut carries, if there is one."""

    id: str
    recording_id: str
    recording: Any
    channel: Any
    labels: Track | UserError


def lhotse_entries(files: list[File], search: Search) -> Iterator[Entry]:
    recordings: dict[str, Any] = {}
    manifests = dict(search.parsed(files, lambda file: _read(file, recordings, search)))
    channels = {str(each.channel) for supervisions in manifests.values() for each in supervisions}

    def turns(file: File) -> list[Turn]:
        found = []
        for each in manifests[file]:
            source: Source | None
            with expecting(file.path, _FORM):
                if recording := each.recording or recordings.get(each.recording_id):
                    source = _source(recording, each.channel)
                else:
                    # The same channel on every line says nothing.
                    chosen = len(channels) > 1 and isinstance(each.channel, int)
                    source = Source(each.recording_id, each.channel if chosen else None)
            if source is None:
                search.unusable.append((ALTERED, each.id))
                continue
            labels = each.labels
            if isinstance(labels, Track) and source.channel is not None:
                labels = labels._replace(channel=source.channel, tier=str(source.channel))
            found.append(Turn(file.about(source.path), labels))
        return found

    return joined_entries(t for _, found in search.parsed(manifests, turns) for t in found)


def _read(file: File, recordings: dict[str, Any], search: Search) -> list[_Supervision]:
    """Give a manifest's supervisions that have phones, and add its recordings to `recordings`."""
    text = read_user_text(file.path)
    if '"duration"' not in text or not ('"recording_id"' in text or '"sources"' in text):
        return []
    supervisions: list[_Supervision] = []
    without_phones = 0
    with expecting(file.path, _FORM):
        if text.lstrip().startswith("["):
            records = iter(json.loads(text))
        else:
            records = (json.loads(line) for _, line in numbered_lines(text))
        for record in records:
            if "sources" in record:
                recordings[str(record["id"])] = record
            elif "tracks" in record:
                search.unusable.append((ALTERED, str(record["id"])))
            else:
                cut = record if "supervisions" in record else {"supervisions": [record]}
                found = [_supervision(file, each, cut) for each in cut["supervisions"]]
                supervisions += filter(None, found)
                without_phones += found.count(None)
    if without_phones and not supervisions:
        raise NoPhonesError(
            f"{file.path} is a Lhotse manifest, but no supervision has an alignment called "
            "'phone'. Add them, for instance with with_alignment_from_ctm(..., type='phone')."
        )
    return supervisions


def _supervision(file: File, record: Any, cut: Any) -> _Supervision | None:
    alignments = record.get("alignment") or {}
    phones, words = _spans(alignments, PHONES), _spans(alignments, WORDS)
    if not phones:
        return None
    speaker = as_label(record.get("speaker"))
    labels: Track | UserError = Track(phones, words, speaker, speaker=speaker, partial=True)
    # In a cut, a supervision counts from the cut's start, and its alignment from the recording's.
    start = as_number(cut.get("start", 0)) + as_number(record["start"])
    end = start + as_number(record["duration"])
    if any(span.start < start - _SLACK or span.end > end + _SLACK for span in phones):
        labels = UserError(
            f"{file.path}: the phones of {record['id']} lie outside its span of {start:.2f} to "
            f"{end:.2f} s. An alignment's times must count from the start of the recording."
        )
    name, channel = str(record["recording_id"]), record.get("channel", 0)
    return _Supervision(str(record["id"]), name, cut.get("recording"), channel, labels)


def _spans(alignments: Any, names: tuple[str, ...]) -> list[Span]:
    spans = []
    for item in next((alignments[name] for name in names if name in alignments), []):
        if isinstance(item, dict):
            item = [item["symbol"], item["start"], item["duration"]]
        start = as_number(item[1])
        spans.append(Span(start, start + as_number(item[2]), as_label(item[0])))
    return spans


def _source(recording: Any, channel: Any) -> Source | None:
    """Find the file that holds a channel. Of the transforms, only resampling leaves it as it is."""
    if any(each["name"] != "Resample" for each in recording.get("transforms") or ()):
        return None
    wanted = channel if isinstance(channel, list) else [channel]
    holders = [source for source in recording["sources"] if wanted[0] in source["channels"]]
    kind, where, channels = (holders[0][key] for key in ("type", "source", "channels"))
    if kind == "command":
        return source_of(where)
    path = str(where if kind in ("file", "url") else recording["id"])
    return Source(path, channels.index(wanted[0]) if len(wanted) == 1 < len(channels) else None)
