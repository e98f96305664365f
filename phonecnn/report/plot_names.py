"""A figure's plot as a name in a saved section, and back.

A run folder may come from anyone, so a name never imports code of the user's by itself.
"""

import inspect
import re
import secrets
from collections.abc import Callable, Sequence
from pkgutil import resolve_name

from phonecnn.building import is_trusted
from phonecnn.errors import UserError

Plot = Callable[..., None]
"""Takes a Matplotlib figure, and a `Figure`'s data as keywords."""

_OURS = re.compile(r"phonecnn\.(report\.plots\.|analyses\.\w+\.report\.plot_)\w+:draw")
_given: dict[str, Plot] = {}


def plot_name(plot: Plot) -> str:
    """Name a plot as `module:function`. This process can draw it from then on."""
    if inspect.isfunction(plot) and "<" not in plot.__qualname__:
        name = f"{plot.__module__}:{plot.__qualname__}"
    else:  # A lambda or a closure shares its name with others.
        name = f"unnamed:{secrets.token_hex(6)}"
    _given[name] = plot
    return name


def find_plot(plot: str | Plot) -> Plot | None:
    """Give a plot's function, or None for one of the user's that this process was not given."""
    if callable(plot):
        return plot
    return resolve_name(_in_full(plot)) if is_our_plot(plot) else _given.get(plot)


def is_our_plot(plot: str | Plot) -> bool:
    return isinstance(plot, str) and bool(_OURS.fullmatch(_in_full(plot)))


def _in_full(name: str) -> str:
    return name if ":" in name else f"phonecnn.report.plots.{name}:draw"


def import_trusted(name: str, packages: Sequence[str]) -> None:
    """Make a named plot known, if it is defined in one of these packages."""
    module = name.partition(":")[0]
    if not is_trusted(module, packages):
        return
    try:
        plot = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(f"The plot {name} does not import: {error}. Check PYTHONPATH.") from None
    if getattr(plot, "__module__", None) == module:
        _given[name] = plot
