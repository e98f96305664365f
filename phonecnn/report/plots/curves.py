"""Lines against the epoch, a panel for each quantity."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator


def draw(
    figure: Figure, epochs: np.ndarray, panels: dict[str, dict[str, np.ndarray]], tested: int
) -> None:
    names = list(dict.fromkeys(name for lines in panels.values() for name in lines))
    for axes, (quantity, lines) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        for name, values in lines.items():
            known = np.isfinite(values)
            marker = "." if known.sum() <= 30 else None
            axes.plot(
                epochs[known], values[known], f"C{names.index(name)}", marker=marker, label=name
            )
        axes.axvline(tested, color="0.5", linestyle=":", label="tested")
        axes.set(xlabel="Epoch", ylabel=quantity)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    handles = {line.get_label(): line for axes in figure.axes for line in axes.lines}
    figure.axes[0].legend(handles=list(handles.values()))
