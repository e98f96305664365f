"""Audacity's exported label track: `start end label`, in seconds and with tabs between."""

import re
from collections.abc import Iterator

from phonecnn.corpus.files import File
from phonecnn.corpus.labels.reader import Entry, NoPhonesError, Search, settled
from phonecnn.corpus.labels.tiers import Span, Track, bad_line, number, numbered_lines
from phonecnn.store.user_text import read_user_text

# Audacity always writes decimals, which tells its files from TIMIT's .txt and other transcripts.
_LABEL_LINE = re.compile(r"^[ \t]*-?\d+(?:[.,]\d+)?[ \t]+\d+[.,]\d+(?:\s|$)", re.MULTILINE)


def audacity_entries(files: list[File], search: Search) -> Iterator[Entry]:
    found = dict(search.parsed(files, _read))
    # A folder of word labels may lie beside one of phones, or `x_words.txt` beside `x_phones.txt`.
    words = {file for file in found if re.search(r"(?:^|[/._-])words?(?:/|$)", file.name.lower())}
    if words != found.keys():
        found = {file: spans for file, spans in found.items() if file not in words}
    if not (first := next(iter(found), None)):
        return
    try:
        spans = (span for each in found.values() for span in each)
        search.require_phones(first.path, spans, "label track")
    except NoPhonesError as error:
        search.faults[first] = error
        return
    for file, phones in found.items():
        yield settled(file, [Track(phones, [], partial=True)])


def _read(file: File) -> list[Span]:
    text = read_user_text(file.path)
    if not _LABEL_LINE.search(text, 0, 500):
        return []
    spans = []
    for index, line in numbered_lines(text):
        first, second, label = (*line.split(maxsplit=2), "", "")[:3]
        # A line that starts with a backslash gives the frequencies of the label above it.
        if first == "\\":
            continue
        start, end = number(first), number(second)
        if start is None or end is None:
            # A table with a header is read as one.
            if not spans:
                return []
            raise bad_line(file.path, index, line, "start end label")
        spans.append(Span(start, end, label.strip()))
    return spans
