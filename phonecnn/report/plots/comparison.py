"""A sweep's settings side by side: each seed, and the mean with its interval."""

from textwrap import fill

import numpy as np
from matplotlib.figure import Figure

from phonecnn.report.table_view import heading


def draw(figure: Figure, settings: list[str], metrics: dict[str, list[dict]]) -> None:
    """Each metric has, per setting, its seeds' `values` and their `mean`, `low` and `high`."""
    panels = figure.subplots(1, len(metrics), sharey=True, squeeze=False)[0]
    for axes, (name, groups) in zip(panels, metrics.items(), strict=True):
        for row, group in enumerate(groups):
            if group["low"] is not None:
                axes.hlines(row, group["low"], group["high"], color="C0")
            if group["values"]:
                axes.plot(group["mean"], row, "o", color="C0", markeredgecolor="white", zorder=3)
            if len(group["values"]) > 1:
                axes.scatter(
                    group["values"], np.full(len(group["values"]), row), 90, "0.2", marker="|", lw=1
                )
        axes.set_xlabel(fill(heading(name), 16))
        axes.locator_params(axis="x", nbins=3)
        axes.grid(axis="y", color="0.9")
    panels[0].set_yticks(range(len(settings)), [fill(each, 50) for each in settings])
    panels[0].set_ylim(len(settings) - 0.5, -0.5)
