"""Estimates as a table's cells, a figure's line, and a sentence's points."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from phonecnn.analysis.intervals import Estimate

_MISSING = (None, None, None)


def cells(name: str, found: Estimate | None) -> dict[str, float | None]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), found or _MISSING, strict=True))


def line(name: str, points: Iterable[Estimate | None], x: Any = None) -> dict[str, Any]:
    """Give a line for the plot `profiles`."""
    y = np.array([tuple(each or _MISSING) for each in points], dtype=float)
    return {"name": name, "y": y} | ({} if x is None else {"x": np.asarray(x)})


def points(found: Estimate) -> str:
    """Give a difference between shares, with its interval if it has one."""
    if found.low is None or found.high is None:
        return f"{100 * found.value:+.1f} points"
    return f"{100 * found.value:+.1f} points ({100 * found.low:+.1f} to {100 * found.high:+.1f})"
