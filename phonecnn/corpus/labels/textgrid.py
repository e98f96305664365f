"""Praat's TextGrid text files, long and short.

Both hold the same numbers and quoted strings in the same order, and Praat takes everything
between them as comment. Every count that a file states is checked against what follows it.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from phonecnn.corpus.labels.tiers import Span, Tier, number
from phonecnn.errors import UserError, require
from phonecnn.store.user_text import read_user_text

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
        self._rest: Iterator[str] = filter(None, _TOKEN.findall(text))
        self.place = "its header"

    def text(self) -> str:
        token = next(self._rest, "")
        if len(token) < 2 or token[0] != '"' or token[-1] != '"':
            raise self._fault(token, "a quoted text")
        return token[1:-1].replace('""', '"').strip()

    def time(self) -> float:
        token = next(self._rest, "")
        if (value := number(token)) is None:
            raise self._fault(token, "a number")
        return value

    def count(self) -> int:
        token = next(self._rest, "")
        if not (token.isdecimal() and len(token) < 12):
            raise self._fault(token, "a count")
        return int(token)

    def finish(self) -> None:
        if token := next(self._rest, ""):
            raise self._fault(token, "the end of the file")

    def _fault(self, token: str, expected: str) -> UserError:
        if not token:
            return UserError(f"{self._path} is truncated: it ends in {self.place}. Copy it again.")
        return UserError(
            f"{self._path} is damaged in {self.place}: it has {token[:40]!r} where {expected} "
            "should be. Check its counts and quotes, or save it again from Praat."
        )


def read_textgrid(path: Path) -> list[Tier]:
    """Give the interval tiers in order. Point tiers are passed over."""
    text = read_user_text(path)
    header = re.match(r'[^"]*"ooTextFile[^"]*"[^"]*"TextGrid[^"]*"', text)
    require(
        header,
        f"{path} does not begin as a TextGrid does. In Praat, save it with 'Save as text file'.",
    )
    assert header
    tokens = _Tokens(path, text[header.end() :])
    _, end = tokens.time(), tokens.time()
    tiers = []
    for _ in range(0 if "<absent>" in text[:200] else tokens.count()):
        kind, name = tokens.text(), tokens.text()
        tokens.place = f"the tier {name!r}"
        tokens.time(), tokens.time()
        count = tokens.count()
        if kind == "IntervalTier":
            spans = [Span(tokens.time(), tokens.time(), tokens.text()) for _ in range(count)]
            tiers.append(Tier(name, spans, end))
        else:
            require(kind == "TextTier", f"{path} has a tier of the unknown class {kind!r}.")
            for _ in range(count):
                tokens.time(), tokens.text()
    tokens.finish()
    return tiers
