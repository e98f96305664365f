"""The share of each layer's units that is selective for each label, in panels on one scale."""

from itertools import groupby

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter


def draw(
    figure: Figure,
    panels: dict[str, np.ndarray],
    layers: list[str],
    labels: list[str],
    families: list[str],
) -> None:
    """Each panel is (layers, labels). `families` names the group of each label, or is blank."""
    grid = figure.subplots(len(panels), squeeze=False)[:, 0]
    top = max(0.05, *(np.nan_to_num(values).max() for values in panels.values()))
    groups = [(name, len(list(members))) for name, members in groupby(families)]
    ends = np.cumsum([count for _, count in groups]) - 0.5
    middles = [end - count / 2 for (_, count), end in zip(groups, ends, strict=True)]
    for axes, (title, values) in zip(grid, panels.items(), strict=True):
        image = axes.imshow(values, "Blues", vmin=0, vmax=top, aspect="auto", interpolation="none")
        axes.set(facecolor="0.85", ylabel="Layer")
        axes.set_title(title, loc="left", pad=16 if any(families) else None)
        axes.set_xticks(range(len(labels)), labels, rotation=90, size="small")
        axes.set_yticks(range(len(layers)), layers, size="small")
        axes.spines[:].set(visible=True, color="0.6")
        for end in ends[:-1]:
            axes.axvline(end, color="0.3", linewidth=0.8)
        above = axes.get_xaxis_transform()
        for (name, _), middle in zip(groups, middles, strict=True):
            axes.text(middle, 1, name, transform=above, ha="center", va="bottom", size="small")
    figure.colorbar(
        image, ax=grid, label="Selective units", format=PercentFormatter(1, 0), pad=0.02
    )
