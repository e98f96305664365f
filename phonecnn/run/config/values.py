"""Plain configs: their values by dotted key, and the objects that they name."""

from typing import Any

from phonecnn.building import build
from phonecnn.errors import require
from phonecnn.run.config.arguments import NOTHING, InMemory

NOT_OF_CORPUS = ("max_utterances", "batch_size", "new_speakers")
"""The `data.*` options of an analysis that do not say how its corpus is read."""


def flatten(config: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in config.items():
        if isinstance(value, dict) and value:
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def build_each(option: str, configs: dict[str, Any] | None, given: InMemory = NOTHING) -> list[Any]:
    """Build a group of named entries. An entry set to null is switched off."""
    built = []
    for name, config in (configs or {}).items():
        key = f"{option}.{name}"
        require(isinstance(config, dict | None), f"{key} is {config!r}. Give its options, or null.")
        if config and config.get("in_memory"):
            require(key in given.objects, f"{key} was in memory. Call phonecnn from Python again.")
            built.append(given.objects[key])
        elif config:
            built.append(build(key, config))
    return built
