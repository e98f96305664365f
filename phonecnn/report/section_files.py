"""Sections on disk, so that a report can be drawn again without computing anything."""

import json
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from phonecnn.errors import UserError
from phonecnn.report.section import Figure, Section, Table
from phonecnn.store.atomic import replacing
from phonecnn.store.version import FORMAT_VERSION, require_readable


def save_section(folder: Path, section: Section) -> None:
    """Write `sections/<name>.npz`: the section as JSON, beside the arrays that it refers to."""
    arrays: dict[str, Any] = {}

    def set_aside(value: np.ndarray | np.generic) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        key = f"array{len(arrays)}"
        arrays[key] = np.asarray(value)
        return {"__array__": key}

    text = json.dumps({"format_version": FORMAT_VERSION, **asdict(section)}, default=set_aside)
    with replacing(folder / "sections" / f"{section.name}.npz") as partial:
        np.savez(partial, allow_pickle=False, json=np.frombuffer(text.encode(), np.uint8), **arrays)


def section_files(folder: Path) -> list[Path]:
    return sorted((folder / "sections").glob("[!.]*.npz"))


def load_sections(folder: Path) -> list[Section]:
    return sorted(map(load_section, section_files(folder)), key=lambda section: section.order)


def load_section(path: Path) -> Section:
    try:
        with np.load(path) as arrays:
            plain = json.loads(
                arrays["json"].tobytes(),
                object_hook=lambda value: (
                    arrays[value["__array__"]] if "__array__" in value else value
                ),
            )
    except (zipfile.BadZipFile, EOFError, KeyError, ValueError) as error:
        raise UserError(
            f"{path} is damaged. Delete it and metrics.json, and repeat the run's command."
        ) from error
    require_readable(plain.pop("format_version", None), path)
    plain["tables"] = [Table(**table) for table in plain["tables"]]
    plain["figures"] = [Figure(**figure) for figure in plain["figures"]]
    return Section(**plain)
