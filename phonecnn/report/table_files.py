"""Tables as CSV files, and their cells as text for people."""

import csv
import io
import math
from pathlib import Path
from typing import Any

from phonecnn.report.section import Table
from phonecnn.store.atomic import write_text

# A spreadsheet runs text that starts like this as a formula. The apostrophe is here too, so that
# removing one leading apostrophe always gives the text back.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def table_path(folder: Path, table: Table) -> Path:
    return folder / "tables" / f"{table.name}.csv"


def write_table(path: Path, table: Table, synthetic: bool) -> None:
    write_text(path, table_text(table, synthetic))


def table_text(table: Table, synthetic: bool) -> str:
    header, text = table.header, io.StringIO()
    mark = {"corpus": "synthetic"} if synthetic and "corpus" not in header else {}
    writer = csv.writer(text)
    writer.writerow(map(_stored, [*header, *mark]))
    for row in table.rows:
        writer.writerow([*(_stored(row.get(column)) for column in header), *mark.values()])
    return text.getvalue()


def is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def shown(value: Any) -> str:
    """Give a cell as the page and the console show it."""
    if is_missing(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or abs(value) >= 0.001 else f"{value:.1e}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _stored(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS):
        return f"'{value}"
    return None if is_missing(value) else value
