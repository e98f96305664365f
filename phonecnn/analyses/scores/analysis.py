"""A classifier's scores and layers, which every classifier's run reports."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from phonecnn.analyses.base import Analysis, Rows
from phonecnn.analyses.scores.classification import Classification, classify
from phonecnn.analyses.scores.report.network import network_section
from phonecnn.analyses.scores.report.scores import scores_section
from phonecnn.errors import require, require_count
from phonecnn.features.front_end import FrontEnd
from phonecnn.layers.layer import Layer
from phonecnn.report.section import Section
from phonecnn.subject.subject import Subject


class Scored(NamedTuple):
    classification: Classification
    split: str
    layers: list[Layer]
    parameters: int
    front_end: FrontEnd


@dataclass(frozen=True)
class ClassScores(Analysis[Scored]):
    """Accuracy. `draw_per_class` also scores so many items per class, as Kemper (2015) does."""

    name = "scores"
    title = "Accuracy"

    draw_per_class: int | None = None

    def __post_init__(self) -> None:
        if self.draw_per_class is not None:
            require_count("results.scores.draw_per_class", self.draw_per_class)

    def unsupported(self, subject: Subject) -> str | None:
        return None if subject.encoder.output else "The model gives no classes of its own."

    def compute(self, subject: Subject) -> Scored:
        encoder: Any = subject.encoder
        tokens, split = subject.token_arrays, subject.split
        chosen = np.flatnonzero(tokens.split == split)
        (logits,) = subject.vectors(chosen, [encoder.output])
        require(np.isfinite(logits).all(), "The network's outputs are not finite.")
        result = classify(
            logits,
            tokens.label[chosen],
            tokens.speaker[chosen],
            encoder.model.classes,
            subsets=subject.data.splits.test_subsets if split == "test" else {},
            draw_per_class=self.draw_per_class,
        )
        parameters = sum(weight.numel() for weight in encoder.network.parameters())
        return Scored(result, split, encoder.listed, parameters, encoder.model.front_end)

    def describe(self, subject: Subject) -> str:
        return (
            f"We scored the {subject.split} speakers by accuracy and by balanced accuracy, which "
            "is the mean recall of the classes."
        )

    def sections(self, result: Scored, history: Rows = ()) -> list[Section]:
        return [
            scores_section(result.classification, result.split),
            network_section(result.layers, result.parameters, result.front_end),
        ]
