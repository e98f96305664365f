"""Who speaks on each track: the user's table and pattern first, then what the corpus says."""

from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from phonecnn.corpus.account import Account, some
from phonecnn.corpus.files import File, stem_of
from phonecnn.corpus.labels.tiers import bad_line
from phonecnn.corpus.recordings import Recording
from phonecnn.corpus.speaker_names import speakers_by_path, speakers_by_pattern
from phonecnn.corpus.speaker_table import Entry, SpeakerTable, loose_name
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
    _check_table(table, all(map(all, entries)), account)
    names: dict[tuple[int, int], str] = {}
    by_tier, by_path = [], []
    for i, recording in enumerate(recordings):
        alone = len(recording.tracks) == 1
        for j, (track, entry) in enumerate(zip(recording.tracks, entries[i], strict=True)):
            if entry and (alone or entry.tier or entry.exclude):
                names[i, j] = entry.speaker
            elif track.name and not entry and not (alone and pattern):
                names[i, j] = track.name
                by_tier.append(track.name)
            elif alone:
                by_path.append(i)
            else:
                raise UserError(
                    f"{recording.labels.path} has several speakers in {recording.audio.stem}. Say "
                    f"who is who in a data.speakers table, with {track.tier!r} in its tier column."
                )
    sources = ["the data.speakers table"] if any(map(any, entries)) else []
    if by_tier:
        sources.append("the tiers' names")
    # Fewer recordings may be left after aligning, and their paths might be read in another way.
    if by_path and pattern is None and all(recordings[i].aligned_as for i in by_path):
        names |= {(i, 0): str(recordings[i].aligned_as) for i in by_path}
        sources.append("the aligner's record")
    elif by_path:
        found, source = _by_file([recordings[i].audio for i in by_path], root, pattern, utt2spk)
        names |= {(i, 0): name for i, name in zip(by_path, found, strict=True)}
        sources.append(source)

    # A spreadsheet saves the speaker 007 as 7.
    listed = {(i, j) for i, row in enumerate(entries) for j, entry in enumerate(row) if entry}
    padded = {loose_name(name): name for key, name in names.items() if key not in listed}
    names |= {key: padded.get(loose_name(names[key]), names[key]) for key in listed}
    # File systems disagree on case, and taking Ann and ann for two people would leak her voice.
    spelling = {name.casefold(): name for name in sorted(set(names.values()), reverse=True)}
    described = {loose_name(e.speaker): e for e in table.entries if not e.file and not e.tier}
    assigned = []
    for i, recording in enumerate(recordings):
        speakers, tracks = [], []
        for j, track in enumerate(recording.tracks):
            name = spelling[names[i, j].casefold()]
            rows = [row for row in (entries[i][j], described.get(loose_name(name))) if row]
            channel = next((row.channel for row in rows if row.channel is not None), track.channel)
            speakers.append(None if any(row.exclude for row in rows) else name)
            tracks.append(track._replace(channel=channel))
        assigned.append(replace(recording, speakers=tuple(speakers), tracks=tuple(tracks)))

    everyone = {name for recording in assigned for name in recording.speakers if name}
    account.notes.append(
        f"Speakers were recognised from {' and '.join(sources)}: {some(everyone)}."
    )
    if recurring := [name for name, count in Counter(by_tier).items() if count > 1]:
        account.notes.append(
            f"Tier names recur in several files ({some(recurring)}), and each is taken for one "
            "person. If they are not, say who is who in a data.speakers table."
        )
    _check_described(table, described, set(map(loose_name, spelling.values())), account)
    return assigned


def speaker_columns(table: SpeakerTable, speakers: set[str]) -> dict[str, dict[str, str]]:
    """Give the table's further columns by speaker. Where a speaker's rows differ, it is empty."""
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
        speaker: {name: min(cells) if len(cells) == 1 else "" for name, cells in columns.items()}
        for speaker, columns in values.items()
    }


def _by_file(
    files: list[File], root: Path, pattern: str | None, utt2spk: list[File]
) -> tuple[list[str], str]:
    if pattern is not None:
        return speakers_by_pattern(files, pattern), "data.speaker_pattern"
    known = _read_utt2spk(utt2spk)
    # Kaldi's recipes give each utterance as its own speaker when the speakers are not known.
    if all(utterance == speaker.casefold() for utterance, speaker in known.items()):
        return speakers_by_path(files, root)
    missing = [file.relative for file in files if file.stem.casefold() not in known]
    require(
        not missing,
        f"{utt2spk[0].path} does not list {some(missing)}. Add them, or give data.speaker_pattern.",
    )
    return [known[file.stem.casefold()] for file in files], "utt2spk"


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


def _check_table(table: SpeakerTable, complete: bool, account: Account) -> None:
    """A row that fits nothing is a typing error, unless every track has a row without it."""
    for entry in table.unmatched():
        name = " ".join(filter(None, (entry.file, entry.tier)))
        require(
            complete,
            f"{table.path}, line {entry.line}: the corpus has no labelled file and tier that fit "
            f"{name!r}. Correct the row, or remove it.",
        )
        account.leave_out("data.speakers rows that fit no recording", "rows", name)


def _check_described(
    table: SpeakerTable, described: dict[str, Entry], speakers: set[str], account: Account
) -> None:
    for name, entry in described.items():
        if name not in speakers:
            require(
                not entry.exclude and described.keys() & speakers,
                f"{table.path}, line {entry.line}: {entry.speaker!r} is not a speaker of this "
                f"corpus ({some(speakers)}). Correct the name or, to say where they speak, fill "
                "in a column called file or tier.",
            )
            account.leave_out("data.speakers rows that fit no speaker", "rows", entry.speaker)
