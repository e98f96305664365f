"""Overrides as users type them, rewritten so that Hydra reads paths and names as text."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from phonecnn.errors import require

PATHS = (
    "data.root",
    "data.labels",
    "data.speakers",
    "data.phones",
    "analyses.continua.stimuli",
    "analyses.recordings.files",
    "dictionary",
    "output_dir",
    "source",
    "weights",
)
OF_CHECKPOINTS = ("source", "weights")
LISTS_OF_PATHS = (*OF_CHECKPOINTS, "analyses.recordings.files")
"""These paths may also be lists."""
_OUTPUTS = ("output_dir", "hydra.run.dir", "hydra.sweep.dir")
_TEXTS = ("data.tier", "data.speaker_pattern", "logger.project", "logger.entity", "report.font")
_LISTS_OF_NAMES = ("data.val_speakers", "data.test_speakers", "data.words", "logger.tags")


def as_hydra_reads(override: str) -> str:
    """Quote what Hydra would refuse, split at a comma, or take for a number."""
    key, equals, value = override.partition("=")
    require(
        equals or key.startswith("~"),
        f"{override!r} is not an option. Options look like data.root=/my/corpus, without spaces "
        "around the equals sign, and a value that holds spaces needs quotes.",
    )
    name = key.lstrip("+")
    if name in (*PATHS, *_OUTPUTS, *_TEXTS):
        require(value, f"{name} is empty. If its value came from a shell variable, is that set?")
    if not value or value == "null" or value[0] in "'\"":
        return override
    listed = name in LISTS_OF_PATHS and value[0] + value[-1] == "[]" and not Path(value).exists()
    if name in (*PATHS, *_OUTPUTS) and not listed:
        whole = name in _OUTPUTS or Path(value).expanduser().exists()
        paths = [value] if whole else re.findall(r"(?:\$\{[^}]*\}|[^,])+", value)
        return f"{key}={','.join(map(_path, paths))}"
    if name in _LISTS_OF_NAMES or listed:
        lists = re.findall(r"""\[((?:(?<=[\[,])(?:'[^']*'|"[^"]*")|[^\]])*)\]""", value) or [value]
        return f"{key}={','.join(map(_list_of_names, lists))}"
    if name == "report.names":
        return f"{key}=" + re.sub(r""":\s*([^,{}'"\s][^,{}]*)""", _quoted_entry, value)
    if name in _TEXTS or not (value[0] in "[{" or _parses(override)):
        return f"{key}={quoted(value)}"
    return override


def quoted(text: str) -> str:
    """Give text as a value that neither Hydra's grammar nor an interpolation changes."""
    return QuotedString(literal(text), Quote.single).with_quotes()


def literal(value: Any) -> Any:
    """Give a value from Python as a plain one, in which no text is an interpolation."""
    if isinstance(value, Mapping):
        return {str(key): literal(each) for key, each in value.items()}
    if isinstance(value, str | Path):
        return re.sub(r"(\\*)\$\{", r"\1\1\\${", str(value))
    if hasattr(value, "tolist"):  # Of NumPy or pandas.
        return literal(value.tolist())
    return [literal(each) for each in value] if isinstance(value, Sequence) else value


def _path(text: str) -> str:
    """Leave an interpolation, such as `${now:%H}`, to Hydra, unless a real folder has its name."""
    named = [each for each in (Path(text), *Path(text).parents) if "${" in each.name]
    if named and not named[0].expanduser().exists():
        return QuotedString(text, Quote.single).with_quotes()
    return quoted(text)


def _quoted_entry(entry: re.Match[str]) -> str:
    return f":{quoted(entry[1].strip())}"


def _list_of_names(inside: str) -> str:
    names = [name.strip() for name in re.findall(r"""\s*'[^']*'|\s*"[^"]*"|[^,]+""", inside)]
    values = [name if name[0] in "'\"" else quoted(name) for name in names if name]
    return f"[{','.join(values)}]"


def _parses(override: str) -> bool:
    try:
        OverridesParser.create().parse_override(override)
    except HydraException:
        return False
    return True
