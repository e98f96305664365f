"""A job's first-layer filters, from which its sweep makes the genealogy."""

from typing import Any

import numpy as np

from phonecnn.analyses.genealogy.filter_angles import angles
from phonecnn.analyses.genealogy.report.generation import generation_section
from phonecnn.report.section import Section

from .base import Analysis, Subject


class Generation(Analysis):
    """Records the filters of the model that is tested, and how far training has turned them."""

    name = "generation"
    title = "First-layer filters"

    def analyse(self, subject: Subject) -> list[Section]:
        model = subject.model
        untrained = type(model)(model.front_end, model.classes, model.seed, **model.settings)
        filters = _filters(model)
        turned = angles(filters, _filters(untrained)).diagonal()
        return [generation_section(filters, turned, model.front_end)]


def _filters(model: Any) -> np.ndarray:
    return model.network.conv1.weight[:, 0].detach().cpu().double().numpy()
