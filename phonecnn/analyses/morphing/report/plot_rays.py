"""The determinant of a morph's Jacobian against the distance from the mean."""

import numpy as np
from matplotlib.figure import Figure


def draw(figure: Figure, distances: np.ndarray, panels: dict[str, np.ndarray]) -> None:
    """Each panel has the 2.5th, 5th, 50th, 95th and 97.5th percentile, (5, distances)."""
    row = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (title, percentiles) in zip(row, panels.items(), strict=True):
        axes.fill_between(distances, *percentiles[[0, 4]], color="0.85", lw=0, label="95% of rays")
        axes.fill_between(distances, *percentiles[[1, 3]], color="0.62", lw=0, label="90% of rays")
        axes.plot(distances, percentiles[2], color="black", label="median")
        axes.axhline(0, color="C1", linewidth=0.8, linestyle="--")
        axes.set(title=title, xlabel="Mahalanobis distance", xlim=distances[[0, -1]])
    row[0].set_ylabel("det J / det J at the mean")
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
