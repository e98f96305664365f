"""From overrides to plain, resolved configs, through Hydra."""

import re
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from datetime import datetime
from difflib import get_close_matches
from itertools import product
from pathlib import Path
from typing import Any, cast

import yaml
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.hydra import Hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep
from hydra.core.singleton import Singleton
from hydra.core.utils import JobRuntime, setup_globals
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.basecontainer import BaseContainer
from omegaconf.errors import OmegaConfBaseException

from phonecnn.errors import UserError, require
from phonecnn.progress import console
from phonecnn.run.config.arguments import Arguments
from phonecnn.run.config.hydra_settings import output_dir, require_honoured
from phonecnn.run.config.overrides import LISTS_OF_PATHS, PATHS, as_hydra_reads, literal
from phonecnn.run.config.search_path import require_complete, search_path
from phonecnn.run.config.values import flatten

Overrides = dict[str, str]
"""Each option's whole override, such as `+a.b=1`, by its key, `a.b`."""

_MOST_VARIATIONS = 20


class Composer:
    """Composes one primary config.

    `choices` has the overrides that each key is swept over, which are the two ends of an interval.
    `sweeps` has them as one override, for a sweeper. `searches` tells whether that is no grid.
    """

    def __init__(self, command: str, arguments: Arguments) -> None:
        self.config_name = arguments.config_name or command
        self.loader = ConfigLoaderImpl(search_path(arguments.config_dir))
        self.values, self.started = arguments.values, datetime.now()
        self.multirun = arguments.multirun
        self.sweeps: Overrides = {}
        self._intervals: set[str] = set()
        self._loaded: dict[tuple[str, ...], DictConfig] = {}
        self.choices = self._expand([as_hydra_reads(each) for each in arguments.overrides])
        config = self.with_hydra(self.first)
        hydra = config.hydra
        if arguments.config_name:
            require_complete(config, arguments.config_name, command)
        self._require_read(self.first, hydra.runtime.choices)
        self.multirun |= hydra.mode == RunMode.MULTIRUN
        self.searches = self.multirun and not hydra.sweeper._target_.endswith(".BasicSweeper")
        if self.multirun:
            preset = [
                f"{key}={value}"
                for key, value in (hydra.sweeper.get("params") or {}).items()
                if key.lstrip("+~") not in self.choices
            ]
            self.choices = self._expand(preset) | self.choices
            self._require_read(self.first, self.with_hydra(self.first).hydra.runtime.choices)
        elif self.swept:
            raise UserError(f"{self.swept[0]} has several values. Add -m to sweep over them.")
        for key in self.swept:
            require(not key.startswith("hydra"), f"{key} is Hydra's own, and cannot be swept.")
            require(
                self.searches or key not in self._intervals,
                f"{self.sweeps[key]} needs a list of values, as in a,b,c, or hydra/sweeper=optuna.",
            )
        if not (arguments.show_config or arguments.info):
            with own_hydra():
                require_honoured(hydra, self.choices, self.multirun)

    @property
    def first(self) -> Overrides:
        return {key: values[0] for key, values in self.choices.items()}

    @property
    def swept(self) -> list[str]:
        return [key for key, values in self.choices.items() if len(values) > 1]

    def jobs(self) -> list[Overrides]:
        return [
            dict(zip(self.choices, each, strict=True)) for each in product(*self.choices.values())
        ]

    def variations(self) -> list[Overrides]:
        """Give the first job, then that job with each other choice, or with a long range's end."""
        jobs = [self.first]
        for key, values in self.choices.items():
            others = values[1:] if len(values) <= _MOST_VARIATIONS else values[-1:]
            jobs += [self.first | {key: text} for text in others]
        return jobs

    def with_hydra(self, overrides: Overrides) -> DictConfig:
        """Compose the first job only once, since a command asks for it many times."""
        if overrides != self.first:
            return self._load(overrides)
        if (key := tuple(overrides.values())) not in self._loaded:
            self._loaded[key] = self._load(overrides)
        return deepcopy(self._loaded[key])

    def _load(self, overrides: Overrides) -> DictConfig:
        try:
            with own_hydra():
                return self.loader.load_configuration(
                    self.config_name, list(overrides.values()), RunMode.RUN, from_shell=True
                )
        except (HydraException, OmegaConfBaseException) as error:
            raise UserError(self._explain(error, overrides)) from None
        except AttributeError:
            if "hydra.sweeper.params" not in overrides:
                raise
            raise UserError(
                "Hydra reads hydra.sweeper.params only from a config. On the command line, give "
                "each option its own values."
            ) from None
        except ValueError as error:
            raise UserError(
                f"One of {' '.join(overrides.values())} names no choice of its group: {error}. "
                "Write none, not null, to switch off callbacks or the logger."
            ) from None

    @contextmanager
    def resolving(self, config: DictConfig) -> Iterator[None]:
        """Let `${hydra:...}` read this config, and `${now:...}` give the command's start."""
        started = self.started

        def setting(key: str) -> Any:
            return OmegaConf.select(cast(DictConfig, HydraConfig.get()), key, throw_on_missing=True)

        with own_hydra():
            HydraConfig.instance().set_config(config)
            OmegaConf.register_new_resolver("now", lambda x: started.strftime(x), replace=True)
            OmegaConf.register_new_resolver("hydra", setting, replace=True)
            try:
                yield
            except OmegaConfBaseException as error:
                raise UserError(f"{error.full_key}: {str(error).splitlines()[0]}") from None

    def environment(self) -> dict[str, str]:
        """Give `hydra.job.env_set`, but for the values that differ between a sweep's jobs."""
        config = self.with_hydra(self.first)
        variables = config.hydra.job.env_set
        with self.resolving(config):
            return {
                name: str(variables[name])
                for name in variables
                if not (self.multirun and OmegaConf.is_interpolation(variables, name))
            }

    def compose(self, overrides: Overrides) -> tuple[dict[str, Any], dict[str, str]]:
        """Give the resolved config, with absolute paths, and the choice made in each group.

        Its entry `typed` lists the options that were given.
        """
        config = self.with_hydra(overrides)
        groups, typed = dict(config.hydra.runtime.choices), set(overrides)
        for key, value in self.values.items():
            typed.update(_assign(config, key, value))
        own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        with self.resolving(config):
            plain: Any = OmegaConf.to_container(own, resolve=True, throw_on_missing=True)
            plain |= output_dir(config.hydra, plain, typed, self.multirun)
        for key in PATHS:
            *groups_above, name = key.split(".")
            holder = plain
            for group in groups_above:
                holder = holder[group] if isinstance(holder.get(group), dict) else {}
            if isinstance(value := holder.get(name), list) and key in LISTS_OF_PATHS:
                holder[name] = [_absolute(str(each)) for each in value]
            elif value is not None and not isinstance(value, dict):
                holder[name] = _absolute(str(value))
        return plain | {"typed": sorted(typed - {"output_dir"})}, groups

    def show(self, arguments: Arguments) -> bool:
        """Print what `--cfg` or `--info` asks for, and tell whether either was given."""
        overrides = list(self.first.values())
        if arguments.show_config == "job" and not arguments.package:
            config, _ = self.compose(self.first)
            del config["typed"]
            console.print(yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
        elif arguments.show_config:
            with own_hydra():
                hydra = Hydra("phonecnn", self.loader)
                hydra.show_cfg(
                    self.config_name, overrides, arguments.show_config, arguments.package
                )
        elif arguments.info:
            with own_hydra():
                Hydra("phonecnn", self.loader).show_info(
                    arguments.info, self.config_name, overrides
                )
        return bool(arguments.show_config or arguments.info)

    def _expand(self, overrides: list[str]) -> dict[str, list[str]]:
        choices: dict[str, list[str]] = {}
        for text in overrides:
            try:
                (override,) = OverridesParser.create(self.loader).parse_overrides([text])
            except HydraException as error:
                raise UserError(f"Cannot read {text!r}: {str(error).splitlines()[0]}") from None
            element = override.get_key_element()
            key, values = element.lstrip("+~"), [text]
            require(
                element != "+callbacks" or key not in choices,
                f"{text} would replace {self.sweeps.get(key)}. Name them in one list, as in "
                "callbacks=[layers,keep_checkpoints].",
            )
            self._intervals.discard(key)
            if isinstance(interval := override.value(), IntervalSweep):
                values = [f"{element}={end}" for end in (interval.start, interval.end)]
                self._intervals.add(key)
            elif override.is_sweep_override():
                found = list(override.sweep_string_iterator())
                require(found, f"{text} gives no value.")
                values = [f"{element}={value}" for value in found]
                if not override.is_range_sweep():  # A sweeper cannot expand a glob.
                    text = f"{element}={','.join(found)}"
            choices[key], self.sweeps[key] = list(dict.fromkeys(values)), text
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
            listed = f"There is no {group}={name}. Choose one of: {', '.join(error.options)}."
            extra = name.partition("_")[0]
            if group.startswith("hydra/") and extra in ("joblib", "optuna", "submitit"):
                return f"{listed} Or install phonecnn with its {extra} extra."
            return listed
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


def _absolute(value: str) -> str:
    """Leave the name of a model on the hub as it is."""
    hub = "hf:" * value.startswith("hf:")
    path = Path(value.removeprefix(hub)).expanduser().resolve()
    return f"{hub}{path}" if not hub or path.is_dir() or "*" in value else value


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
    if composer.show(arguments):
        return None
    require(not composer.multirun, "This command cannot sweep. Leave out hydra.mode.")
    require(not composer.environment(), "This command starts no job. Leave out hydra.job.env_set.")
    return composer.compose(composer.first)[0]
