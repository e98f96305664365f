"""The sheets of an .xlsx workbook, as rows of text."""

import re
import warnings
import zipfile
from datetime import datetime
from pathlib import Path
from typing import Any

from phonecnn.errors import UserError, require
from phonecnn.store.user_text import clean_text

MAX_UNPACKED_BYTES = 128 * 2**20
MAX_CELLS = 5_000_000


def read_workbook(path: Path) -> dict[str, list[tuple[int, list[str]]]]:
    """Give each visible sheet's numbered rows. A cell merged downwards fills all its rows."""
    sheets, results = {}, None
    for sheet in _load(path, results=False).worksheets:
        if sheet.sheet_state != "visible":
            continue
        require(sheet.max_row * sheet.max_column <= MAX_CELLS, _too_large(path))
        rows = []
        for cells in sheet.iter_rows():
            row = []
            for cell in cells:
                if cell.data_type == "f":
                    results = results or _load(path, results=True)
                    cell = results[sheet.title][cell.coordinate]
                    require(
                        cell.value is not None or cell.data_type != "n",
                        f"{path} has a formula without a result in {cell.coordinate}. Open it in "
                        "a spreadsheet and save it, or write the value itself.",
                    )
                row.append(_text(cell))
            rows.append(row)
        for merged in sheet.merged_cells.ranges:
            for row in rows[merged.min_row : merged.max_row]:
                row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
        sheets[sheet.title] = list(enumerate(rows, 1))
    return sheets


def _load(path: Path, results: bool) -> Any:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size <= MAX_UNPACKED_BYTES:
            # It warns of styles and extensions that it would lose in saving, and nothing is saved.
            with warnings.catch_warnings(action="ignore"):
                return openpyxl.load_workbook(path, data_only=results, keep_links=False)
    except Exception as error:  # openpyxl has no error class of its own for a damaged file.
        raise UserError(
            f"Cannot read {path} as a workbook ({error}). Save it again, without a password."
        ) from error
    raise UserError(_too_large(path))


def _too_large(path: Path) -> str:
    return (
        f"{path} is beyond the limit for a workbook: {MAX_UNPACKED_BYTES >> 20} MB unpacked, and "
        f"{MAX_CELLS:,} cells in a sheet. Save it as 'CSV UTF-8'."
    )


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int | float) and not isinstance(value, bool) and value % 1 == 0:
        # The speaker 007 is stored as 7, with the format 000.
        padded = re.fullmatch("0+", cell.number_format)
        return str(int(value)).zfill(len(padded[0]) if padded else 0)
    return " ".join(clean_text(str(value)).split())
