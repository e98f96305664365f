"""Who speaks on each track: the user's table and pattern first, then what the corpus says."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from phonecnn.corpus.account import Account, some
from phonecnn.corpus.files import File, stem_of
from phonecnn.corpus.labels.tiers import bad_line
from phonecnn.corpus.name_words import words_of
from phonecnn.corpus.namesakes import namesakes
from phonecnn.corpus.recordings import Recording, speech_in
from phonecnn.corpus.records import Columns
from phonecnn.corpus.speaker_doubts import Said, doubt
from phonecnn.corpus.speaker_names import speakers_by_path, speakers_by_pattern
from phonecnn.corpus.speaker_table import SpeakerRow, SpeakerTable, loose_name
from phonecnn.corpus.table_cells import folded_name
from phonecnn.errors import UserError, require
from phonecnn.store.user_text import read_user_text


def assign_speakers(
    recordings: list[Recording],
    root: Path,
    table: SpeakerTable,
    pattern: str | None,
    utt2spk: list[File],
    account: Account,
) -> list[Recording]:
    """Fill in each recording's `speakers`, and the channels that the table gives."""
    entries = [[table.find(r.audio, track) for track in r.tracks] for r in recordings]
    table.check_files(all(map(all, entries)), account)
    names: dict[tuple[int, int], str] = {}
    by_tier, by_path, stated = [], [], False
    for i, recording in enumerate(recordings):
        alone = len(recording.tracks) == 1
        for j, (track, entry) in enumerate(zip(recording.tracks, entries[i], strict=True)):
            if entry and (alone or entry.tier or entry.exclude):
                names[i, j] = entry.speaker
            elif track.name and not entry and not (alone and pattern):
                names[i, j] = _reader(track.name, recording.audio)
                stated |= bool(track.speaker)
                by_tier += [] if track.speaker else [track.name]
            elif alone:
                by_path.append(i)
            else:
                raise UserError(
                    f"{recording.labels.path} has several speakers in {recording.audio.stem}. Say "
                    f"who is who in a data.speakers table, with {track.tier!r} in its tier column."
                )
    _require_distinct(
        {name: recordings[i].audio for (i, j), name in names.items() if not entries[i][j]}
    )
    sources = ["the data.speakers table"] if any(map(any, entries)) else []
    if stated:
        sources.append("the label files")
    if by_tier:
        sources.append("the tiers' names")
    nobodys: set[File] = set()
    if by_path:
        rest = [recordings[i] for i in by_path]
        found, source = _by_file(rest, root, pattern, utt2spk)
        if pattern is None:
            named = {r.audio: names[i, 0] for i, r in enumerate(recordings) if _lists(entries[i])}
            nobodys = _unlisted([r.audio for r in rest], found, named, root)
        names |= {(i, 0): name for i, name in zip(by_path, found, strict=True)}
        sources += [source] if len(nobodys) < len(rest) else []

    # A spreadsheet saves the speaker 007 as 7.
    listed = {(i, j) for i, row in enumerate(entries) for j, entry in enumerate(row) if entry}
    padded = {loose_name(name): name for key, name in names.items() if key not in listed}
    names |= {key: padded.get(loose_name(names[key]), names[key]) for key in listed}
    # File systems disagree on case, and taking Ann and ann for two people would leak her voice.
    spelling = _spellings(names.values())
    assigned = []
    for i, recording in enumerate(recordings):
        if recording.audio in nobodys:
            account.leave_out("not in the data.speakers table", "files", recording.audio.relative)
            continue
        speakers, tracks = [], []
        for j, track in enumerate(recording.tracks):
            name = spelling[names[i, j]]
            rows = [row for row in (entries[i][j], table.about(name)) if row]
            channel = next((row.channel for row in rows if row.channel is not None), track.channel)
            speakers.append(None if any(row.exclude for row in rows) else name)
            tracks.append(track._replace(channel=channel))
        called = tuple(spelling[names[i, j]] for j in range(len(tracks)))
        assigned.append(
            replace(recording, speakers=tuple(speakers), tracks=tuple(tracks), withdrawn=called)
        )

    everyone = {name for recording in assigned for name in recording.speakers if name}
    assigned = [
        replace(r, withdrawn=tuple("" if name in everyone else name for name in r.withdrawn))
        for r in assigned
    ]
    account.notes.append(
        f"Speakers were recognised from {' and '.join(sources)}: {some(everyone)}."
    )
    if recurring := [name for name, count in Counter(by_tier).items() if count > 1]:
        account.notes.append(
            f"Tier names recur in several files ({some(recurring)}), and each is taken for one "
            "person. If they are not, say who is who in a data.speakers table."
        )
    table.check_speakers(set(spelling.values()), account)
    return assigned


def speaker_columns(table: SpeakerTable, speakers: set[str]) -> Columns:
    """Give the table's further columns by speaker. Where a speaker's rows differ, it is None."""
    known = {loose_name(speaker): speaker for speaker in speakers}
    values: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for entry in table.entries:
        speaker = (
            entry.speaker if entry.speaker in speakers else known.get(loose_name(entry.speaker))
        )
        for column, cell in entry.columns.items():
            if speaker:
                values[speaker][column] |= {cell} - {""}
    return {
        speaker: {k: None if len(x) > 1 else min(x, default="") for k, x in columns.items()}
        for speaker, columns in values.items()
    }


def _spellings(names: Iterable[str]) -> dict[str, str]:
    """Map each name to the plainest of the ways in which it is written."""
    ordered = sorted(set(names), key=lambda name: (len(name), name))
    chosen = {folded_name(name): name for name in reversed(ordered)}
    return {name: chosen[folded_name(name)] for name in ordered}


def _by_file(
    recordings: list[Recording], root: Path, pattern: str | None, utt2spk: list[File]
) -> tuple[list[str], str]:
    files = [recording.audio for recording in recordings]
    if pattern is not None:
        return speakers_by_pattern(files, pattern), "data.speaker_pattern"
    # Fewer recordings may be left after aligning, and their paths might be read in another way.
    if all(recording.aligned_as for recording in recordings):
        aligned = [str(recording.aligned_as) for recording in recordings]
        # The aligner had no labels to doubt the paths with.
        if aligned == _guess(files, root):
            speakers_by_path(files, root, _said(recordings), _copies(recordings))
        return aligned, "the aligner's record"
    known = _read_utt2spk(utt2spk)
    # Kaldi's recipes give each utterance as its own speaker when the speakers are not known.
    if all(utterance == speaker.casefold() for utterance, speaker in known.items()):
        return speakers_by_path(files, root, _said(recordings), _copies(recordings))
    missing = [file.relative for file in files if file.stem.casefold() not in known]
    require(
        not missing,
        f"{utt2spk[0].path} does not list {some(missing)}. Add them, or give data.speaker_pattern.",
    )
    speakers = [_reader(known[file.stem.casefold()], file) for file in files]
    _require_distinct(dict(zip(speakers, files, strict=True)))
    return speakers, "utt2spk"


def _require_distinct(stated: dict[str, File]) -> None:
    """Aligners and Kaldi's recipes copy a folder's name, so a stated speaker may be a session."""
    if two := namesakes(set(_spellings(stated).values()), stated=True):
        why = f"its labels or utt2spk call the speaker {two[1]!r}, who may be {two[0]!r} too"
        raise doubt(stated[two[1]], why)


def _guess(files: list[File], root: Path) -> list[str] | None:
    try:
        return speakers_by_path(files, root)[0]
    except UserError:
        return None


def _said(recordings: list[Recording]) -> Said | None:
    """Give each recording's words, or else its phones. One labelling for all tells nothing."""
    tracks = [recording.tracks[0] for recording in recordings]
    if all(track.phones == tracks[0].phones for track in tracks):
        return None
    words = [speech_in(track.words) for track in tracks]
    if all(words):
        return [tuple(span.label.casefold() for span in own) for own in words]
    return [tuple(f"/{span.label}/" for span in speech_in(track.phones)) for track in tracks]


def _copies(recordings: list[Recording]) -> set[File]:
    ordered = sorted(recordings, key=lambda recording: len(recording.audio.name))
    first: dict[str, File] = {}
    return {r.audio for r in ordered if first.setdefault(r.digest, r.audio) != r.audio}


def _reader(speaker: str, file: File) -> str:
    """Kaldi's recipe for LibriSpeech calls each chapter of a reader a speaker."""
    found = re.fullmatch(r"((\d+)-\d+)-\d{4}", file.stem)
    return found[2] if found and found[1] == speaker else speaker


def _lists(entries: list[SpeakerRow | None]) -> bool:
    return len(entries) == 1 and bool(entries[0] and entries[0].speaker)


def _unlisted(
    files: list[File], found: list[str], listed: dict[File, str], root: Path
) -> set[File]:
    """Give the files without a row whose folder, by the table, holds several people.

    If the table gives that folder's other files to one person under another name, refuse. A table
    that only moves files to another of the `found` speakers changes nothing.
    """
    known = set(map(loose_name, found))
    known |= {loose_name(name) for file, name in listed.items() if name in file.folders}
    others = defaultdict(set)
    for file, speaker in listed.items():
        if loose_name(speaker) not in known:
            for name in (root.name, *file.folders, *words_of(file.stem)[:-1]):
                others[name].add(speaker)
    for file, name in zip(files, found, strict=True):
        if len(others[name]) == 1:
            why = f"it has no row, and others of {name!r} are {some(others[name])}'s by the table"
            raise doubt(file, why)
    return {file for file, name in zip(files, found, strict=True) if others[name]}


def _read_utt2spk(files: list[File]) -> dict[str, str]:
    known: dict[str, str] = {}
    for file in files:
        for index, line in enumerate(read_user_text(file.path).split("\n"), 1):
            if not (words := line.split()):
                continue
            if len(words) != 2:
                raise bad_line(file.path, index, line, "utterance speaker")
            require(
                known.setdefault(stem_of(words[0]).casefold(), words[1]) == words[1],
                f"{file.path}, line {index}, gives {words[0]} a second speaker. Keep one.",
            )
    return known
