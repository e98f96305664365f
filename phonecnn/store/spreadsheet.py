"""Small tables that users keep in a spreadsheet and save as CSV."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from phonecnn.errors import UserError, require
from phonecnn.store.user_text import read_user_text


class Row(NamedTuple):
    """A row's cells by column name, and the line on which it ends."""

    line: int
    cells: dict[str, str]


def read_table(path: Path, key: str, known: Collection[str] = ()) -> list[Row]:
    """Read the table whose header has the column `key`. Every cell stays text.

    Commas, semicolons, tabs or bars separate the cells. Titles above the header, empty rows and
    columns, and spaces around cells are passed over. `key` and the `known` columns may be
    written in any case, and come back as they are given here.
    """
    require(
        path.suffix.lower() not in (".xlsx", ".xls", ".ods", ".numbers"),
        f"{path} is a workbook. Save its sheet as 'CSV UTF-8'.",
    )
    text = read_user_text(path)
    spelling = {name.casefold(): name for name in (key, *known)}
    headers = []
    for separator in ",;\t|":
        for line, cells in _lines(text, separator, strict=False):
            names = [spelling.get(cell.casefold(), cell) for cell in cells]
            if key in names:
                headers.append((sum(map(bool, names)), -line, separator, names))
                if headers[-1][0] > 1:
                    break
    require(headers, f"{path} has no column called {key!r}. Add a header row that names it.")
    _, above, separator, names = max(headers, key=lambda header: header[:2])
    twice = [name for name, count in Counter(names).items() if name and count > 1]
    require(not twice, f"{path} has two columns called {', '.join(twice)}. Rename one.")

    rows = []
    try:
        for line, cells in _lines(text, separator, strict=True):
            repeats_header = [spelling.get(cell.casefold(), cell) for cell in cells] == names
            if line <= -above or repeats_header or not any(cells):
                continue
            cells += [""] * (len(names) - len(cells))
            require(
                not any(cells[len(names) :]),
                f"{path}, line {line}, has more cells than the header. "
                f"Put quotes around a cell that holds {separator!r}.",
            )
            rows.append(Row(line, {n: cell for n, cell in zip(names, cells, strict=False) if n}))
    except csv.Error as error:
        raise UserError(f"{path} has a quote out of place ({error}). Save it again.") from error
    return rows


def _lines(text: str, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    source = (line.rstrip(" \n") + "\n" for line in io.StringIO(text))
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        for cells in reader:
            yield reader.line_num, [" ".join(cell.split()) for cell in cells]
    except csv.Error:
        if strict:
            raise
