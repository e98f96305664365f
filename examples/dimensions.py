"""An analysis of your own: in how many directions does each layer vary? See docs/python.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from phonecnn import Analysis, Figure, Section, Subject, Table

Row = dict[str, Any]


@dataclass(frozen=True)
class Dimensions(Analysis[list[Row]]):
    """Each layer's participation ratio on up to `max_tokens` scored tokens, trained and not."""

    name = "dimensions"
    title = "Effective dimensions"

    max_tokens: int = 2000

    def compute(self, subject: Subject) -> list[Row]:
        scored = np.flatnonzero(subject.folds.scored)
        chosen = np.random.default_rng(subject.seed).permutation(scored)[: self.max_tokens]
        control = subject.untrained()
        return [
            {
                "layer": layer,
                "trained": participation_ratio(subject.activations(layer)[chosen]),
                "untrained": participation_ratio(control.activations(layer)[chosen]),
            }
            for layer in subject.layers
        ]

    def sections(self, result: list[Row], history: Sequence[Row] = ()) -> list[Section]:
        metrics = {f"dimensions/{row['layer']}": row["trained"] for row in result}
        tables = [Table("dimensions", "Effective dimensions of each layer", result)]
        if history:  # The metrics of each epoch, on the validation speakers.
            tables.append(Table("dimensions_by_epoch", "During training", list(history)))
        figure = Figure("dimensions", self.title, draw, {"rows": result})
        return [Section(self.name, self.title, metrics=metrics, tables=tables, figures=[figure])]


def participation_ratio(vectors: np.ndarray) -> float:
    """Give the number of equal directions that would spread the variance as evenly."""
    variances = np.linalg.svd(vectors - vectors.mean(0, dtype=float), compute_uv=False) ** 2
    return float(variances.sum() ** 2 / (variances**2).sum()) if variances.any() else 0.0


def draw(figure: Any, rows: list[Row]) -> None:
    axes = figure.subplots()
    for line, marker in (("trained", "o"), ("untrained", "s")):
        axes.plot(
            [row["layer"] for row in rows], [row[line] for row in rows], marker=marker, label=line
        )
    axes.set(xlabel="Layer", ylabel="Participation ratio", ylim=(0, None))
    axes.legend()
