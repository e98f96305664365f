"""Tables with an interval in each row, for one recording or for many."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from phonecnn.corpus.exclusions import read_exclusions
from phonecnn.corpus.files import File, path_parts
from phonecnn.corpus.labels.reader import Entry, NoPhonesError, Request, Search
from phonecnn.corpus.labels.tier_choice import PHONES
from phonecnn.corpus.labels.tiers import Span, Tier, Track, number, with_gaps
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.corpus.table_cells import HEADINGS, channel_index, folded_name
from phonecnn.errors import UserError, require
from phonecnn.store.spreadsheet import MissingColumnError, Row, read_table
from phonecnn.store.user_text import read_user_text

_HEADINGS = HEADINGS | {
    "start": "begin tmin xmin onset starts starttime starttimes begintime begintimes",
    "end": "stop tmax xmax offset ends endtime endtimes",
    "phone": "phones phoneme phonemes ph",
    "word": "words wd",
    "word_id": "wdid",
    "label": "text",
    "type": "",
}
_ALIASES = {alias: name for name, aliases in _HEADINGS.items() for alias in aliases.split()}
_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|REF!|VALUE!|N/A|ERROR!)|Err:\d+")


def table_entries(files: list[File], search: Search) -> Iterator[Entry]:
    tables = dict(search.parsed(files, _rows))
    # A column called label may hold words. Tables of one recording each are judged together.
    unclear = defaultdict(list)
    for file, rows in tables.items():
        if "phone" not in rows[0].cells and not _tier_column(rows):
            unclear[file if "file" in rows[0].cells else None].append(file)
    for group in unclear.values():
        cells = [row.cells for file in group for row in tables[file]]
        spans = (Span(number(r["start"]) or 0, number(r["end"]) or 0, r["label"]) for r in cells)
        if not search.are_phones(group[0], spans, "table"):
            for file in group:
                del tables[file]
    for file, found in tables.items():
        yield from _entries(file, found)


def _entries(file: File, rows: list[Row]) -> Iterator[Entry]:
    if "file" not in rows[0].cells:
        yield Entry(file, partial(_tracks, file.path, rows))
        return
    parts = {name: path_parts(name) for name in {row.cells["file"] for row in rows}}
    recordings = defaultdict(list)
    for row in rows:
        recordings[parts[row.cells["file"]]].append(row)
    for own in recordings.values():
        yield Entry(file.about(own[0].cells["file"]), partial(_tracks, file.path, own))


def _rows(file: File) -> list[Row]:
    path = file.path
    if file.kind == "txt" and not _has_tabs(path):
        return []
    try:
        rows = read_table(path, "start", _HEADINGS, _ALIASES)
    except MissingColumnError:
        return []
    columns = rows[0].cells.keys() if rows else set()
    if rows and not ("end" in columns and columns & {"phone", "label"}):
        raise NoPhonesError(
            f"{path} has the columns {', '.join(columns)}. A table of phones needs start, end and "
            "phone."
        )
    for row in rows if "file" in columns else ():
        require(row.cells["file"], f"{path}, line {row.line}, names no file. Fill the cell in.")
    if others := [column for column in columns if column not in _HEADINGS]:
        remarks = [Row(line, {name: cells[name] for name in others}) for line, cells in rows]
        # A mark on one row may mean that sound, its recording or its speaker.
        if excluded := read_exclusions(path, remarks).lines:
            raise UserError(
                f"{path}, line {min(excluded)}, is marked as excluded. Delete the rows that are "
                "not to be used or, to leave out a speaker or a recording, move the column to a "
                "data.speakers table."
            )
    return rows


def _has_tabs(path: Path) -> bool:
    """Say whether a .txt file may be a table. Most are transcripts and notes, in any state."""
    try:
        return "\t" in read_user_text(path)
    except UserError:
        return False


def _tier_column(rows: list[Row]) -> str:
    """Name the column that tells phones from other rows: Praat's `tier`, or MFA's `type`."""
    if "phone" in rows[0].cells:
        return ""
    if any(row.cells.get("type", "").casefold() in PHONES for row in rows):
        return "type"
    return "tier" if "tier" in rows[0].cells else ""


def _tracks(path: Path, rows: list[Row], request: Request) -> list[Track]:
    columns, tier_column = rows[0].cells.keys(), _tier_column(rows)
    from_mfa = tier_column == "type" and "file" not in columns
    groups = defaultdict(list)
    spelling: dict[str, str] = {}
    for row in rows:
        speaker = row.cells.get("speaker", "")
        speaker = spelling.setdefault(folded_name(speaker), speaker)
        groups[speaker, row.cells.get(tier_column, "")].append(row)
    speakers = {speaker for speaker, _ in groups}
    if len(speakers) > 1 and "" in speakers:
        line = next(row.line for row in rows if not row.cells["speaker"])
        raise UserError(f"{path}, line {line}, names no speaker. Fill the cell in.")
    # The aligner takes a folder for a speaker, which says no more than the path does.
    guessed = from_mfa and speakers == {path.parent.name}

    tiers = []
    for (speaker, name), own in groups.items():
        stated = "" if guessed else speaker
        spans = [_span(path, row, "phone" if "phone" in columns else "label") for row in own]
        if from_mfa:
            spans = with_gaps(spans, request.info.num_samples / SAMPLE_RATE)
        tiers.append(Tier(name or "phones", spans, speaker=stated))
        if not name and "word" in columns:
            tiers.append(Tier("words", _words(own, spans), speaker=stated))
    channels = _channels(path, groups)
    return [
        track._replace(partial=not from_mfa, channel=channels.get(track.speaker))
        for track in request.choose(path, tiers)
    ]


def _channels(path: Path, groups: dict[tuple[str, str], list[Row]]) -> dict[str, int | None]:
    """Give each speaker's one channel in a recording."""
    channels: dict[str, int | None] = {}
    for (speaker, _), rows in groups.items():
        for row in rows if "channel" in rows[0].cells else ():
            where = f"{path}, line {row.line}"
            channel = channel_index(row.cells["channel"], where)
            require(
                channels.setdefault(speaker, channel) == channel,
                f"{where}, has another channel than the rows before it. Give each speaker of a "
                "recording one channel, and name them in a column called speaker.",
            )
    return channels


def _span(path: Path, row: Row, column: str) -> Span:
    cells = row.cells
    start, end = number(cells["start"]), number(cells["end"])
    if start is None or end is None:
        raise UserError(
            f"{path}, line {row.line}, has the times {cells['start']!r} and {cells['end']!r}. "
            "Write them in seconds, such as 1.25."
        )
    if _SPREADSHEET_ERROR.fullmatch(cells[column]):
        raise UserError(
            f"{path}, line {row.line}, has {cells[column]} for a label: the spreadsheet took it "
            "for a formula. Format the column as text, and enter the label again."
        )
    return Span(start, end, cells[column])


def _words(rows: list[Row], phones: list[Span]) -> list[Span]:
    """Join phones that touch and have the same word."""
    words: list[Span] = []
    previous = None
    for phone, row in sorted(zip(phones, rows, strict=True), key=lambda pair: pair[0]):
        word = row.cells["word"], row.cells.get("word_id")
        if word == previous and phone.start - words[-1].end < 0.005:
            words[-1] = words[-1]._replace(end=phone.end)
        else:
            words.append(phone._replace(label=word[0]))
        previous = word
    return words
