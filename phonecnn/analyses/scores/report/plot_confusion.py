"""A confusion matrix, each row as shares of its class."""

import numpy as np
from matplotlib.figure import Figure


def draw(figure: Figure, counts: np.ndarray, labels: list[str]) -> None:
    totals = counts.sum(1, keepdims=True)
    shares = np.ma.masked_array(counts / totals.clip(1), np.broadcast_to(totals == 0, counts.shape))
    axes = figure.subplots()
    axes.set_facecolor("0.85")
    image = axes.imshow(shares, vmin=0, vmax=1, cmap="Blues", interpolation="nearest")
    axes.set_xticks(range(len(labels)), labels, rotation=90, size="small")
    axes.set_yticks(range(len(labels)), labels, size="small")
    axes.set(xlabel="Predicted class", ylabel="True class")
    axes.spines[:].set_visible(True)
    figure.colorbar(image, label="Share of the true class's items", shrink=0.7)
