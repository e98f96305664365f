"""A value for each ordered pair of labels."""

from collections.abc import Iterable

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter


def draw(
    figure: Figure,
    values: np.ndarray,
    labels: list[str],
    xlabel: str,
    ylabel: str,
    quantity: str,
    edges: Iterable[float] = (),
    logarithmic: bool = False,
    limits: Iterable[float | None] = (None, None),
) -> None:
    """Lines are drawn at `edges`. A logarithmic scale shows all that is under 0.1 as 0.1."""
    axes = figure.subplots()
    shown, norm = (values.clip(0.1), "log") if logarithmic else (values, "linear")
    image = axes.imshow(shown, norm=norm, clim=tuple(limits), interpolation="nearest")
    for edge in edges:
        axes.axhline(edge, color="white", linewidth=0.8)
        axes.axvline(edge, color="white", linewidth=0.8)
    axes.set_xticks(
        range(len(labels)), labels, rotation=90 if len(labels) > 16 else 0, size="small"
    )
    axes.set_yticks(range(len(labels)), labels, size="small")
    axes.set(xlabel=xlabel, ylabel=ylabel)
    ticks = LogLocator(subs=(1, 2, 5)) if logarithmic else None
    bar = figure.colorbar(image, label=quantity, shrink=0.8, format="{x:g}", ticks=ticks)
    bar.ax.yaxis.set_minor_formatter(NullFormatter())
