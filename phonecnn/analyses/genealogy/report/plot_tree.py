"""Figure 1 of ten Bosch & Boves (2018): a column of filters per width, joined to their parents."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from phonecnn.analyses.genealogy.report.plot_filters import add_colour_bar, draw_with_ticks, paint

_WIDTH = 0.46


def draw(figure: Figure, generations: list[dict[str, Any]], scales: dict[str, Any]) -> None:
    """Each generation has `n_h`, `status` and `filters`, and if linked `parents` and `angles`."""
    axes = figure.subplots()
    most = max(each["n_h"] for each in generations)
    places, ticked = np.zeros(0), False
    for x, each in enumerate(generations):
        count, above = each["n_h"], places
        if each["filters"] is None:
            axes.text(x + _WIDTH / 2, 0.5, each["status"], ha="center", color="C1", weight="bold")
            continue
        order = np.arange(count)
        if each["parents"] is not None:
            order = np.lexsort((each["angles"], -above[each["parents"]]))
        places = np.empty(count)
        places[order] = 1 - (np.arange(count) + 0.5) / count
        half = min(0.42 / count, 0.6 / max(most, 4))
        for index, (weights, y) in enumerate(zip(each["filters"], places, strict=True)):
            box = (x, y - half, _WIDTH, 2 * half)
            if index == order[-1] and not ticked:
                _draw_labelled(axes, box, weights, scales)
            else:
                paint(axes, weights, (x, x + _WIDTH, y - half, y + half))
                axes.add_patch(Rectangle(box[:2], *box[2:], fill=False, linewidth=0.4, zorder=4))
            _label(axes, x + _WIDTH + 0.015, y, str(index), ha="left", color="0.45")
            if each["parents"] is not None:
                start = above[each["parents"][index]]
                corners = [x - 1 + _WIDTH + 0.1, x - 0.17, x], [start, y, y]
                axes.plot(*corners, color="0.5", linewidth=0.7)
                _label(axes, x - 0.015, y, f"{each['angles'][index]:.0f}°", ha="right", va="bottom")
        ticked = True
    titles = [f"n_h = {each['n_h']}" for each in generations]
    axes.set_xticks(np.arange(len(generations)) + _WIDTH / 2, titles)
    axes.tick_params(length=0, labeltop=True, labelbottom=False, labelleft=False)
    axes.set(xlim=(-0.45, len(generations) - 0.4), ylim=(0, 1))
    axes.spines[:].set_visible(False)
    add_colour_bar(figure, ax=axes, location="bottom", shrink=0.3, aspect=20, pad=0.01)


def _draw_labelled(
    axes: Axes, box: tuple[float, float, float, float], weights: np.ndarray, scales: dict[str, Any]
) -> None:
    inset = axes.inset_axes(box, transform=axes.transData)
    draw_with_ticks(inset, weights, scales)
    inset.set_xlabel("Time (ms)", size="small")
    inset.set_ylabel(scales["label"], size="small")


def _label(axes: Axes, x: float, y: float, text: str, va: str = "center", **style: Any) -> None:
    axes.text(x, y, text, size="x-small", va=va, in_layout=False, **style)
