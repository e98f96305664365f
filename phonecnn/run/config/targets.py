"""The code that a plain config names."""

from typing import Any


def targets(value: Any) -> list[Any]:
    """Give every `_target_` in a block, however deep."""
    if isinstance(value, dict):
        own = [value["_target_"]] if "_target_" in value else []
        return own + targets(list(value.values()))
    return [x for each in value for x in targets(each)] if isinstance(value, list) else []
