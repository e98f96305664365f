"""For each target, a map of the layers by the steps of a training."""

import numpy as np
from matplotlib.figure import Figure

from phonecnn.report.panel_grid import panel_grid
from phonecnn.report.style import SIGNED_MAP

_MOST_STEPS, _MOST_LAYERS = 7, 26


def draw(
    figure: Figure,
    panels: list[dict],
    layers: list[str],
    steps: np.ndarray,
    xlabel: str,
    columns: int,
) -> None:
    """A panel has a `title`, `values` (layers, steps) and the cells that are `marked`, or None."""
    columns = min(columns, len(panels))
    grid = panel_grid(figure, len(panels), columns, sharey=True)
    top = min(max(float(np.abs(np.nan_to_num(x["values"])).max()) for x in panels), 1.0) or 1.0
    across = range(0, len(steps), -(-len(steps) // _MOST_STEPS))
    upwards = range(0, len(layers), -(-len(layers) // _MOST_LAYERS))
    for index, (axes, panel) in enumerate(zip(grid, panels, strict=True)):
        image = axes.imshow(
            panel["values"],
            SIGNED_MAP,
            vmin=-top,
            vmax=top,
            origin="lower",
            aspect="auto",
            interpolation="none",
        )
        if panel["marked"] is not None:
            layer, step = np.nonzero(panel["marked"])
            size = min(12, 240 / len(steps))
            axes.scatter(step, layer, size, "black", edgecolors="white", linewidths=size / 24)
        labels = [f"{steps[place]:,}" for place in across]
        crowded = sum(map(len, labels)) > 24
        axes.set_xticks(across, labels, size="small", rotation=45 * crowded)
        axes.set_yticks(upwards, [layers[place] for place in upwards], size="small")
        axes.set(title=panel["title"], facecolor="0.8")
        axes.set_xlabel(xlabel * (index + columns >= len(panels)))
        axes.set_ylabel("Layer" * (index % columns == 0))
    label = "Score (0: untrained, 1: perfect)"
    figure.colorbar(image, ax=grid, label=label, aspect=40, pad=0.02)
