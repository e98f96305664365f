"""Keywords from Python, as a command's arguments."""

import json
from collections.abc import Mapping
from typing import Any

from phonecnn.run.config.arguments import CONF, Arguments


def as_arguments(options: Mapping[str, Any]) -> Arguments:
    """Tell the choices of config groups, such as `model="phone_cnn"`, from the values of options.

    A block's options are a dict, whose `name` is the choice if the block is a group.
    """
    arguments = Arguments([])

    def add(key: str, value: Any) -> None:
        group = key.replace(".", "/")
        if not (CONF / group).is_dir() or (value is None and key not in ("logger", "callbacks")):
            arguments.values[key] = dict(value) if isinstance(value, Mapping) else value
        elif key == "model" and isinstance(value, Mapping) and "_target_" in value:
            arguments.overrides.append("model=own")
            arguments.values[key] = dict(value)
        elif isinstance(value, Mapping):
            for name, each in value.items():
                add(key if name == "name" else f"{key}.{name}", each)
        else:
            choice = f"[{','.join(value)}]" if value and not isinstance(value, str) else value
            arguments.overrides.append(f"{group}={choice or 'none'}")

    for key, value in options.items():
        if not (key == "experiment" and value is None):
            add(key, _with_names(value))
    return arguments


def _with_names(value: Any) -> Any:
    """Let a `_target_` be the class itself."""
    if not isinstance(value, Mapping):
        return value
    named = {key: _with_names(each) for key, each in value.items()}
    if callable(kind := named.get("_target_")):
        named["_target_"] = f"{kind.__module__}.{kind.__qualname__}"
    return named


def record_of(made: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """Give the entry of a config that stands for an object in memory."""
    kind = type(made)
    plain = json.loads(json.dumps(dict(options), default=lambda value: type(value).__name__))
    return {"_target_": f"{kind.__module__}.{kind.__qualname__}", "in_memory": True, **plain}
