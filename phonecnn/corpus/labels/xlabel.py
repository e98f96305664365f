"""The xlabel files of Festival and of Buckeye: a header, `#`, then `end_seconds colour label`."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from phonecnn.corpus.files import File, beside
from phonecnn.corpus.labels.reader import Entry, Request, Search
from phonecnn.corpus.labels.tiers import Span, Track, bad_line, number, numbered_lines
from phonecnn.errors import UserError
from phonecnn.store.user_text import read_user_text

HEADER_END = re.compile(r"^[ \t]*#[ \t]*$", re.MULTILINE)
_BUCKEYE_NAME = re.compile(r"(s\d\d)\d\d[ab]", re.IGNORECASE)


def read_festival(path: Path) -> list[Span]:
    return [span._replace(label=span.label.split()[0]) for span in _read(path, labelled=True)]


def festival_tracks(path: Path, request: Request) -> list[Track]:
    return [Track(read_festival(path), [])]


def buckeye_entries(files: list[File], search: Search) -> Iterator[Entry]:
    words = {beside(file): file.path for file in search.files if file.kind == "words"}
    for file, _ in search.parsed(files, lambda file: HEADER_END.search(read_user_text(file.path))):
        yield Entry(file, partial(_buckeye_tracks, file, words.get(beside(file))))


def _buckeye_tracks(file: File, word_file: Path | None, request: Request) -> list[Track]:
    words = _first_fields(word_file) if word_file else []
    spoken = [word for word in words if word.label[0] not in "<{"]
    named = _BUCKEYE_NAME.fullmatch(file.stem)
    speaker = named[1].lower() if named else ""
    return [Track(_first_fields(file.path), spoken, speaker, speaker=speaker)]


def _first_fields(path: Path) -> list[Span]:
    """Drop what follows a semicolon. Buckeye also has lines with no label, and times below 0."""
    spans = [
        Span(max(start, 0.0), end, text.partition(";")[0].strip())
        for start, end, text in _read(path, labelled=False)
    ]
    return [span for span in spans if span.label and span.end > 0]


def _read(path: Path, labelled: bool) -> list[Span]:
    text = read_user_text(path)
    if not (header := HEADER_END.search(text)):
        raise UserError(f"{path} lacks the line `#` that ends the header of an xlabel file.")
    spans: list[Span] = []
    for index, line in numbered_lines(text[header.end() :], text.count("\n", 0, header.end()) + 1):
        time, colour, label = (*line.split(maxsplit=2), "", "")[:3]
        end = number(time)
        if end is None or number(colour) is None or (labelled and not label):
            raise bad_line(path, index, line, "end_seconds 125 label")
        spans.append(Span(spans[-1].end if spans else 0.0, end, label))
    return spans
