"""A few features' projections from epoch to epoch, and how selective each layer has become."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from phonecnn.report.style import SIGNED_MAP


def draw(
    figure: Figure,
    epochs: np.ndarray,
    auc: dict[str, np.ndarray],
    shown: np.ndarray,
    patches: dict[str, np.ndarray],
) -> None:
    """`patches` are (shown epochs, units, rows, frames) for each layer."""
    *mosaics, curves = figure.subplots(1, len(patches) + 1)
    for axes, (name, values) in zip(mosaics, patches.items(), strict=True):
        scaled = values / np.abs(values).max((2, 3), keepdims=True).clip(1e-30)
        count, units = values.shape[:2]
        mosaic = np.block([[patch[::-1] for patch in row] for row in scaled])
        extent = -0.5, units - 0.5, count - 0.5, -0.5
        image = axes.imshow(
            mosaic, SIGNED_MAP, vmin=-1, vmax=1, extent=extent, aspect="auto", interpolation="none"
        )
        axes.hlines(np.arange(count + 1) - 0.5, *extent[:2], color="0.3", linewidth=0.8)
        axes.vlines(np.arange(units + 1) - 0.5, *extent[2:], color="0.3", linewidth=0.8)
        axes.set(title=name, xlabel="Unit", xticks=range(units))
        axes.set_yticks(range(count), shown)
    mosaics[0].set_ylabel("Epoch")
    figure.colorbar(image, ax=mosaics, label="Projection (share of its peak)", ticks=[-1, 0, 1])
    for name, values in auc.items():
        curves.plot(epochs, values, marker=".", label=name)
    curves.set(xlabel="Epoch", ylabel="Median best AUC", ylim=(0.5, 1.01))
    curves.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    curves.legend(fontsize="small")
