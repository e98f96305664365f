"""An autoencoder's explained variance, which every autoencoder's run reports."""

import numpy as np
import torch

from phonecnn.analyses.reconstruction.report import reconstruction_section
from phonecnn.analyses.reconstruction.variance import explained_variance
from phonecnn.data.frames import FrameData
from phonecnn.report.section import Section

from .base import Analysis, Subject


class Reconstruction(Analysis):
    """Fails the run if a member's bottleneck has collapsed."""

    name = "reconstruction"
    title = "Reconstruction"

    @torch.no_grad()
    def analyse(self, subject: Subject) -> list[Section]:
        model, items, unit = subject.model, subject.items, subject.model.network.unit
        assert isinstance(subject.data, FrameData)
        result = explained_variance(
            lambda frames: model(frames * unit) / unit,
            model.inputs(subject.data.training_frames()) / unit,
            model.inputs(items.read(np.arange(len(items)))) / unit,
            items.speaker,
            min(model.network.n_h, len(unit)),
        )
        settings = [model.choice.of(member, model.network.init_scale) for member in model.members]
        return [reconstruction_section(result, settings, subject.split, model.network.standardize)]
