"""A value for each layer and each of something else."""

import numpy as np
from matplotlib.figure import Figure

from phonecnn.report.style import SIGNED_MAP


def draw(
    figure: Figure,
    values: np.ndarray,
    rows: list[str],
    columns: list[str],
    xlabel: str,
    ylabel: str,
    quantity: str,
    signed: bool = False,
    top: float | None = None,
) -> None:
    """`values` is (rows, columns), with the first row at the bottom. NaN is grey."""
    axes = figure.subplots()
    top = top or float(np.abs(np.nan_to_num(values)).max()) or 1.0
    colours, bottom = (SIGNED_MAP, -top) if signed else (None, 0)
    image = axes.imshow(
        values, colours, vmin=bottom, vmax=top, origin="lower", aspect="auto", interpolation="none"
    )
    axes.set_facecolor("0.8")
    crowded = sum(map(len, columns)) > 45
    axes.set_xticks(range(len(columns)), columns, rotation=90 * crowded, size="small")
    axes.set_yticks(range(len(rows)), rows, size="small")
    axes.set(xlabel=xlabel, ylabel=ylabel)
    figure.colorbar(image, label=quantity, pad=0.02)
