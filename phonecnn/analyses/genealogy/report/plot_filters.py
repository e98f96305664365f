"""Convolution filters side by side, against time and frequency."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

_COLOURS = "RdBu_r"


def draw(figure: Figure, filters: np.ndarray, scales: dict[str, Any], columns: int) -> None:
    columns = min(columns, len(filters))
    grid = figure.subplots(-(-len(filters) // columns), columns, squeeze=False)
    for index, axes in enumerate(grid.flat):
        if index >= len(filters):
            axes.set_axis_off()
            continue
        draw_with_ticks(axes, filters[index], scales)
        axes.set_title(f"Filter {index}", size="small", pad=3)
        axes.tick_params(labelleft=index % columns == 0)
        axes.tick_params(labelbottom=index + columns >= len(filters))
    figure.supxlabel("Time (ms)", size="medium")
    figure.supylabel(scales["label"], size="medium")
    add_colour_bar(figure, ax=grid, aspect=10 + 5 * len(grid))


def paint(axes: Axes, weights: np.ndarray, extent: tuple[float, float, float, float]) -> None:
    scaled = weights / (np.abs(weights).max() or 1)
    style: dict[str, Any] = {"origin": "lower", "aspect": "auto", "interpolation": "nearest"}
    axes.imshow(scaled, _COLOURS, vmin=-1, vmax=1, extent=extent, zorder=3, **style)


def draw_with_ticks(axes: Axes, weights: np.ndarray, scales: dict[str, Any]) -> None:
    """Draw one filter on axes of its own. `scales` has the value of each of its `rows`."""
    height, width = weights.shape
    paint(axes, weights, (0, width * scales["hop_ms"], -0.5, height - 0.5))
    ticks = sorted({0, height // 2, height - 1})
    axes.set_yticks(ticks, [f"{scales['rows'][tick]:.0f}" for tick in ticks])
    axes.set_xticks(np.linspace(0, width * scales["hop_ms"], 3))
    axes.tick_params(labelsize="small")
    axes.spines[:].set_visible(True)


def add_colour_bar(figure: Figure, **place: Any) -> None:
    colours = ScalarMappable(Normalize(-1, 1), _COLOURS)
    figure.colorbar(colours, label="Weight / largest", ticks=[-1, 0, 1], **place)
