"""A quantity against the layer's width, with a line for each series."""

import numpy as np
from matplotlib.figure import Figure


def draw(figure: Figure, series: dict[str, np.ndarray], ylabel: str) -> None:
    """Each series is (widths, 4): n_h, the value, and its interval. What is unknown is NaN."""
    axes = figure.subplots()
    for number, (name, points) in enumerate(series.items()):
        widths, values, low, high = points.T
        places = np.log2(widths) + 0.2 * ((number + 0.5) / len(series) - 0.5)
        (line,) = axes.plot(places, values, "o-", label=name, markersize=4)
        axes.vlines(places, low, high, color=line.get_color(), linewidth=1)
    widths = np.unique(np.concatenate([points[:, 0] for points in series.values()]))
    axes.set_xticks(np.log2(widths), [f"{width:.0f}" for width in widths])
    axes.set(xlabel="Filters in the first layer, n_h", ylabel=ylabel)
    if len(series) > 1:
        figure.legend(loc="outside right upper", fontsize="small")
