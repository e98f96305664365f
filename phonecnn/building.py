"""The objects that plain configs name by `_target_`, and which of them a saved config may name."""

import re
from collections.abc import Sequence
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
    return partial(find(option, name), **settings)


def find(option: str, target: Any) -> Any:
    """Import what an option's `_target_` names."""
    require(
        target is not None, f"{option} is none of ours. Check its spelling, or give a _target_."
    )
    try:
        return resolve_name(str(target))
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(
            f"{option}._target_ is {target!r}, which does not import: {error}"
        ) from None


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
            is_trusted(name, trust),
            f"{holder} needs {target}, and phonecnn imports no code that a folder names. If you "
            f"trust that code, add {name.partition('.')[0]} to trust=[..].",
        )

    for target in map(str, targets(config)):
        if not _HARMLESS.fullmatch(target):
            require_within(target.replace(":", "."), target)
            # A trusted module also holds all that it has imported.
            found = find("model", target)
            require_within(str(getattr(found, "__module__", None)), target)


def is_trusted(name: str, packages: Sequence[str]) -> bool:
    """Tell whether a dotted name lies in one of the packages."""
    return any(f"{name}.".startswith(f"{package}.") for package in packages)


def targets(value: Any) -> list[Any]:
    """Give every `_target_` in a config, however deep."""
    if isinstance(value, dict):
        own = [value["_target_"]] if "_target_" in value else []
        return own + targets(list(value.values()))
    return [x for each in value for x in targets(each)] if isinstance(value, list | tuple) else []
