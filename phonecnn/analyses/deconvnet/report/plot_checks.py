"""Each feature's value in each check, by layer, with the failing range shaded."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure


def draw(figure: Figure, layers: list[str], panels: list[dict[str, Any]]) -> None:
    """A panel has a `name`, `values` per layer and a `limit`, which they must be `above` or not."""
    for axes, panel in zip(figure.subplots(1, len(panels), sharey=True), panels, strict=True):
        for row, values in enumerate(panel["values"]):
            offsets = np.linspace(-0.25, 0.25, len(values) + 2)[1:-1]
            axes.plot(values, row + offsets, "o", color="C0", markersize=3, alpha=0.8)
        low, high = min(axes.get_xlim()[0], -0.05), max(axes.get_xlim()[1], 1)
        failing = low if panel["above"] else high
        axes.axvspan(panel["limit"], failing, color="C1", alpha=0.15, linewidth=0)
        axes.set(xlabel=panel["name"], xlim=(low, high), ylim=(len(layers) - 0.5, -0.5))
        axes.set_yticks(range(len(layers)), layers)
