"""Estimates as a table's cells, a figure's line, and a sentence's points and layers."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from phonecnn.stats.intervals import FEWEST_SPEAKERS, Estimate
from phonecnn.stats.ranking import Ranking

MEASURES = {"accuracy": "Accuracy", "r2": "R²"}
SYMBOLS = {"class": "classes", "character": "characters"}
"""What a model's output consists of, by its head's `unit`."""
_MISSING = (None, None, None)


def cells(name: str, found: Estimate | None) -> dict[str, float | None]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), found or _MISSING, strict=True))


def line(name: str, points: Iterable[Estimate | None], x: Any = None) -> dict[str, Any]:
    """Give a line for the plot `profiles`."""
    y = np.array([tuple(each or _MISSING) for each in points], dtype=float)
    return {"name": name, "y": y} | ({} if x is None else {"x": np.asarray(x)})


def percent(estimate: Estimate) -> str:
    """Give a share for a sentence, with its interval if it has one."""
    interval = "" if estimate.low is None else f" ({estimate.low:.1%} to {estimate.high:.1%})"
    return f"{estimate.value:.1%}{interval}"


def worded(estimate: Estimate, measure: str) -> str:
    """Give an accuracy or an R² for a sentence."""
    if measure == "accuracy":
        return percent(estimate)
    interval = "" if estimate.low is None else f" ({estimate.low:z.2f} to {estimate.high:z.2f})"
    return f"{estimate.value:z.2f}{interval}"


def roughly(value: float, measure: str = "accuracy") -> str:
    """Give a share in whole per cent, or another measure, for the first screen.

    A share keeps a decimal where rounding would make it all or nothing.
    """
    if measure != "accuracy":
        return f"{value:z.2f}"
    return f"{value:.1%}" if 0 < value < 0.03 or 0.99 < value < 1 else f"{value:.0%}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def points(found: Estimate) -> str:
    """Give a difference between shares, with its interval if it has one."""
    if found.low is None or found.high is None:
        return f"{100 * found.value:+.1f} points"
    return f"{100 * found.value:+.1f} points ({100 * found.low:+.1f} to {100 * found.high:+.1f})"


def moves(change: float) -> str:
    """Give a change in a share as "falls by 0.6 points"."""
    size = f"{abs(100 * change):.1f}"
    if size == "0.0":
        return "stays the same"
    return f"{'rises' if change > 0 else 'falls'} by {size} points"


def named_layers(names: Sequence[str]) -> str:
    """Give "layer 3", or "layers 3, 4 and 7"."""
    return f"layer{'s' * (len(names) > 1)} {listed(names)}"


def listed(texts: Sequence[str], last: str = "and") -> str:
    """Give "a", or "a, b and c"."""
    return f"{', '.join(texts[:-1])} {last} {texts[-1]}" if len(texts) > 1 else "".join(texts)


def rivals(ranking: Ranking, layers: Sequence[str], alone: str) -> str:
    """Say how the layer just named stands to the others. `alone` is said if it beats them all."""
    if len(layers) == 1:
        return ""
    if ranking.tied is None:
        return f" Under {FEWEST_SPEAKERS} speakers cannot show that it differs from the others."
    others = [layers[index] for index in ranking.tied if index != ranking.best]
    if not others:
        return f" {alone}"
    named = "any other layer" if len(others) == len(layers) - 1 > 1 else named_layers(others)
    return f" A paired test cannot tell it from {named}."


def ties(ranking: Ranking, layers: Sequence[str]) -> str:
    """Say in a few words which layers may be as good as the one just named."""
    others = [layers[index] for index in ranking.tied or () if index != ranking.best]
    if len(others) > 3:
        return f"{len(others)} other layers may be as good."
    return f"{capitalised(named_layers(others))} may be as good." if others else ""


def tied_cell(ranking: Ranking, layers: Sequence[str]) -> dict[str, str | None]:
    """List the layers that cannot be told from the best, itself included."""
    return {"tied_layers": " ".join(layers[index] for index in ranking.tied or ()) or None}
