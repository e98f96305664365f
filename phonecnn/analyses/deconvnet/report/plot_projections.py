"""Rows of projections, each at its own place in frequency and time."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from phonecnn.report.style import SIGNED_MAP

_TITLE_LETTERS = 17


def draw(figure: Figure, rows: list[list[dict[str, Any]]], ylabel: str) -> None:
    """Each panel has a `title`, `labels`, `values` and the centres of its `rows` and `times`.

    It may have a `source`: a list of its input's label.
    """
    grid = figure.subplots(len(rows), max(map(len, rows)), squeeze=False)
    for line, panels in zip(grid, rows, strict=True):
        for axes in line[len(panels) :]:
            axes.set_axis_off()
        for axes, panel in zip(line, panels, strict=False):
            values = panel["values"] / (np.abs(panel["values"]).max() or 1)
            image = axes.imshow(
                values,
                SIGNED_MAP,
                vmin=-1,
                vmax=1,
                origin="lower",
                aspect="auto",
                interpolation="none",
            )
            lines = panel["title"], " ".join(panel["labels"]) or "–"
            title = axes.set_title("\n".join(lines), pad=3)
            fitting = min(_TITLE_LETTERS / max(map(len, lines)), 1)
            title.set_fontsize(fitting * title.get_fontproperties().get_size_in_points())
            for label in panel.get("source", []):
                axes.set_xlabel(f"from {label}", size="small", color="0.35", labelpad=1)
            for axis, centres in ((axes.xaxis, panel["times"]), (axes.yaxis, panel["rows"])):
                ticks = np.unique(np.linspace(0, len(centres) - 1, 3).astype(int))
                axis.set_ticks(ticks, [f"{value:.0f}" for value in centres[ticks]], size="x-small")
            axes.tick_params(length=2, pad=1.5, color="0.5")
            axes.spines[:].set(visible=True, color="0.6", linewidth=0.6)
    figure.supxlabel("Time (ms)", size="medium")
    figure.supylabel(ylabel, size="medium")
    label = "Projection (share of its peak)"
    figure.colorbar(image, ax=grid, label=label, ticks=[-1, 0, 1], aspect=14 * len(rows), pad=0.02)
