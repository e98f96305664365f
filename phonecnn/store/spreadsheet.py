"""Tables that users keep in a spreadsheet, and save as CSV, tab-separated text or a workbook."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from phonecnn.errors import UserError, require
from phonecnn.store.user_text import read_user_text
from phonecnn.store.workbook import read_workbook

_HEADER_WITHIN = 200
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_PUNCTUATION = re.compile(r"[\s_.:?()\[\]-]+")

Lines = Iterable[tuple[int, list[str]]]
Naming = Callable[[list[str]], list[str]]


class Row(NamedTuple):
    """A row's cells by column name, and the line on which it ends."""

    line: int
    cells: dict[str, str]


class MissingColumnError(UserError):
    """No row of the file is the header that was asked for."""


class _Header(NamedTuple):
    line: int
    names: list[str]

    @property
    def width(self) -> int:
        return sum(map(bool, self.names))


def read_table(
    path: Path, key: str, known: Collection[str] = (), aliases: Mapping[str, str] | None = None
) -> list[Row]:
    """Read the table whose header has the column `key`. Every cell stays text.

    The file is an .xlsx workbook, or text in which commas, semicolons, tabs or bars separate the
    cells. Titles above the header, empty rows and columns, and spaces around cells are passed
    over. `key` and the `known` columns may be written in any case and with any punctuation, and
    come back as they are given here. `aliases` maps other headings to them, and applies where no
    column has the proper name.
    """
    require(
        path.suffix.lower() not in (".xls", ".xlsb", ".ods", ".numbers"),
        f"{path} is a workbook of a kind that is not read. Save it as .xlsx or as 'CSV UTF-8'.",
    )
    naming = _naming((key, *known), aliases or {})
    find = _in_workbook if path.suffix.lower() in (".xlsx", ".xlsm") else _in_text
    if not (found := find(path, key, naming)):
        raise MissingColumnError(
            f"{path} has no column called {key!r}. Add a header row that names it."
        )
    header, lines = found
    names = header.names
    twice = [name for name, count in Counter(names).items() if name and count > 1]
    require(not twice, f"{path} has two columns called {', '.join(twice)}. Rename one.")

    rows, headings, place = [], [], names.index(key)
    try:
        for line, cells in lines:
            if line == header.line:
                headings = cells
            if line <= header.line or not any(cells):
                continue
            cells += [""] * (len(names) - len(cells))
            if cells[place].casefold() == headings[place].casefold() and naming(cells) == names:
                continue
            require(
                not any(cells[len(names) :]),
                f"{path}, line {line}, has more cells than the header. "
                "Put quotes around a cell that holds the separator.",
            )
            rows.append(Row(line, {n: cell for n, cell in zip(names, cells, strict=False) if n}))
    except csv.Error as error:
        raise UserError(f"{path} has a quote out of place ({error}). Save it again.") from error
    return rows


def _naming(known: Collection[str], aliases: Mapping[str, str]) -> Naming:
    """Make the function that turns a row's cells into column names."""
    proper = {_plain(name): name for name in known}
    others = {_plain(alias): name for alias, name in aliases.items()}

    def names(cells: list[str]) -> list[str]:
        headings = [_plain(cell) for cell in cells]
        taken = {proper[heading] for heading in headings if heading in proper}
        spelling = {alias: name for alias, name in others.items() if name not in taken} | proper
        return [spelling.get(heading, cell) for heading, cell in zip(headings, cells, strict=True)]

    return names


def _plain(heading: str) -> str:
    return _PUNCTUATION.sub("", heading.casefold())


def _header(lines: Lines, key: str, naming: Naming) -> _Header | None:
    """Find the first row that names `key`. A title may do so too, but has no second cell."""
    alone = None
    for line, cells in islice(lines, _HEADER_WITHIN):
        if key in (names := naming(cells)):
            header = _Header(line, names)
            if header.width > 1:
                return header
            alone = alone or header
    return alone


def _in_workbook(path: Path, key: str, naming: Naming) -> tuple[_Header, Lines] | None:
    found = {
        title: (header, lines)
        for title, lines in read_workbook(path).items()
        if (header := _header(lines, key, naming))
    }
    require(
        len(found) < 2,
        f"{path} has a column {key!r} in several sheets: {', '.join(found)}. Join them, or save "
        "the one to read as a file of its own.",
    )
    return next(iter(found.values()), None)


def _in_text(path: Path, key: str, naming: Naming) -> tuple[_Header, Lines] | None:
    text = read_user_text(path)
    top = "\n".join(text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN])
    found = [
        (header, separator)
        for separator in ",;\t|"
        if (separator == "," or separator in top)
        and (header := _header(_lines(top, separator, strict=False), key, naming))
    ]
    if not found:
        return None
    header, separator = max(found, key=lambda each: (each[0].width, -each[0].line))
    lines = text.split("\n")
    tabs = {line.count("\t") for line in lines[header.line - 1 :] if line.strip()}
    if separator == "\t" and len(tabs) == 1:
        return header, _tab_lines(lines)
    return header, _lines(text, separator, strict=True)


def _tab_lines(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Split at every tab. Programs write such tables with a sentence's quotes left as they are."""
    for index, line in enumerate(lines, 1):
        yield index, [" ".join(unquoted(cell.strip()).split()) for cell in line.split("\t")]


def unquoted(cell: str) -> str:
    """Take off the quotes that a spreadsheet has put around a cell."""
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell


def _lines(text: str, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    source = (line.rstrip(" \n") + "\n" for line in io.StringIO(text))
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        for cells in reader:
            yield reader.line_num, [" ".join(cell.split()) for cell in cells]
    except csv.Error:
        if strict:
            raise
