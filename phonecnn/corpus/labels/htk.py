"""HTK's label files, alone or gathered in a master label file: `start end label`."""

import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from phonecnn.corpus.files import File
from phonecnn.corpus.labels.reader import Entry, NoPhonesError, Request, Search, settled
from phonecnn.corpus.labels.tiers import Span, Track, bad_line, number, numbered_lines
from phonecnn.corpus.labels.xlabel import HEADER_END
from phonecnn.errors import UserError, require
from phonecnn.phonetics.marks import is_silence
from phonecnn.store.user_text import clean_text, read_user_text

_STATE = re.compile(r"(.+)\[(\d+)\]")
_CONTEXT = re.compile(r"[^-]+-([^+]+)\+.+")
_OCTAL = re.compile(r"(?:\\[23][0-7]{2})+")
_HTK_UNIT = 1e-7

Lines = list[tuple[int, str]]


def lab_kind(path: Path) -> str | None:
    """Tell a .lab file's format: "htk", "festival", or None for a transcript without times."""
    text = read_user_text(path)
    if HEADER_END.search(text):
        return "festival"
    lines = [line.split() for _, line in numbered_lines(text)[:20]]
    # A transcript such as "10 20 and 30" has one line, and an HTK interval is thousands of units.
    if not any(map(_timed, lines)) or (len(lines) == 1 and (number(lines[0][1]) or 0) < 10_000):
        return None
    return "htk"


def read_htk(path: Path) -> list[Span]:
    """Read `start end label` in units of 100 ns, or in seconds if they have fractions.

    A label in context (`a-b+c`, or HTS's full context) gives its centre phone. The states of a
    phone (`b[2]`, `b[3]`, or HVite's `s2 score b`) are joined.
    """
    return _track(path, numbered_lines(read_user_text(path))).phones


def htk_tracks(path: Path, request: Request) -> list[Track]:
    return [Track(read_htk(path), [])]


def mlf_entries(files: list[File], search: Search) -> Iterator[Entry]:
    for _, entries in search.parsed(files, lambda file: _read_mlf(file, search)):
        yield from entries


def _read_mlf(file: File, search: Search) -> list[Entry]:
    path, entries, spans = file.path, [], []
    blocks = _blocks(path)
    if not any(_timed(line.split()) for _, lines in blocks for _, line in lines):
        raise NoPhonesError(
            f"{path} holds no labels with times. Use a forced alignment (HVite -a -m)."
        )
    for pattern, lines in blocks:
        # Only the name, and the folders after the last wildcard, tell the recording.
        name = re.sub(r"\.rec$", "", re.sub(r".*[*?][^/]*/", "", pattern))
        try:
            track = _track(path, lines)
        except UserError as error:
            entries.append(settled(file.about(name), error))
        else:
            entries.append(settled(file.about(name), [track]))
            spans += track.phones
    return entries if search.are_phones(file, spans, "master label file") else []


def _blocks(path: Path) -> list[tuple[str, Lines]]:
    """Give each pattern with its lines. A pattern that points to a folder has none of its own."""
    blocks: list[tuple[str, Lines]] = []
    inside = False
    for index, line in numbered_lines(read_user_text(path)):
        text = line.strip()
        if inside and text == ".":
            inside = False
        elif inside:
            blocks[-1][1].append((index, line))
        elif text != "#!MLF!#" and not re.search(r'"\s+[-=]>', text):
            if not re.fullmatch(r'"[^"]+"|\S+', text):
                raise bad_line(path, index, line, '"*/recording.lab"')
            blocks.append((_unescaped(text), []))
            inside = True
    require(not inside, f"{path} is truncated: its last line is not a full stop. Copy it again.")
    return blocks


def _timed(words: list[str]) -> bool:
    return len(words) > 2 and None not in map(number, words[:2])


def _track(path: Path, lines: Lines) -> Track:
    rows = []
    # Three slashes set off other guesses at the same speech.
    for index, line in takewhile(lambda each: each[1].strip() != "///", lines):
        words = line.split()
        if words == ["."]:
            continue
        start, end = map(number, words[:2]) if len(words) > 2 else (None, None)
        if start is None or end is None:
            raise bad_line(path, index, line, "start end label")
        rows.append((start, end, [words[2], *(w for w in words[3:] if number(w) is None)]))
    spans, word_at = _join_states(rows)
    unit = _HTK_UNIT
    if spans and max(span.end - span.start for span in spans) * _HTK_UNIT < 0.005:
        require(
            any(span.end % 1 for span in spans),
            f"{path} has times too small for HTK's units of 100 ns. If they count samples, give "
            "the files the extension .phn; otherwise convert them to seconds.",
        )
        unit = 1.0
    phones = [Span(a * unit, b * unit, _centre(_unescaped(label))) for a, b, label in spans]
    return Track(phones, _words(phones, word_at))


def _join_states(rows: list[tuple[float, float, list[str]]]) -> tuple[list[Span], dict[int, str]]:
    """Give the phones, and by a phone's index the word that begins with it."""
    spans: list[Span] = []
    word_at = {}
    previous = ("", 0)
    hvite = bool(rows) and all(re.fullmatch(r"s\d", names[0]) for _, _, names in rows)
    for start, end, (label, *above) in rows:
        continues = False
        if state := _STATE.fullmatch(label):
            label = state[1]
            continues = label == previous[0] and int(state[2]) > previous[1]
            previous = (label, int(state[2]))
            above = [name for name in above if name != label]
        elif hvite:
            label, continues = (above.pop(0), False) if above else (label, bool(spans))
        if continues:
            spans[-1] = spans[-1]._replace(end=end)
            continue
        if above:
            word_at[len(spans)] = _unescaped(above[0])
        spans.append(Span(start, end, label))
    return spans, word_at


def _words(phones: list[Span], word_at: dict[int, str]) -> list[Span]:
    """Give the words. Each lasts until the next begins, less the pause that it ends in."""
    words = []
    for first, following in zip(word_at, [*list(word_at)[1:], len(phones)], strict=False):
        if spoken := [phone for phone in phones[first:following] if not is_silence(phone.label)]:
            words.append(Span(spoken[0].start, spoken[-1].end, word_at[first]))
    return words


def _unescaped(name: str) -> str:
    """Undo HTK's quotes, and its writing the bytes of letters outside ASCII as `\\303\\251`."""
    if len(name) > 2 and name[0] == name[-1] and name[0] in "'\"":
        name = name[1:-1]
    return _OCTAL.sub(_letters, name)


def _letters(escaped: re.Match[str]) -> str:
    content = bytes(int(digits, 8) for digits in escaped[0].split("\\")[1:])
    return clean_text(content.decode(errors="backslashreplace"))


def _centre(label: str) -> str:
    if context := _CONTEXT.fullmatch(label):
        return context[1]
    # At a word's edge HTK writes one neighbour only. TIMIT's ax-h merely looks like that.
    edge = re.fullmatch(r"\w+-(\w+)|(\w+)\+\w+", label)
    return (edge[1] or edge[2]) if edge and label.lower() != "ax-h" else label
