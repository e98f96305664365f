"""A job's first-layer filters, and their genealogy over a sweep of widths."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from torch import nn

from phonecnn.analyses.base import Analysis, Rows
from phonecnn.analyses.genealogy.families import Family, Width, compare_seeds, trace_families
from phonecnn.analyses.genealogy.filter_angles import angles
from phonecnn.analyses.genealogy.report.generation import generation_section, read_generation
from phonecnn.analyses.genealogy.report.trees import families_section
from phonecnn.errors import require_count
from phonecnn.features.front_end import FrontEnd
from phonecnn.report.section import Section
from phonecnn.report.sections.sweep import describe_settings
from phonecnn.store.run_folder import SweepJob
from phonecnn.subject.subject import Subject


class Turned(NamedTuple):
    """Filters (n_h, rows, frames), and each one's angle in degrees from its start."""

    filters: np.ndarray
    degrees: np.ndarray
    front_end: FrontEnd


@dataclass(frozen=True)
class FirstFilters(Analysis[Turned]):
    """The first convolution's filters, and how far training has turned them."""

    name = "generation"
    title = "First-layer filters"

    def unsupported(self, subject: Subject) -> str | None:
        encoder = subject.encoder
        trained = encoder.model and encoder.drawn is None
        if trained and any(layer.kind == "conv" for layer in encoder.known.values()):
            return None
        return "It needs a convnet that phonecnn trained, since it must know the start."

    def compute(self, subject: Subject) -> Turned:
        encoder, model = subject.encoder, subject.encoder.model
        assert model
        first = next(layer for layer in encoder.known.values() if layer.kind == "conv")
        now, start = (
            _filters(x, first.module) for x in (encoder.network, model.at_start().network)
        )
        return Turned(now, angles(now, start).diagonal(), model.front_end)

    def sections(self, result: Turned, history: Rows = ()) -> list[Section]:
        return [generation_section(*result)]


def genealogy_section(
    jobs: list[SweepJob], draws: int = 999, shift_rows: int = 1, shift_frames: int = 3
) -> Section | None:
    """The reducer: a tree for each seed and each other swept setting, and the seeds compared."""
    require_count("reducers.genealogy.draws", draws, least=19)
    require_count("reducers.genealogy.shift_rows", shift_rows, least=0)
    require_count("reducers.genealogy.shift_frames", shift_frames, least=0)
    families, shifts = _find_families(jobs), (shift_rows, shift_frames)
    trees, repeats = trace_families(families, shifts, draws), compare_seeds(families, shifts, draws)
    return families_section(trees, repeats, shifts, draws)


def _filters(network: nn.Module, module: str) -> np.ndarray:
    return network.get_parameter(f"{module}.weight")[:, 0].detach().cpu().double().numpy()


def _find_families(jobs: list[SweepJob]) -> list[Family]:
    """Group the keyword jobs, in an order that depends on their settings alone.

    Each family has every width of the sweep.
    """
    families: dict[str, Family] = {}
    for job in jobs:
        config = job.folder.read_config()
        width = config["model"].get("n_h")
        if config["model"]["_target_"].endswith("KeywordCNN") and type(width) is int and width > 0:
            settings = {key: value for key, value in job.settings.items() if key != "model.n_h"}
            settings["seed"] = config["seed"]
            name = describe_settings(settings)
            family = Family(settings, name, describe_settings(settings, without=("seed",)), {})
            families.setdefault(name, family).members[width] = _member(job)
    widths = sorted({width for family in families.values() for width in family.members})
    return [
        replace(family, members={width: family.members.get(width, Width()) for width in widths})
        for family in sorted(families.values(), key=_order)
    ]


def _member(job: SweepJob) -> Width:
    if not job.folder.finished:
        return Width(job.status, job.name)
    metrics = job.folder.read_metrics()
    if drawn := read_generation(job.folder.path):
        return Width(job.status, job.name, metrics, drawn["filters"], drawn["scales"])
    return Width("missing", job.name, metrics)


def _order(family: Family) -> list[tuple[float, str]]:
    values = family.settings.values()
    return [(each, "") if isinstance(each, int | float) else (0, str(each)) for each in values]
