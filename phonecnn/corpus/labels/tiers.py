"""What all label readers yield."""

import math
from pathlib import Path
from typing import NamedTuple

from phonecnn.errors import UserError


class Span(NamedTuple):
    """A label as the file has it. Times are seconds, unless the reader says otherwise."""

    start: float
    end: float
    label: str


class Tier(NamedTuple):
    """A named row of spans, with the `end` and the `speaker` that its file states, if any."""

    name: str
    spans: list[Span]
    end: float | None = None
    speaker: str = ""


class Track(NamedTuple):
    """One speaker's phones and words in one recording.

    `name` tells the tracks of a recording apart, and is empty where the file has no such names.
    `tier` is the full name of the tier that the phones came from. `speaker` is set, and is
    the name too, where the file says outright who speaks. `end` is the length in seconds that the
    file states for the recording. `partial` marks labels that need not span their recording.
    """

    phones: list[Span]
    words: list[Span]
    name: str = ""
    tier: str = ""
    channel: int | None = None
    end: float | None = None
    speaker: str = ""
    partial: bool = False


def number(word: str) -> float | None:
    """Read a time written with a decimal point or comma, or give None if it is not one."""
    try:
        value = float(word.replace(",", "."))
    except ValueError:
        return None
    return value if math.fabs(value) < 1e15 else None


def bad_line(path: Path, index: int, line: str, expected: str) -> UserError:
    return UserError(
        f"{path}, line {index}, reads {line.strip()[:80]!r}, but should be `{expected}`."
    )


def numbered_lines(text: str, first: int = 1) -> list[tuple[int, str]]:
    """Give the lines that are not empty, with their numbers."""
    return [(index, line) for index, line in enumerate(text.split("\n"), first) if line.strip()]


def with_gaps(spans: list[Span], end: float) -> list[Span]:
    """Fill the gaps up to `end` with the empty intervals that a TextGrid would have."""
    filled, reached = [], 0.0
    for span in [*sorted(spans), Span(end, end, "")]:
        if span.start - reached > 0.001:
            filled.append(Span(reached, span.start, ""))
        filled.append(span)
        reached = max(reached, span.end)
    return filled[:-1]
