"""Users' mistakes, which are shown as a message and never as a traceback."""

import traceback
from collections.abc import Collection
from pathlib import Path


class UserError(Exception):
    """Bad input. The message names the file or the option, and says what to do."""


def require(condition: object, message: str) -> None:
    """Raise a `UserError` unless the condition holds."""
    if not condition:
        raise UserError(message)


def require_choice(option: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not among the choices."""
    require(
        isinstance(value, str) and value in choices,
        f"{option} is {value!r}. Choose one of: {', '.join(choices)}.",
    )


def require_count(option: str, value: object, least: int = 1) -> None:
    """Refuse a value that is not a whole number of at least `least`."""
    require(
        isinstance(value, int) and not isinstance(value, bool) and value >= least,
        f"{option} is {value!r}. Give a whole number of at least {least}.",
    )


def require_number(option: str, value: object, least: float, below: float = float("inf")) -> None:
    """Refuse a value outside [least, below)."""
    limit = "" if below == float("inf") else f" and below {below:g}"
    require(
        isinstance(value, int | float) and not isinstance(value, bool) and least <= value < below,
        f"{option} is {value!r}. Give a number of at least {least:g}{limit}.",
    )


def require_path(option: str, path: Path) -> None:
    require(path.exists(), f"{option} is {path}, which does not exist. Check the path.")


def require_file(option: str, path: Path) -> None:
    require(path.is_file(), f"{option} is {path}, which is not a file. Check the path.")


def explain(error: Exception) -> str:
    """Give the reason for a failure. One that is no fault of the input prints its traceback."""
    if isinstance(error, UserError | OSError):
        return str(error)
    traceback.print_exception(error)
    return f"{type(error).__name__}: {error}"
