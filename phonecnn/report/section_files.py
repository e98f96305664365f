"""Sections on disk, so that a report can be drawn again without computing anything."""

import json
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from phonecnn.errors import UserError
from phonecnn.report.plot_names import plot_name
from phonecnn.report.section import (
    Card,
    Example,
    Fact,
    Figure,
    Highlight,
    Picture,
    Section,
    Sound,
    Table,
    TapeExcerpt,
)
from phonecnn.report.timeline import Tier, Timeline
from phonecnn.store.atomic import replacing
from phonecnn.store.migration import migrate_section
from phonecnn.store.version import FORMAT_VERSION, require_readable


def save_section(folder: Path, section: Section) -> None:
    """Write `sections/<name>.npz`: the section as JSON, beside the arrays that it refers to."""
    arrays: dict[str, Any] = {}

    def set_aside(value: Any) -> Any:
        if callable(value):
            return plot_name(value)
        if is_dataclass(value):
            return vars(value)
        if (array := np.asarray(value)).dtype == object:  # Such as a column of texts, or a path.
            return array.tolist() if array.ndim else str(value)
        if not array.ndim:
            return array.item()
        key = f"array{len(arrays)}"
        arrays[key] = array
        return {"__array__": key}

    text = json.dumps({"format_version": FORMAT_VERSION, **vars(section)}, default=set_aside)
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
        require_readable(plain["format_version"], path)
        return _section(migrate_section(plain))
    except UserError:
        raise
    except Exception as error:  # A damaged archive fails in many ways.
        raise UserError(
            f"{path} is damaged. Delete metrics.json, and repeat the run's command."
        ) from error


def _section(plain: dict[str, Any]) -> Section:
    del plain["format_version"]
    plain["tables"] = [Table(**table) for table in plain["tables"]]
    plain["figures"] = [Figure(**figure) for figure in plain["figures"]]
    plain["sounds"] = [Sound(**sound) for sound in plain["sounds"]]
    plain["cards"] = [_card(card) for card in plain["cards"]]
    plain["highlights"] = [Highlight(**each) for each in plain.get("highlights", ())]
    plain["timelines"] = [_timeline(each) for each in plain.get("timelines", ())]
    return Section(**plain)


def _timeline(plain: dict[str, Any]) -> Timeline:
    plain["tiers"] = [Tier(**tier) for tier in plain["tiers"]]
    return Timeline(**plain)


def _card(plain: dict[str, Any]) -> Card:
    for example in plain["examples"]:
        example["pictures"] = [Picture(**picture) for picture in example["pictures"]]
        example["sounds"] = [Sound(**sound) for sound in example["sounds"]]
        if example.get("excerpt"):
            example["excerpt"] = TapeExcerpt(**example["excerpt"])
    plain["examples"] = [Example(**example) for example in plain["examples"]]
    plain["facts"] = [Fact(**fact) for fact in plain["facts"]]
    return Card(**plain)
