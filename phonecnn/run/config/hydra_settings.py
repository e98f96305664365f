"""Hydra's own settings. Each is honoured or refused, and none is ignored."""

from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any, cast

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from phonecnn.errors import require
from phonecnn.run.config.values import flatten

_HONOURED = (
    "mode",
    "searchpath",
    "run.dir",
    "sweep.dir",
    "sweeper",
    "launcher",
    "job.name",
    "job.env_set",
    "job.env_copy",
    "job.config",
)
_FILLED_IN = ("runtime", "overrides", "job.override_dirname", "job.config_name")
_LOGGING = ("job_logging", "hydra_logging")
# These say what happens here in any case.
_AS_HERE = {"job.chdir": False, "output_subdir": None, "verbose": False}
_WHY = {
    "sweep.subdir": "A job's folder is named by its settings, so that a sweep can be extended.",
    "job.chdir": "A job never changes the working directory.",
    "output_subdir": "A run's folder has its config.yaml instead.",
    "callbacks": "Use a Lightning callback for a job, and a reducer for a sweep.",
}


def require_honoured(hydra: DictConfig, typed: Collection[str], multirun: bool) -> None:
    """Refuse a setting, from the command or a config, that would have no effect."""
    values = _flat(hydra)
    changed = [key for key, value in values.items() if value != _defaults().get(key)]
    given = [key[len("hydra.") :].replace("/", ".") for key in typed if key.startswith("hydra")]
    silent = [key for key in _LOGGING if hydra.runtime.choices.get(f"hydra/{key}") == "none"]
    for key in [*given, *(key for key in changed if not _within(key, _FILLED_IN))]:
        as_here = key in _AS_HERE and values.get(key) == _AS_HERE[key]
        why = "".join(f" {text}" for name, text in _WHY.items() if _within(key, [name]))
        require(
            as_here or _within(key, [*_HONOURED, *silent]),
            f"phonecnn cannot honour hydra.{key}. Leave it out.{why}",
        )
    for key in given:
        require(
            multirun or "mode" in given or not _within(key, ["sweeper", "launcher"]),
            f"hydra.{key} acts only in a sweep. Add -m.",
        )
    require(
        not (multirun and "mode" in given and hydra.mode == RunMode.RUN),
        "Give -m or hydra.mode=RUN, not both.",
    )


def output_dir(
    hydra: DictConfig, config: dict[str, Any], typed: Collection[str], multirun: bool
) -> dict[str, str]:
    """Give the config's `output_dir` entry, if `hydra.run.dir` or `hydra.sweep.dir` sets it.

    Of the two names for the folder, one that was typed overrules one in a config.
    """
    mode = "sweep" if multirun else "run"
    key = f"hydra.{mode}.dir"
    is_default = _flat(hydra[mode])["dir"] == _defaults()[f"{mode}.dir"]
    if key not in typed and (is_default or "output_dir" in typed):
        return {}
    require("output_dir" in config, f"This command takes no {key}.")
    folder, other = hydra[mode].dir, config["output_dir"]
    if other and (key in typed) == ("output_dir" in typed):
        require(
            Path(str(other)).expanduser().resolve() == Path(folder).expanduser().resolve(),
            f"output_dir is {other}, but {key} is {folder}. Give only one of them.",
        )
    return {"output_dir": folder}


@cache
def _defaults() -> dict[str, Any]:
    loader = ConfigLoaderImpl(create_config_search_path(None))
    return _flat(loader.load_configuration(None, [], RunMode.RUN).hydra)


def _flat(block: DictConfig) -> dict[str, Any]:
    return flatten(cast(dict[str, Any], OmegaConf.to_container(block)))


def _within(key: str, blocks: Collection[str]) -> bool:
    return any(f"{key}.".startswith(f"{block}.") for block in blocks)
