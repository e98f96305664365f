"""One coefficient over time, and each member's copy of it."""

import numpy as np
from matplotlib.figure import Figure


def draw(
    figure: Figure, times: np.ndarray, original: np.ndarray, outputs: np.ndarray, name: str
) -> None:
    axes = figure.subplots()
    lines = axes.plot(times, outputs.T, color="0.2", linewidth=0.6, alpha=0.6)
    lines[0].set_label("outputs, one line per run")
    axes.plot(times, original, "--", color="C1", linewidth=1.2, label="input")
    axes.set(xlabel="Time (ms)", ylabel=f"{name}, minus the utterance's mean")
    axes.margins(x=0)
    figure.legend(loc="outside upper center", ncols=2)
