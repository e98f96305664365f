"""A sweep's folder may come from anyone, so only the command names code that is not ours."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from phonecnn.building import targets
from phonecnn.errors import require
from phonecnn.progress import console
from phonecnn.run.config.arguments import CONF
from phonecnn.run.config.composing import Overrides
from phonecnn.store.run_folder import damaged

# What is built to check that an earlier job's inputs are still the same.
_OPENED = ("data", "features", "source", "report")


def allowed_reducers(
    saved: list[dict[str, Any]], commanded: list[dict[str, Any]]
) -> dict[str, Any]:
    """Give the command's reducers, and those of earlier jobs that are our own."""
    asked = {k: v for each in [*commanded, commanded[0]] for k, v in each["reducers"].items()}
    found = {k: v for each in saved for k, v in each["reducers"].items() if v}
    allowed = {}
    for name, block in found.items():
        target = block.get("_target_") if isinstance(block, dict) else None
        if target in _ours("reducers") and targets(block) == [target]:
            allowed[name] = block
        elif name not in asked:
            console.print(f"reducers.{name} is left out, since only an earlier job names it.")
    return allowed | asked


def require_plain(overrides: Overrides, record: Path) -> None:
    """Refuse saved overrides of Hydra's own settings, some of which import a package."""
    for key, text in overrides.items():
        named = str(text).partition("=")[0].lstrip("+~")
        require(named == key and "hydra" not in key, damaged(record))


def require_commanded(
    config: dict[str, Any], commanded: list[dict[str, Any]], folder: Path
) -> None:
    """Refuse an earlier job whose swept values name code that this command does not."""
    for block in _OPENED:
        named = [target for each in commanded for target in targets(each.get(block))]
        for target in targets(config.get(block)):
            require(
                target in named or target in _ours(block),
                f"{folder} names the code {target}, and this command does not. Sweep over that "
                "value too, or give another output_dir.",
            )
    require(
        config.get("trust") in [each.get("trust") for each in commanded],
        f"{folder} was made with another trust. Give the same, or another output_dir.",
    )


@cache
def _ours(block: str) -> list[str]:
    """Give the targets that our own configs name in a block, or in the group of that name."""
    found = []
    for path in CONF.rglob("*.yaml"):
        config = yaml.safe_load(path.read_bytes()) or {}
        found += targets(config if path.parent.name == block else config.get(block))
    return found
