"""A figure's labels as they are drawn: respelled, and without the folders that paths share."""

import os
import re
from collections.abc import Callable, Iterator
from typing import Any

# Unlike a transcription such as /ba/-/pa/, it does not end in a slash.
_PATH = r"(?<![\w/])(?:/[\w.][\w.@=+-]*){2,}(?![\w/.@=+-])"


def renamed(value: Any, names: dict[str, str]) -> Any:
    """Rename the strings in lists, which is where a figure's data hold labels."""
    if isinstance(value, dict):
        return {key: renamed(each, names) for key, each in value.items()}
    if isinstance(value, list):
        return [
            str(names.get(each, each)) if isinstance(each, str) else renamed(each, names)
            for each in value
        ]
    return value


def without_shared_folder(data: dict[str, Any]) -> dict[str, Any]:
    """Keep of each path what tells it from the others, since a whole one fits no legend."""
    paths = [path for text in _texts(data) for path in re.findall(_PATH, text)]
    shared = os.path.commonprefix(paths).rpartition("/")[0]  # noqa: RUF071 (cut at a slash)
    if not shared:
        return data
    start = re.compile(rf"(?<![\w/]){re.escape(shared)}/")
    return _each_text(data, lambda text: start.sub("", text))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(each)


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {_each_text(key, change): _each_text(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [_each_text(each, change) for each in value]
    return change(value) if isinstance(value, str) else value
