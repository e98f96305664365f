"""A table as people read it: words for headings, and each figure beside its interval."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from phonecnn.report.estimates import capitalised
from phonecnn.report.section import Table
from phonecnn.report.table_files import is_missing, shown

_SPELT = {word: word.upper() for word in ("abx", "auc", "cka", "kl", "pca", "ipa", "f1")}
_SHORT_WORDS = {*_SPELT, "end", "job", "map", "of", "to", "why"}
_SPELT |= {"r2": "R²", "val": "validation", "train": "training", "deg": "(°)", "ms": "(ms)"}


class Column(NamedTuple):
    """Each of its `cells` has a text, and an interval or ""."""

    heading: str
    numeric: bool
    cells: list[tuple[str, str]]


def columns(table: Table) -> list[Column]:
    """Leave out any that is empty."""
    header = table.header
    limits = {name: _limits(header, index) for index, name in enumerate(header)}
    joined = {limit for pair in limits.values() for limit in pair}
    kept = [name for name in header if name not in joined and table.headings.get(name) != ""]
    found = (_column(table, name, limits[name]) for name in kept)
    return [column for column in found if any(text for text, _ in column.cells)]


def heading(name: str) -> str:
    """Spell out a machine's name. An option, a symbol and what may be a phone stay as they are."""
    is_short = len(name) <= 3 and name not in _SHORT_WORDS
    if is_short or _is_option(name) or not re.fullmatch(r"(?![a-z] )[a-z0-9_/., ]+", name):
        return name
    words = " ".join(_SPELT.get(word, word) for word in re.split(r"[_/]", name))
    return capitalised(words)


def _limits(header: list[str], index: int) -> tuple[str, ...]:
    """Name the columns that hold the interval of the one at this index, if any do."""
    own = f"{header[index]}_low", f"{header[index]}_high"
    if set(own) <= set(header):
        return own
    return ("low", "high") if header[index + 1 : index + 3] == ["low", "high"] else ()


def _column(table: Table, name: str, limits: tuple[str, ...]) -> Column:
    given = [row.get(key) for row in table.rows for key in (name, *limits)]
    present = [value for value in given if not is_missing(value)]
    numeric = bool(present) and all(_is_number(value) for value in present)
    written = _writer(present, name, table) if numeric else shown

    def cell(row: dict[str, Any]) -> tuple[str, str]:
        if is_missing(value := row.get(name)):
            return "", ""
        ends = [written(row[key]) for key in limits if not is_missing(row.get(key))]
        return table.headings.get(f"{name}={value}") or written(value), " to ".join(ends)

    cells = [cell(row) for row in table.rows]
    words = table.headings.get(name) or heading(str(name))
    return Column(words + ", in points" * (name in table.points), numeric, cells)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _writer(numbers: list[Any], name: str, table: Table) -> Callable[[Any], str]:
    if name in table.points:
        return lambda value: f"{100 * value:z.1f}"
    is_accuracy = str(name).endswith("accuracy") and all(0 <= each <= 1 for each in numbers)
    if is_accuracy or name in table.shares:
        return "{:z.1%}".format
    if _is_option(str(name)):
        return str
    if all(each % 1 == 0 for each in numbers):
        return lambda value: shown(int(value))
    if all(round(each, 1) == each for each in numbers):
        return "{:z,.1f}".format
    return lambda value: shown(float(value))


def _is_option(name: str) -> bool:
    return "." in name.partition("/")[0]
