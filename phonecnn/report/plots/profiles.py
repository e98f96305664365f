"""Lines over a network's layers or a continuum's steps, with intervals, in panels."""

from textwrap import fill

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from phonecnn.report.panel_grid import panel_grid
from phonecnn.report.style import COLOURS

_LETTERS_AN_INCH, _HANDLE = 14, 5
_CONTROLS = {
    "untrained": ("0.35", "--"),
    "probe, on as few tokens": ("#56B4E9", "--"),
    "log-mel input": ("#D55E00", "-."),
    "phone labels alone": ("#009E73", "--"),
    "shuffled": ("0.6", ":"),
    "floor": ("0.6", ":"),
}


def draw(figure: Figure, panels: list[dict], xlabel: str, columns: int | None = None) -> None:
    """A panel has a `ylabel` and `lines`, and may have a `title`, `ticks`, `limits` and a `level`.

    A line has a `name` and `y` (points, 3) as value, low and high, and may have its own `x`.
    A panel that is `logarithmic` leaves out values under zero.
    """
    columns = min(columns or len(panels), len(panels))
    grid = panel_grid(figure, len(panels), columns)
    names = list(dict.fromkeys(line["name"] for panel in panels for line in panel["lines"]))
    coloured = [name for name in names if name not in _CONTROLS]
    styles = {name: (COLOURS[k % len(COLOURS)], "-") for k, name in enumerate(coloured)} | _CONTROLS
    handles = {}
    for axes, panel in zip(grid, panels, strict=True):
        for line in panel["lines"]:
            name, (value, low, high) = line["name"], line["y"].T
            x = line.get("x", np.arange(len(value)))
            colour, style = styles[name]
            marker = "o" if name in coloured or len(value) == 1 else None
            (handles[name],) = axes.plot(x, value, color=colour, ls=style, marker=marker, ms=3)
            if len(value) > 1:
                axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
            else:
                axes.vlines(x, low, high, color=colour)
        if panel.get("logarithmic"):
            axes.set_yscale("log", nonpositive="mask")
            axes.yaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        if "level" in panel:
            axes.axhline(panel["level"], color="0.6", linewidth=0.8, zorder=0)
        if ticks := panel.get("ticks"):
            slanted = (longest := max(map(len, ticks))) > 2 and longest * len(ticks) * columns > 60
            turn: dict = (
                {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
            )
            step = 1 if slanted else -(-len(ticks) * columns // 30)
            axes.set_xticks(range(0, len(ticks), step), ticks[::step], **turn)
        axes.set(xlabel=xlabel, ylabel=panel["ylabel"], title=panel.get("title", ""))
        axes.set_ylim(*panel.get("limits", (None, None)))
    if len(names) > 1:
        room = int(_LETTERS_AN_INCH * figure.get_figwidth())
        labels = [fill(name, room) for name in handles]
        across = int(np.clip(room // (max(map(len, names)) + _HANDLE), 1, 4))
        figure.legend(handles.values(), labels, loc="outside lower center", ncols=across)
