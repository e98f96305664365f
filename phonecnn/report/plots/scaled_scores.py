"""Scores by layer, coloured by how far each lies between its control and 1."""

import numpy as np
from matplotlib.figure import Figure

from phonecnn.report.style import SIGNED_MAP


def draw(
    figure: Figure,
    scaled: np.ndarray,
    texts: list[list[str]],
    targets: list[str],
    layers: list[str],
) -> None:
    """`scaled` is (targets, layers), with the first target at the top. `texts` go in its cells."""
    axes = figure.subplots()
    image = axes.imshow(scaled, SIGNED_MAP, vmin=-1, vmax=1, aspect="auto", interpolation="none")
    axes.set_facecolor("0.8")
    size = "small" if len(layers) <= 16 else "xx-small"
    for (row, column), value in np.ndenumerate(scaled):
        colour = "white" if abs(value) > 0.6 else "black"
        axes.text(column, row, texts[row][column], ha="center", va="center", c=colour, size=size)
    crowded = max(map(len, layers)) * len(layers) > 60
    turn: dict = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(range(len(layers)), layers, **turn)
    axes.set_yticks(range(len(targets)), targets)
    axes.set_xlabel("Layer")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    bar = figure.colorbar(image, pad=0.02, extend="min", ticks=[-1, -0.5, 0, 0.5, 1], aspect=15)
    bar.set_label("0: control, 1: perfect")
