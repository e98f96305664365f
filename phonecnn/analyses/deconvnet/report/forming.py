"""How the convolutional features formed during training."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from phonecnn.analyses.deconvnet.report import plot_forming
from phonecnn.report.section import Figure, Section, Table

_EPOCHS, _LAYERS = 6, 3


def forming_section(history: Sequence[dict[str, Any]]) -> Section:
    """Each entry has its `epoch`, and under `layers` what `snapshot` gave."""
    names = list(history[0]["layers"])
    rows = [
        {"epoch": entry["epoch"], "layer": name, "firing": seen["firing"], "best_auc": seen["auc"]}
        for entry in history
        for name, seen in entry["layers"].items()
    ]
    shown = spread(history, _EPOCHS)
    patches = {
        name: np.stack([entry["layers"][name]["patches"].cpu().numpy() for entry in shown])
        for name in spread(names, _LAYERS)
    }
    data = {
        "epochs": np.array([entry["epoch"] for entry in history]),
        "auc": {name: np.array([x["layers"][name]["auc"] for x in history]) for name in names},
        "shown": np.array([entry["epoch"] for entry in shown]),
        "patches": patches,
    }
    caption = (
        "The first features of each layer, projected from their top validation input at that "
        "epoch. Each cell is a receptive field, with time across and frequency upwards. On the "
        "right is the median, over the features that fire, of each one's best AUC."
    )
    size = 9.0, max(2.6, 1.0 + 0.6 * len(shown))
    return Section(
        name="forming",
        title="Features forming",
        order=45,
        tables=[Table("forming", "Features at each epoch", rows, shown=False)],
        figures=[Figure("forming", "Features forming", plot_forming.draw, data, caption, size)],
    )


def spread(values: Sequence[Any], most: int) -> list[Any]:
    """Choose at `most` so many, evenly from the first to the last."""
    count = min(len(values), most)
    return [values[round(index)] for index in np.linspace(0, len(values) - 1, count)]
