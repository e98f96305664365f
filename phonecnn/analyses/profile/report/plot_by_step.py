"""For each target, a line for each layer over the steps of a training."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from phonecnn.report.panel_grid import panel_grid


def draw(
    figure: Figure,
    panels: list[dict],
    layers: list[str],
    steps: np.ndarray,
    xlabel: str,
    columns: int,
) -> None:
    """A panel has a `title`, a `ylabel` and `values` (layers, steps)."""
    columns = min(columns, len(panels))
    grid = panel_grid(figure, len(panels), columns)
    colours = colormaps["viridis"](np.linspace(0, 0.92, len(layers)))
    for index, (axes, panel) in enumerate(zip(grid, panels, strict=True)):
        axes.set_prop_cycle(color=colours)
        lines = axes.plot(steps, panel["values"].T, marker=".", markersize=3, linewidth=1)
        axes.set(title=panel["title"], ylabel=panel["ylabel"])
        axes.set_xlabel(xlabel * (index + columns >= len(panels)))
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    figure.legend(
        lines[::-1],
        layers[::-1],
        title="Layer",
        loc="outside right center",
        fontsize="small",
        ncols=-(-len(layers) // (10 * -(-len(panels) // columns))),
    )
