"""Audacity's exported label track: `start end label`, in seconds and with tabs between."""

import re
from collections.abc import Iterator

from phonecnn.corpus.files import File
from phonecnn.corpus.labels.reader import Entry, Search, settled
from phonecnn.corpus.labels.tiers import Span, Track, bad_line, number, numbered_lines
from phonecnn.store.spreadsheet import unquoted
from phonecnn.store.user_text import read_user_text

# Audacity always writes decimals, which tells its files from TIMIT's .txt and other transcripts.
_TIMES = re.compile(r'^[ \t"]*-?\d[\d.,e+-]*[ \t";,]+\d+[.,]\d', re.MULTILINE | re.IGNORECASE)
_TABLE_HEADER = re.compile(r"^\D*(start|begin|[tx]min|onset)\D*$", re.MULTILINE | re.IGNORECASE)


def audacity_entries(files: list[File], search: Search) -> Iterator[Entry]:
    found = dict(search.parsed(files, _read))
    # A folder of word labels may lie beside one of phones, or `x_words.txt` beside `x_phones.txt`.
    words = {file for file in found if re.search(r"(?:^|[/._-])words?(?:/|$)", file.name.lower())}
    if words != found.keys():
        found = {file: spans for file, spans in found.items() if file not in words}
    spans = (span for each in found.values() for span in each)
    if found and search.are_phones(next(iter(found)), spans, "label track"):
        for file, phones in found.items():
            yield settled(file, [Track(phones, [], partial=True)])


def _read(file: File) -> list[Span]:
    text = read_user_text(file.path)
    first = _TIMES.search(text, 0, 500)
    if not first or _TABLE_HEADER.search(text, 0, first.start()):
        return []
    spans = []
    for index, line in numbered_lines(text):
        fields = [unquoted(field.strip()) for field in (*line.split(maxsplit=2), "", "")]
        # A line that starts with a backslash gives the frequencies of the label above it.
        if fields[0] == "\\":
            continue
        start, end = map(number, fields[:2])
        if start is None or end is None:
            raise bad_line(file.path, index, line, "start end label")
        spans.append(Span(start, end, fields[2]))
    return spans
