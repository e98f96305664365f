"""The style in which a folder's report was last drawn, and the run that it was drawn from."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from phonecnn.errors import UserError
from phonecnn.store.atomic import write_json
from phonecnn.store.run_folder import RunFolder, read_record
from phonecnn.store.sweep_folder import SweepRecord

_RECORD = ".report-style.json"
_ON_A_SHAREABLE_PAGE = b'<p class="caption">This is a shareable report:'


def save_style(output: Path, style: dict[str, Any], source: Path) -> None:
    elsewhere = _identity(source) if source != output else None
    write_json(output / _RECORD, {"style": style, "source": elsewhere})


def saved_style(folder: Path) -> dict[str, Any]:
    """Give the `report.*` options, or none if the folder has no results.

    Format 1 kept no record, and a record may be damaged. The run's config then stands in, and the
    page itself tells whether a later redraw made it shareable.
    """
    style = _record(folder).get("style")
    if isinstance(style, dict) and "shareable" in style:
        return style
    style, page, run = {}, folder / "report.html", RunFolder(folder)
    if page.is_file() or run.has_results:
        with suppress(UserError, IndexError, KeyError):
            if SweepRecord.file(folder).exists():
                run = SweepRecord.read(folder).jobs(folder)[0].folder
            style = run.read_config()["report"]
    if page.is_file() and _ON_A_SHAREABLE_PAGE in page.read_bytes():
        return style | {"shareable": True}
    return style


def is_redraw(output: Path, of: Path | None = None) -> bool:
    """Tell whether the folder's report was drawn from another folder, or from that one."""
    source = _record(output).get("source")
    return source == _identity(of) if of else source is not None


def _record(folder: Path) -> dict[str, Any]:
    try:
        return read_record(folder / _RECORD)
    except UserError:
        return {}


def _identity(source: Path) -> str:
    """A hash, since a shareable folder holds no path."""
    return hashlib.sha256(os.fsencode(source.resolve())).hexdigest()
