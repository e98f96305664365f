"""Label files with one interval on each line: TIMIT's, HTK's and Festival's."""

import re
from pathlib import Path

from phonecnn.corpus.labels.tiers import Span, bad_line, number
from phonecnn.errors import require
from phonecnn.store.user_text import read_user_text

_HEADER_END = re.compile(r"^[ \t]*#[ \t]*$", re.MULTILINE)
_STATE = re.compile(r"(.+)\[(\d+)\]")
_CONTEXT = re.compile(r"[^-]+-([^+]+)\+.+")
_HTK_UNIT = 1e-7


def lab_kind(path: Path) -> str | None:
    """Tell a .lab file's format: "htk", "festival", or None for a transcript without times."""
    text = read_user_text(path)
    lines = [line.split() for line in text.split("\n") if line.strip()]
    timed = [len(words) > 2 and None not in map(number, words[:2]) for words in lines[:20]]
    if _HEADER_END.search(text):
        return "festival"
    # A transcript such as "10 20 and 30" has one line, and an HTK interval is thousands of units.
    if not any(timed) or (len(lines) == 1 and (number(lines[0][1]) or 0) < 10_000):
        return None
    return "htk"


def read_timit(path: Path) -> list[Span]:
    """Read a .PHN or .WRD file. Times stay in samples."""
    spans = []
    for index, line in _lines(read_user_text(path)):
        words = line.split()
        if len(words) != 3 or not all(word.isdecimal() and len(word) < 15 for word in words[:2]):
            raise bad_line(path, index, line, "first_sample end_sample label")
        spans.append(Span(int(words[0]), int(words[1]), words[2]))
    return spans


def read_htk(path: Path) -> list[Span]:
    """Read `start end label` in units of 100 ns, or in seconds if they have fractions.

    A label in context (`a-b+c`, or HTS's full context) gives its centre phone. The states of a
    phone (`b[2]`, `b[3]`, or HVite's `s2 score b`) are joined.
    """
    rows = []
    for index, line in _lines(read_user_text(path)):
        words = line.split()
        if words == ["."]:
            continue
        start, end = map(number, words[:2]) if len(words) > 2 else (None, None)
        if start is None or end is None:
            raise bad_line(path, index, line, "start end label")
        rows.append((start, end, words[2:]))
    spans = _join_states(rows)
    unit = _HTK_UNIT
    if spans and max(span.end - span.start for span in spans) * _HTK_UNIT < 0.005:
        require(
            any(span.end % 1 for span in spans),
            f"{path} has times too small for HTK's units of 100 ns. If they count samples, give "
            "the files the extension .phn; otherwise convert them to seconds.",
        )
        unit = 1.0
    return [Span(start * unit, end * unit, _centre(label)) for start, end, label in spans]


def read_festival(path: Path) -> list[Span]:
    """Read `end_seconds colour label` lines that follow a header ending in `#`."""
    text = read_user_text(path)
    header = _HEADER_END.search(text)
    require(header, f"{path} lacks the line `#` that ends the header of a Festival label file.")
    assert header
    spans: list[Span] = []
    for index, line in _lines(text[header.end() :], text.count("\n", 0, header.end()) + 1):
        words = line.split()
        end = number(words[0])
        if end is None or len(words) < 3 or number(words[1]) is None:
            raise bad_line(path, index, line, "end_seconds 125 label")
        spans.append(Span(spans[-1].end if spans else 0.0, end, words[2]))
    return spans


def _lines(text: str, first: int = 1) -> list[tuple[int, str]]:
    return [(index, line) for index, line in enumerate(text.split("\n"), first) if line.strip()]


def _join_states(rows: list[tuple[float, float, list[str]]]) -> list[Span]:
    spans: list[Span] = []
    previous = ("", 0)
    hvite = bool(rows) and all(re.fullmatch(r"s\d", words[0]) for _, _, words in rows)
    for start, end, words in rows:
        label, continues = words[0], False
        if state := _STATE.fullmatch(label):
            label = state[1]
            continues = label == previous[0] and int(state[2]) > previous[1]
            previous = (label, int(state[2]))
        elif hvite:
            models = [word for word in words[1:] if number(word) is None]
            label, continues = (models[0], False) if models else (label, bool(spans))
        if continues:
            spans[-1] = spans[-1]._replace(end=end)
        else:
            spans.append(Span(start, end, label))
    return spans


def _centre(label: str) -> str:
    if context := _CONTEXT.fullmatch(label):
        return context[1]
    # At a word's edge HTK writes one neighbour only. TIMIT's ax-h merely looks like that.
    edge = re.fullmatch(r"\w+-(\w+)|(\w+)\+\w+", label)
    return (edge[1] or edge[2]) if edge and label.lower() != "ax-h" else label
