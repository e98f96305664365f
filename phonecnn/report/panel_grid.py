"""The axes of a figure whose panels stand in rows."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure


def panel_grid(figure: Figure, count: int, columns: int, **options: Any) -> list[Axes]:
    """Give `count` axes, row by row. The last row may be short."""
    grid = figure.subplots(-(-count // columns), columns, squeeze=False, **options).ravel()
    for axes in grid[count:]:
        axes.remove()
    return list(grid[:count])
