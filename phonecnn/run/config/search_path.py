"""Where Hydra looks for configs: ours, then the user's `--config-dir`."""

from pathlib import Path

import yaml
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import ConfigSearchPath, SearchPathQuery
from omegaconf import DictConfig

from phonecnn.errors import require
from phonecnn.run.config.arguments import CONF


def search_path(config_dir: Path | None) -> ConfigSearchPath:
    path = create_config_search_path(str(CONF.resolve()))
    if config_dir:
        folder = config_dir.expanduser().resolve()
        require(folder.is_dir(), f"{config_dir} is not a folder.")
        for ours in CONF.rglob("*.yaml"):
            theirs = folder / ours.relative_to(CONF)
            require(
                not theirs.exists() or theirs.read_bytes() == ours.read_bytes(),
                f"Hydra would read phonecnn's own {ours.relative_to(CONF)} in place of {theirs}. "
                "Give yours another name.",
            )
        path.prepend("command-line", f"file://{folder}", SearchPathQuery(provider="schema"))
    return path


def require_complete(config: DictConfig, name: str, command: str) -> None:
    """Refuse a primary config of the user's that lacks options of the command's own."""
    ours = yaml.safe_load((CONF / f"{command}.yaml").read_bytes())
    missing = [key for key in ours if key not in ("defaults", *config)]
    require(
        not missing,
        f"The config {name} lacks {', '.join(missing)}. Start it with: "
        f"defaults: [{command}, _self_]",
    )
