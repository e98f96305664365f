"""A bar for each label, stacked if there are several series, with optional intervals."""

import numpy as np
from matplotlib.figure import Figure


def draw(
    figure: Figure,
    labels: list[str],
    series: dict[str, np.ndarray],
    xlabel: str,
    ylabel: str,
    intervals: np.ndarray | None = None,
    top: float | None = None,
) -> None:
    """`intervals` is (labels, 2), and NaN where there is none."""
    axes = figure.subplots()
    positions, bottom = np.arange(len(labels)), np.zeros(len(labels))
    for name, values in series.items():
        axes.bar(positions, values, bottom=bottom, label=name)
        bottom = bottom + values
    if intervals is not None:
        axes.vlines(positions, intervals[:, 0], intervals[:, 1], color="black", linewidth=1)
    axes.set_xticks(positions, labels, rotation=90 if len(labels) > 12 else 0, size="small")
    axes.set(xlabel=xlabel, ylabel=ylabel, xlim=(-0.7, len(labels) - 0.3), ylim=(0, top))
    if len(series) > 1:
        figure.legend(loc="outside lower center", ncols=min(len(series), 4))
