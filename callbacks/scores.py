"""A classifier's scores and layers, which every classifier's run reports."""

from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor

from phonecnn.analyses.scores.classification import classify
from phonecnn.analyses.scores.report.network import network_section
from phonecnn.analyses.scores.report.scores import scores_section
from phonecnn.errors import require, require_count
from phonecnn.layers.view import list_layers
from phonecnn.report.section import Section

from .base import Analysis, Subject


class Scores(Analysis):
    """`draw_per_class` also scores a draw of that many items per class, as Kemper (2015) does."""

    name = "scores"
    title = "Accuracy"

    def __init__(self, draw_per_class: int | None = None, after_fit: bool = True) -> None:
        super().__init__(after_fit=after_fit)
        if draw_per_class is not None:
            require_count("results.scores.draw_per_class", draw_per_class)
        self.draw_per_class = draw_per_class
        self._tested: list[Tensor] = []

    def on_test_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self._tested = []

    def on_test_batch_end(
        self, trainer: pl.Trainer, pl_module: pl.LightningModule, outputs: Any, *_: Any, **__: Any
    ) -> None:
        self._tested.append(outputs)

    def analyse(self, subject: Subject) -> list[Section]:
        model, items = subject.model, subject.items
        if subject.split == "test":
            logits, subsets = torch.cat(self._tested), subject.data.splits.test_subsets
        else:
            with torch.no_grad():
                logits = torch.cat([model(items.read(chunk)) for chunk in items.chunks()])
            subsets = {}
        require(len(logits) == len(items), "Scores need the whole test: unset limit_test_batches.")
        require(logits.isfinite().all(), "The network's outputs are not finite.")
        result = classify(
            logits.float().cpu().numpy(),
            items.label,
            items.speaker,
            model.classes,
            subsets,
            self.draw_per_class,
        )
        layers = list_layers(model.network, model.input_shape)
        return [scores_section(result, subject.split), network_section(layers, model.front_end)]
