"""Groups of bars, each a share."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from phonecnn.report.panel_grid import panel_grid


def draw(figure: Figure, panels: list[dict], labels: list[str], xlabel: str, ylabel: str) -> None:
    """A panel has a `title` and `series`, each with a value for every label."""
    grid = panel_grid(figure, len(panels), 1, sharey=True)
    colours = dict(
        zip(
            dict.fromkeys(x for each in panels for x in each["series"]),
            ("C0", "0.35", "0.7"),
            strict=False,
        )
    )
    for axes, panel in zip(grid, panels, strict=True):
        count = len(panel["series"])
        for place, (name, values) in enumerate(panel["series"].items()):
            x = np.arange(len(labels)) + 0.8 * ((place + 0.5) / count - 0.5)
            bars = axes.bar(x, values, 0.8 / count, label=name, color=colours[name])
            axes.bar_label(bars, [f"{100 * each:.1f}" for each in values], size="x-small")
        axes.set_xticks(range(len(labels)), labels)
        axes.set(ylabel=ylabel, title=panel["title"])
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    grid[-1].set_xlabel(xlabel)
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
