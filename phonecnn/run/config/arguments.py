"""What a command was asked to do."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import phonecnn.conf

CONF = Path(phonecnn.conf.__file__).parent


@dataclass(frozen=True)
class Arguments:
    """A command's overrides and Hydra's flags.

    `values` are options from Python, by dotted key. No grammar reads them.
    """

    overrides: list[str]
    multirun: bool = False
    show_config: str | None = None
    config_dir: Path | None = None
    values: dict[str, Any] = field(default_factory=dict)
    config_name: str | None = None
    info: str | None = None
    package: str | None = None


@dataclass(frozen=True)
class InMemory:
    """What Python hands to a job and no config can hold.

    `source` is an `nn.Module` or a `Subject`. `objects` are analyses and callbacks, by the dotted
    key of the config's entry that records them.
    """

    source: Any = None
    objects: dict[str, Any] = field(default_factory=dict)


NOTHING = InMemory()
