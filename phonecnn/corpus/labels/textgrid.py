"""Praat's TextGrid text files, long and short.

Both hold the same numbers and quoted strings in the same order, and Praat takes everything
between them as comment. Every count that a file states is checked against what follows it.
"""

import re
from itertools import pairwise
from pathlib import Path

from phonecnn.corpus.labels.praat import CHRONOLOGICAL, textgrid_as_text
from phonecnn.corpus.labels.reader import Request
from phonecnn.corpus.labels.tiers import Span, Tier, Track, number
from phonecnn.errors import UserError, require

_TOKEN = re.compile(
    r"""[^"!\[\d.+\-\u2212]*+  (?:
        ( (?:"[^"]*+")++ | [^!\[][^\s"!]*+ )  # a string, in which "" is a quote; or a number
        | ![^\n]*+ | \[[^\]\n]*+\]?           # a comment; an index
        | \Z )""",
    re.VERBOSE,
)


class _Tokens:
    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._rest = ["", *filter(None, reversed(_TOKEN.findall(text)))]
        self.place = "its header"

    def text(self) -> str:
        token = self._rest.pop()
        if len(token) < 2 or token[0] != '"' or token[-1] != '"':
            raise self._fault(token, "a quoted text")
        return token[1:-1].replace('""', '"').strip()

    def time(self) -> float:
        token = self._rest.pop()
        if (value := number(token)) is None:
            raise self._fault(token, "a number")
        return value

    def count(self) -> int:
        token = self._rest.pop()
        if not (token.isdecimal() and len(token) < 12):
            raise self._fault(token, "a count")
        return int(token)

    def intervals(self, count: int, start: float, end: float) -> list[Span]:
        """Read a tier's intervals. Some aligners miscount them, which a full tier makes up for."""
        spans = []
        while self._rest[-1][:1] not in ('"', ""):
            spans.append(Span(self.time(), self.time(), self.text()))
        if len(spans) != count and not _without_gaps(spans, start, end):
            if len(spans) < count and not self._rest[-1]:
                raise self._fault("", "an interval")
            raise UserError(
                f"{self._path} is damaged in {self.place}: it states {count} intervals and holds "
                f"{len(spans)}, which do not fill the tier. Export it again, or correct the count."
            )
        return spans

    def finish(self) -> None:
        if token := self._rest.pop():
            raise self._fault(token, "the end of the file")

    def _fault(self, token: str, expected: str) -> UserError:
        if not token:
            return UserError(f"{self._path} is truncated: it ends in {self.place}. Copy it again.")
        return UserError(
            f"{self._path} is damaged in {self.place}: it has {token[:40]!r} where {expected} "
            "should be. Check its counts and quotes, or export it again."
        )


def textgrid_tracks(path: Path, request: Request) -> list[Track]:
    return request.choose(path, read_textgrid(path))


def read_textgrid(path: Path) -> list[Tier]:
    """Give the interval tiers in order. Point tiers are passed over."""
    text, form = textgrid_as_text(path)
    header = re.match(r'[^"]*"ooTextFile[^"]*"[^"]*"TextGrid[^"]*"', text)
    if not header:
        raise UserError(
            f"{path} does not begin as a TextGrid does. In Praat, save it with 'Save as text file'."
        )
    tokens = _Tokens(path, text[header.end() :])
    _, end = tokens.time(), tokens.time()
    tiers = []
    for _ in range(0 if "<absent>" in text[:200] else tokens.count()):
        kind, name = tokens.text(), tokens.text()
        tokens.place = f"the tier {name!r}"
        first, last, count = tokens.time(), tokens.time(), tokens.count()
        if kind == "IntervalTier":
            spans = tokens.intervals(count, first, last)
            # This form has no counts, so Praat reads a part of it without complaint.
            require(
                form != CHRONOLOGICAL or (spans and spans[-1].end > last - 0.001),
                f"{path} is truncated: the tier {name!r} stops before its end. Copy it again.",
            )
            tiers.append(Tier(name, spans, end))
        else:
            require(kind == "TextTier", f"{path} has a tier of the unknown class {kind!r}.")
            for _ in range(count):
                tokens.time(), tokens.text()
    tokens.finish()
    return tiers


def _without_gaps(spans: list[Span], start: float, end: float) -> bool:
    """Say whether the spans reach from `start` to `end` with no gap."""
    edges = [Span(start, start, ""), *spans, Span(end, end, "")]
    return bool(spans) and all(abs(b.start - a.end) < 0.001 for a, b in pairwise(edges))
