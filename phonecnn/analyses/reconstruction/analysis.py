"""An autoencoder's explained variance, which every autoencoder's run reports."""

from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
import torch

from phonecnn.analyses.base import Analysis, Rows
from phonecnn.analyses.reconstruction.report import reconstruction_section
from phonecnn.analyses.reconstruction.variance import KeptVariance, explained_variance
from phonecnn.data.frames import FrameData
from phonecnn.report.section import Section
from phonecnn.subject.subject import Subject


class Rebuilt(NamedTuple):
    kept: KeptVariance
    settings: list[dict[str, float]]
    split: str
    standardized: bool


@dataclass(frozen=True)
class ExplainedVariance(Analysis[Rebuilt]):
    """Each run's share of the variance, beside PCA's. A collapsed bottleneck fails the job."""

    name = "reconstruction"
    title = "Reconstruction"

    def unsupported(self, subject: Subject) -> str | None:
        return None if subject.encoder.ensemble else "The model does not rebuild its input."

    @torch.no_grad()
    def compute(self, subject: Subject) -> Rebuilt:
        model, items = subject.encoder.ensemble, subject.items
        assert model
        network, unit = model.network, model.network.unit
        kept = explained_variance(
            rebuild=lambda frames: model(frames * unit) / unit,
            training=model.inputs(cast(FrameData, subject.data).training_frames()) / unit,
            held_out=model.inputs(items.read(np.arange(len(items)))) / unit,
            speakers=items.speaker,
            width=min(network.n_h, len(unit)),
        )
        settings = [model.choice.of(member, network.init_scale) for member in model.members]
        return Rebuilt(kept, settings, subject.split, network.standardize)

    def describe(self, subject: Subject) -> str:
        return (
            f"We measured the share of the {subject.split} speakers' variance that each "
            "autoencoder rebuilt, beside PCA of the bottleneck's width."
        )

    def sections(self, result: Rebuilt, history: Rows = ()) -> list[Section]:
        return [reconstruction_section(*result)]
