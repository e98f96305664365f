"""Plain configs: their values by dotted key, and the objects that they name."""

import re
from functools import partial
from pkgutil import resolve_name
from typing import Any

from phonecnn.errors import UserError, require
from phonecnn.run.config.arguments import NOTHING, InMemory


def flatten(config: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in config.items():
        if isinstance(value, dict) and value:
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def build(option: str, config: dict[str, Any], default: Any = None, /, **given: Any) -> Any:
    """Call the config's `_target_`, or else `default`, with its other entries and `given`.

    Entries that have a `_target_` of their own are built first. Unlike Hydra's `instantiate`, this
    never reads a value as an interpolation, and lets a `UserError` through.
    """
    try:
        return bind(option, config, default)(**given)
    except TypeError as error:
        unknown = re.search(r"unexpected keyword argument '(\w+)'", str(error))
        if unknown and unknown[1] in config:
            raise UserError(f"There is no option {option}.{unknown[1]}. Remove it.") from None
        raise


def bind(option: str, config: dict[str, Any], default: Any = None) -> partial[Any]:
    """Give the config's `_target_` with its other entries as keywords, not yet called."""
    settings = {key: _nested(f"{option}.{key}", value) for key, value in config.items()}
    name = settings.pop("_target_", None)
    if name is None and default is not None:
        return partial(default, **settings)
    require(name is not None, f"{option} is none of ours. Check its spelling, or give a _target_.")
    try:
        return partial(resolve_name(str(name)), **settings)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(f"{option}._target_ is {name!r}, which does not import: {error}") from None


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


def _nested(option: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_nested(option, each) for each in value]
    return build(option, value) if isinstance(value, dict) and "_target_" in value else value
