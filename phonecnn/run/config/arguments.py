"""What a command was asked to do."""

from dataclasses import dataclass
from pathlib import Path

from phonecnn import conf

CONF = Path(conf.__file__).parent


@dataclass(frozen=True)
class Arguments:
    overrides: list[str]
    multirun: bool = False
    show_config: bool = False
    config_dir: Path | None = None
