"""From overrides to plain, resolved configs, through Hydra."""

import re
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import product
from pathlib import Path
from typing import Any, cast

import yaml
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.singleton import Singleton
from hydra.core.utils import JobRuntime, setup_globals
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.basecontainer import BaseContainer
from omegaconf.errors import OmegaConfBaseException

from phonecnn.errors import UserError, require
from phonecnn.progress import console
from phonecnn.run.config.arguments import CONF, Arguments
from phonecnn.run.config.overrides import PATHS, as_hydra_reads, literal, quoted
from phonecnn.run.config.values import flatten

Overrides = dict[str, str]
"""Each option's whole override, such as `+a.b=1`, by its key, `a.b`."""


class Composer:
    """Composes one primary config. `choices` has the overrides that each key is swept over."""

    def __init__(self, config_name: str, arguments: Arguments) -> None:
        self.config_name = config_name
        self.loader = ConfigLoaderImpl(create_config_search_path(str(CONF.resolve())))
        self.values = arguments.values
        typed = [as_hydra_reads(override) for override in arguments.overrides]
        if arguments.config_dir:
            require(arguments.config_dir.is_dir(), f"{arguments.config_dir} is not a folder.")
            typed.append(f"hydra.searchpath=[{quoted(f'file://{arguments.config_dir.resolve()}')}]")
        self.choices = self._expand(typed)
        hydra = self.with_hydra(self.jobs()[0]).hydra
        self._require_read(self.jobs()[0], hydra.runtime.choices)
        self.multirun = arguments.multirun or hydra.mode == RunMode.MULTIRUN
        if self.multirun:
            require(
                hydra.sweeper._target_.endswith("BasicSweeper"),
                "Only Hydra's grid sweeper works here. Leave out hydra/sweeper.",
            )
            preset = [f"{key}={value}" for key, value in (hydra.sweeper.params or {}).items()]
            self.choices = self._expand(preset) | self.choices
        elif self.swept:
            raise UserError(f"{self.swept[0]} has several values. Add -m to sweep over them.")

    @property
    def swept(self) -> list[str]:
        return [key for key, values in self.choices.items() if len(values) > 1]

    def jobs(self) -> list[Overrides]:
        return [
            dict(zip(self.choices, each, strict=True)) for each in product(*self.choices.values())
        ]

    def with_hydra(self, overrides: Overrides) -> DictConfig:
        try:
            with own_hydra():
                return self.loader.load_configuration(
                    self.config_name, list(overrides.values()), RunMode.RUN, from_shell=True
                )
        except (HydraException, OmegaConfBaseException) as error:
            raise UserError(self._explain(error, overrides)) from None
        except ValueError as error:
            raise UserError(
                f"One of {' '.join(overrides.values())} names no choice of its group: {error}. "
                "Write none, not null, to switch off callbacks or the logger."
            ) from None

    def compose(self, overrides: Overrides) -> tuple[dict[str, Any], dict[str, str]]:
        """Give the resolved config, with absolute paths, and the choice made in each group.

        Its entry `typed` lists the options that were given.
        """
        config = self.with_hydra(overrides)
        groups, typed = dict(config.hydra.runtime.choices), set(overrides)
        for key, value in self.values.items():
            typed.update(_assign(config, key, value))
        try:
            own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
            with own_hydra():
                plain: Any = OmegaConf.to_container(own, resolve=True, throw_on_missing=True)
        except OmegaConfBaseException as error:
            raise UserError(f"{error.full_key}: {str(error).splitlines()[0]}") from None
        for key in PATHS:
            group, _, name = key.rpartition(".")
            holder = plain.get(group, {}) if group else plain
            if (value := holder.get(name)) is not None and not isinstance(value, dict):
                hub = "hf:" * str(value).startswith("hf:")
                path = Path(str(value).removeprefix(hub)).expanduser().resolve()
                holder[name] = f"{hub}{path}" if not hub or path.is_dir() else value
        return plain | {"typed": sorted(typed - {"output_dir"})}, groups

    def _expand(self, overrides: list[str]) -> dict[str, list[str]]:
        choices = {}
        for text in overrides:
            try:
                override = OverridesParser.create(self.loader).parse_override(text)
            except HydraException as error:
                raise UserError(f"Cannot read {text!r}: {str(error).splitlines()[0]}") from None
            values = [text]
            if override.is_sweep_override():
                require(
                    override.is_discrete_sweep(), f"{text} needs a list of values, as in a,b,c."
                )
                key = override.get_key_element()
                values = [f"{key}={value}" for value in override.sweep_string_iterator()]
            choices[override.get_key_element().lstrip("+~")] = list(dict.fromkeys(values))
        return choices

    def _require_read(self, overrides: Overrides, groups: Container[str]) -> None:
        """Refuse an added option outside every block, such as `+lr=0.1`, which nothing reads."""
        added = [key for key, text in overrides.items() if text[0] == "+" and key not in groups]
        others = {key: text for key, text in overrides.items() if key not in added}
        blocks = self.with_hydra(others) if added else {}
        for key in added:
            if key.partition(".")[0] not in blocks:
                raise UserError(self._no_option(key, others))

    def _explain(self, error: Exception, overrides: Overrides) -> str:
        message = str(error)
        if isinstance(error, MissingConfigException) and error.options:
            group, _, name = str(error.missing_cfg_file).rpartition("/")
            return f"There is no {group}={name}. Choose one of: {', '.join(error.options)}."
        unknown = re.match(r"Could not override '(.+?)'", message)
        if not unknown or unknown[1] not in overrides:
            cause = f" {str(error.__cause__).splitlines()[0]}" if error.__cause__ else ""
            return message.split("\n\nConfig search path")[0] + cause
        others = {key: value for key, value in overrides.items() if key != unknown[1]}
        return self._no_option(unknown[1], others)

    def _no_option(self, key: str, others: Overrides) -> str:
        config, groups = self.compose(others)
        return (
            _unknown(key, [*flatten(config), *groups])
            + ("Any other Trainer argument takes a plus: +trainer.… " * ("trainer." in key))
            + "Add --cfg job to see every option."
        )


@contextmanager
def own_hydra() -> Iterator[None]:
    """Set Hydra's global state for this block alone, since the caller may be a Hydra app."""
    instances, resolvers = Singleton._instances, BaseContainer._resolvers
    theirs = {
        kind: instances.pop(kind, None) for kind in (version.VersionBase, JobRuntime, HydraConfig)
    }
    BaseContainer._resolvers = dict(resolvers)
    try:
        version.setbase("1.3")
        JobRuntime().set("name", "phonecnn")
        setup_globals()
        yield
    finally:
        BaseContainer._resolvers = resolvers
        for kind, instance in theirs.items():
            instances.pop(kind, None)
            instances.update({kind: instance} if instance else {})


def _assign(config: DictConfig, key: str, value: Any) -> list[str]:
    """Set an option, or each of a dict's within a block, and give the keys that were set."""
    known = flatten(cast(Any, OmegaConf.to_container(config)))
    is_block = any(each.startswith(f"{key}.") for each in known)
    is_object = isinstance(value, dict) and "_target_" in value
    if isinstance(value, dict) and is_block and not is_object:
        return [done for name, x in value.items() for done in _assign(config, f"{key}.{name}", x)]
    may_be_new = is_object or key == "in_memory" or key.startswith("trainer.")
    require(key in known or is_block or may_be_new, _unknown(key, known).strip())
    try:
        OmegaConf.update(config, key, literal(value), merge=False, force_add=True)
    except OmegaConfBaseException:
        raise UserError(
            f"{key} is {value!r}. Give numbers, texts, paths, lists or dicts."
        ) from None
    return [key]


def _unknown(key: str, known: Iterable[str]) -> str:
    close = get_close_matches(key, list(known), n=1)
    return f"There is no option {key}. " + (f"Did you mean {close[0]}? " if close else "")


def single_config(config_name: str, arguments: Arguments) -> dict[str, Any] | None:
    """Give the config of a command that cannot sweep, or None if it was only to be shown."""
    require(not arguments.multirun, "This command cannot sweep. Leave out -m.")
    composer = Composer(config_name, arguments)
    config, _ = composer.compose(composer.jobs()[0])
    if arguments.show_config:
        show_config(config)
        return None
    return config


def show_config(config: dict[str, Any]) -> None:
    options = {key: value for key, value in config.items() if key != "typed"}
    console.print(yaml.safe_dump(options, sort_keys=False, allow_unicode=True))
