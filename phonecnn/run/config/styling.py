"""The style of a report that is drawn again: the saved one, with what the command changes."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml

from phonecnn.building import targets
from phonecnn.errors import require
from phonecnn.report.saved_style import saved_style
from phonecnn.run.config.arguments import CONF


def restyled(composed: dict[str, Any], typed: Collection[str], *folders: Path) -> dict[str, Any]:
    """Lay the `report.*` options that were typed or preset over those saved in `folders`.

    A later folder overrules an earlier one, but only the command makes a report unshareable.
    """
    saved: dict[str, Any] = {}
    for folder in folders:
        style = saved_style(folder)
        require(not targets(style), f"The report style saved in {folder} names code. Remove that.")
        saved |= style | ({"shareable": True} if saved.get("shareable") else {})
    defaults = yaml.safe_load((CONF / "report" / "default.yaml").read_bytes())
    asked = {
        key: value
        for key, value in composed.items()
        if f"report.{key}" in typed or value != defaults.get(key)
    }
    if isinstance(names := asked.get("names"), dict) and names:
        asked["names"] = saved.get("names", {}) | names
    return composed | saved | asked
