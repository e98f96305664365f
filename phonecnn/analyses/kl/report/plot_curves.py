"""Each class's separation against the epoch, a panel for each stage, and the input's beside."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator


def draw(
    figure: Figure,
    classes: list[str],
    stages: list[dict],
    inputs: np.ndarray,
    quantity: str = "Mean KL between phones (nats)",
    chance: float | None = None,
) -> None:
    """A stage has `epochs`, a `mean` (epochs, classes), a `band` (2, ...) and any `floor`s."""
    widths = [len(stage["epochs"]) for stage in stages]
    *panels, last = figure.subplots(
        1, len(stages) + 1, sharey=True, width_ratios=[*widths, sum(widths) / 12]
    )
    for axes, stage in zip(panels, stages, strict=True):
        epochs = stage["epochs"]
        for index, name in enumerate(classes):
            colour = f"C{index}"
            axes.fill_between(epochs, *stage["band"][..., index], color=colour, alpha=0.15, lw=0)
            axes.plot(epochs, stage["mean"][:, index], color=colour, label=name)
        if len(stage["floor"]):
            axes.axhspan(min(stage["floor"]), max(stage["floor"]), color="0.75", label="floor")
        if chance is not None:
            axes.axhline(chance, color="0.5", linestyle=":", label="chance")
        axes.set(title=stage["title"], xlabel="Epoch", xlim=epochs[[0, -1]])
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    places = np.arange(len(classes))
    last.scatter(places, inputs, c=[f"C{index}" for index in places], s=14)
    last.set(title="Input", xticks=[], xlim=(-1.5, len(classes) + 0.5))
    panels[0].set_ylabel(quantity)
    if chance is None:
        panels[0].set_ylim(bottom=0)
    figure.legend(*panels[-1].get_legend_handles_labels(), loc="outside lower center", ncols=4)
