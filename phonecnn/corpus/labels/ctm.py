"""CTM files: `utterance channel start duration label`, for many recordings at once."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from phonecnn.corpus.files import File, path_parts
from phonecnn.corpus.labels.commands import ALTERED, Source
from phonecnn.corpus.labels.kaldi import KaldiLists, Segment
from phonecnn.corpus.labels.reader import Entry, NoPhonesError, Search
from phonecnn.corpus.labels.tiers import Span, Track, bad_line, number, numbered_lines
from phonecnn.corpus.labels.turns import Turn, joined_entries
from phonecnn.errors import UserError, require
from phonecnn.store.user_text import read_user_text

_WORD_POSITION = re.compile(r"(?<=.)_[BEIS]$")
# A chain model's frame lasts 30 ms, and the last may reach past its segment.
_OVERRUN = 0.05


def ctm_entries(files: list[File], search: Search) -> Iterator[Entry]:
    lists = KaldiLists(search.files)
    sources: dict[tuple[Path, str], Path] = {}
    found = search.parsed(files, lambda file: _turns(file, search, lists, sources))
    return joined_entries(turn for _, turns in found for turn in turns)


def read_ctm(path: Path) -> tuple[dict[str, list[Track]], dict[str, UserError]]:
    """Give each utterance's tracks, one per channel, and the first bad line of any that has one."""
    spans: dict[str, dict[str, list[Span]]] = defaultdict(lambda: defaultdict(list))
    faults: dict[str, UserError] = {}
    for index, line in numbered_lines(read_user_text(path)):
        words = line.split()
        if words[0].startswith((";;", "#")):
            continue
        start, duration = map(number, words[2:4]) if len(words) > 4 else (None, None)
        if start is None or duration is None:
            fault = bad_line(path, index, line, "recording channel start duration label")
            faults.setdefault(words[0], fault)
        else:
            label = _WORD_POSITION.sub("", words[4])
            spans[words[0]][words[1]].append(Span(start, start + duration, label))
    for name, fault in faults.items():
        if name not in spans:
            raise fault
    names = {name for channels in spans.values() for name in channels}
    if len(names) == 1:
        # Aligners write the same channel on every line, whatever they listened to.
        (only,) = names
        return {key: [Track(channels[only], [])] for key, channels in spans.items()}, faults
    indices = {name: _channel(path, name, first=0 if "0" in names else 1) for name in names}
    return {
        key: [Track(phones, [], "", name, indices[name]) for name, phones in sorted(found.items())]
        for key, found in spans.items()
    }, faults


def _channel(path: Path, name: str, first: int) -> int:
    require(
        re.fullmatch(r"[0-9]{1,3}|[A-Za-z]", name),
        f"{path} names the channel {name!r}. Write channels as 1, 2 or as A, B.",
    )
    return int(name) - first if name.isdecimal() else ord(name.upper()) - ord("A")


def _turns(
    file: File, search: Search, lists: KaldiLists, sources: dict[tuple[Path, str], Path]
) -> list[Turn]:
    """Give a file's utterances. `sources` remembers which file of a folder labels each segment."""
    path = file.path
    utterances, faults = read_ctm(path)
    tracks = [track for found in utterances.values() for track in found]
    _name_numbers(path, tracks, lists, search.any_labels)
    if not search.are_phones(file, (span for track in tracks for span in track.phones), "CTM"):
        return []
    turns, filled = [], []
    for name, found in utterances.items():
        source, segment = _place(name, path, lists, search)
        if source is None:
            search.unusable.append((ALTERED, name))
            continue
        if segment:
            other = sources.setdefault((path.parent, name), path)
            if other != path:
                both = f"{other} and {path} both label {name}. Choose one with data.labels."
                faults[name] = UserError(both)
            if segment.end > segment.start:
                last = max(span.end for track in found for span in track.phones)
                filled.append(last / (segment.end - segment.start))
        for track in found:
            try:
                labels = faults.get(name) or _placed(track, name, source, segment, path, lists)
            except UserError as error:
                labels = error
            turns.append(Turn(file.about(source.path), labels))
    if filled and median(filled) < 0.55:
        raise UserError(
            f"The labels in {path} fill only the first {median(filled):.0%} of their segments, so "
            "their unit of time is wrong. For a chain model, run ali-to-phones with "
            "--frame-shift=0.03."
        )
    return turns


def _name_numbers(path: Path, tracks: list[Track], lists: KaldiLists, any_labels: bool) -> None:
    """Replace the numbers that ali-to-phones writes with the names in phones.txt."""
    numbers = {span.label for track in tracks for span in track.phones}
    if not all(map(str.isdecimal, numbers)) or (any_labels and not lists.symbols.paths):
        return
    names = {}
    for label in sorted(numbers):
        if (name := lists.symbols.get(label, path)) is None:
            raise NoPhonesError(
                f"{path} has numbers for labels, and no phones.txt names the number {label}. Copy "
                "the model's phones.txt beside it or, if the numbers are the classes, add "
                "data.phone_set=other."
            )
        names[label] = _WORD_POSITION.sub("", name)
    for track in tracks:
        track.phones[:] = [Span(start, end, names[label]) for start, end, label in track.phones]


def _place(
    name: str, path: Path, lists: KaldiLists, search: Search
) -> tuple[Source | None, Segment | None]:
    """Find an utterance's audio, and its segment if it is only a part of that."""
    segment = lists.segments.get(name, path)
    recording = segment.recording if segment else name
    listed = lists.sources.get(recording, path) if recording in lists.sources else Source(recording)
    if listed and (count := search.namesakes(listed.path)):
        # A name that is unique needs none of the folders, which may have changed.
        stem = path_parts(listed.path)[-1]
        return listed._replace(path=stem) if count == 1 and stem == name else listed, segment
    # The audio may have been converted, or cut into utterances, since the lists were made.
    if recording != name and search.namesakes(recording) and listed:
        return Source(recording), segment
    return (Source(name), None) if search.namesakes(name) else (listed, segment)


def _placed(
    track: Track, name: str, source: Source, segment: Segment | None, path: Path, lists: KaldiLists
) -> Track:
    """Give a track its time in the recording, its channel, and a speaker that only lists know."""
    if source.channel is not None:
        track = track._replace(channel=source.channel, tier=segment.recording if segment else name)
    speaker = ""
    if segment:
        require(
            segment.recording != name or not segment.start,
            f"{name} is both a recording and a segment of it, so it is unclear where the times "
            f"in {path} count from. Give the segment another name.",
        )
        phones = [Span(a + segment.start, b + segment.start, label) for a, b, label in track.phones]
        require(
            segment.end < 0 or max(span.end for span in phones) <= segment.end + _OVERRUN,
            f"{path} has labels for {name} past the end of its segment. Times in a CTM of "
            "utterances count from the start of each.",
        )
        track = track._replace(phones=phones, partial=True)
    elif name in lists.speakers_in:
        speakers = lists.speakers_in[name]
        require(
            len(speakers) < 2,
            f"{path} labels the whole recording {name}, in which several people speak. Use a CTM "
            "with the utterances of the segments file, as ali-to-phones writes it.",
        )
        speaker = min(speakers, default="")
        track = track._replace(partial=True)
    if segment or path_parts(source.path)[-1] != path_parts(name)[-1]:
        speaker = lists.speakers.get(name, path) or speaker
    # Kaldi's recipes give each utterance as its own speaker when the speakers are not known.
    return track if speaker in ("", name) else track._replace(name=speaker, speaker=speaker)
