"""From format 1 to format 2. Files are migrated as they are read, and stay as they are on disk."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from phonecnn.store.corrections import CORRECTIONS

Plain = dict[str, Any]

# A block of a config is known by the end of its `_target_`, or else by its name.
# These are the options that format 1 lacked, with the values that do what it did.
_ADDED: dict[str, Plain] = {
    "features": {"level": "absolute"},
    **{kind: {"skip_bad": False} for kind in ("SegmentData", "ContextData", "FrameData", "data")},
    "probes": {"method": "ridge"},
    "Removal": {"fit_tokens": 1000},
}
_REMOVED: dict[str, tuple[str, ...]] = {"Layers": ("kl_components",)}
# These options had another default, or another value in an `experiment=`, than the one given here.
_NEW_DEFAULTS: dict[str, Plain] = {
    "Continua": {"vowels": ["ih", "eh"]},
}


def migrate_config(config: Plain) -> Plain:
    """Give a job's config with `first_format: 1`, which stays with the folder for good.

    `provenance.format` marks results of that format, until the job is tested again.
    """
    if config["format_version"] > 1:
        return config
    config = deepcopy(config) | {"typed": [], "first_format": 1}
    config.setdefault("features", {})  # An analysis had none.
    for _, kind, block in _blocks(config):
        _migrate_block(kind, block)
    if "provenance" in config:
        config["provenance"]["format"] = 1
    return config


def with_former_defaults(wanted: Plain, saved: Plain) -> Plain:
    """Give the config that a command stands for in a folder whose config is `saved`.

    In a folder that was begun in format 1, what was not typed means what it meant then.
    """
    if saved.get("first_format") != 1:
        return wanted
    wanted = deepcopy(wanted) | {"first_format": 1}
    before = {(name, kind): block for name, kind, block in _blocks(saved)}
    for name, kind, block in _blocks(wanted):
        former = dict(_ADDED.get(kind, {}))
        for option, default in _NEW_DEFAULTS.get(kind, {}).items():
            if block.get(option) == default:
                former[option] = before.get((name, kind), block).get(option)
        block |= {key: x for key, x in former.items() if f"{name}.{key}" not in wanted["typed"]}
    return wanted


def migrate_checkpoint(checkpoint: Plain) -> Plain:
    """Change the checkpoint in place, since its tensors may be large."""
    ours = checkpoint["phonecnn"]
    if ours["format_version"] == 1:
        _migrate_block("features", ours["front_end"]["settings"])
    return checkpoint


def migrate_section(section: Plain) -> Plain:
    """Say which of its figures came from methods that have since been corrected."""
    if section["format_version"] > 1 or section["error"]:
        return section
    return section | {"outdated": CORRECTIONS.get(section["name"], "")}


def _migrate_block(kind: str, block: Plain) -> None:
    block |= deepcopy(_ADDED.get(kind, {}))
    for option in _REMOVED.get(kind, ()):
        block.pop(option, None)


def _blocks(config: Plain, prefix: str = "") -> Iterator[tuple[str, str, Plain]]:
    """Give each block at any depth, with its dotted name and its kind."""
    for key, block in config.items():
        if isinstance(block, dict):
            name = f"{prefix}{key}"
            target = str(block.get("_target_", ""))
            yield name, target.rpartition(".")[2] if target.startswith("phonecnn.") else name, block
            yield from _blocks(block, f"{name}.")
