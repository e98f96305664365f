"""The objects that plain configs name by `_target_`, and which of them a saved config may name."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pkgutil import resolve_name
from typing import Any

from phonecnn.errors import UserError, require

# Building one of these runs no code of anyone's choosing.
_HARMLESS = re.compile(r"torch\.(nn|optim|optim\.lr_scheduler)\.[A-Z]\w*")


def build(option: str, config: dict[str, Any], default: Any = None, /, **given: Any) -> Any:
    """Call the config's `_target_`, or else `default`, with its other entries and `given`.

    Entries that have a `_target_` of their own are built first. Unlike Hydra's `instantiate`, this
    never reads a value as an interpolation, and lets a `UserError` through.
    """
    try:
        return bind(option, config, default)(**given)
    except TypeError as error:
        unknown = re.search(r"unexpected keyword argument '(\w+)'", str(error))
        if unknown and unknown[1] in config:
            raise UserError(f"There is no option {option}.{unknown[1]}. Remove it.") from None
        raise


def bind(option: str, config: dict[str, Any], default: Any = None) -> partial[Any]:
    """Give the config's `_target_` with its other entries as keywords, not yet called."""
    settings = {key: nested(f"{option}.{key}", value) for key, value in config.items()}
    name = settings.pop("_target_", None)
    if name is None and default is not None:
        return partial(default, **settings)
    require(name is not None, f"{option} is none of ours. Check its spelling, or give a _target_.")
    try:
        return partial(resolve_name(str(name)), **settings)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(f"{option}._target_ is {name!r}, which does not import: {error}") from None


def nested(option: str, value: Any) -> Any:
    """Give a config's value, with anything that has a `_target_` built, or bound if `_partial_`."""
    if isinstance(value, list):
        return [nested(option, each) for each in value]
    if not (isinstance(value, dict) and "_target_" in value):
        return value
    config = {key: each for key, each in value.items() if key != "_partial_"}
    return bind(option, config) if value.get("_partial_") else build(option, config)


def require_trusted(config: Any, trust: Sequence[str], holder: object) -> None:
    """Refuse a config that names code outside the trusted packages, and import nothing else."""
    require(isinstance(trust, list | tuple), "trust is a list of packages, as in trust=[my_nets].")

    def require_within(name: str, target: str) -> None:
        require(
            any(f"{name}.".startswith(f"{package}.") for package in trust),
            f"{holder} needs {target}, and phonecnn imports no code that a folder names. If you "
            f"trust that code, add {name.partition('.')[0]} to trust=[..].",
        )

    for target in _targets(config):
        if not _HARMLESS.fullmatch(target):
            require_within(target.replace(":", "."), target)
            # A trusted module also holds all that it has imported.
            found = bind("model", {"_target_": target}).func
            require_within(str(getattr(found, "__module__", None)), target)


def _targets(config: Any) -> Iterator[str]:
    if isinstance(config, dict):
        yield from [str(config["_target_"])] if "_target_" in config else []
        config = list(config.values())
    if isinstance(config, list | tuple):
        for each in config:
            yield from _targets(each)
