"""How training went, and which epoch was tested."""

from collections import defaultdict

import numpy as np

from phonecnn.counts import counted
from phonecnn.report.section import Figure, Section, Table

_SPLITS = {"train": "training", "val": "validation"}


def training_section(rows: list[dict[str, float]], tested: int, why: str) -> Section:
    """`rows` hold each epoch's logged values, and its number, from 1, under "epoch"."""
    table = Table("learning_curves", "Each epoch's figures", rows, shown=False)
    panels: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for split, line in _SPLITS.items():
        for key in table.header:
            if key.startswith(f"{split}/"):
                quantity = key.partition("/")[2].replace("_", " ").capitalize()
                panels[quantity][line] = np.array([row.get(key, np.nan) for row in rows])
    epochs = np.array([row["epoch"] for row in rows])
    curves = Figure(
        "learning_curves",
        "Learning curves",
        "curves",
        {"epochs": epochs, "panels": dict(panels), "tested": tested},
        "Training figures are on each epoch's draw, with any dropout and augmentation on.",
        (min(2.6 * len(panels) + 0.6, 9), 2.6),
    )
    return Section(
        name="training",
        title="Training",
        order=70,
        notes=[f"The weights of epoch {tested} of {len(rows)} were tested: {why}."],
        method=f"Training ran for {counted(len(rows), 'epoch')}, and we tested the weights of "
        f"epoch {tested}, {why}.",
        metrics={"train/epochs": len(rows), "train/tested_epoch": tested}
        | {key: value for key, value in rows[tested - 1].items() if key.startswith("val/")},
        tables=[table],
        figures=[curves] if panels else [],
    )
