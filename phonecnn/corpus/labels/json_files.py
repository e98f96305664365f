"""Label files in JSON, whose faults become messages."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from phonecnn.errors import UserError
from phonecnn.store.user_text import clean_text


@contextmanager
def expecting(path: Path, form: str) -> Iterator[None]:
    """Explain the errors that come of a file which is not JSON, or not of this form."""
    try:
        yield
    except json.JSONDecodeError as error:
        raise UserError(f"{path} is damaged or truncated ({error}). Copy it again.") from error
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise UserError(
            f"{path} is not {form} ({type(error).__name__}: {error}). Export it again."
        ) from error


def as_number(value: Any) -> float:
    if not math.fabs(found := float(value)) < 1e15:
        raise ValueError(f"{value!r} is not a time")
    return found


def as_label(value: Any) -> str:
    return "" if value is None else clean_text(str(value)).strip()
