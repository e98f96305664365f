"""A job's first-layer filters, and their genealogy over a sweep of widths."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np
from torch import Tensor, nn

from phonecnn.analyses.base import Analysis, Rows
from phonecnn.analyses.genealogy.families import Family, Width, compare_seeds, trace_families
from phonecnn.analyses.genealogy.filter_angles import angles
from phonecnn.analyses.genealogy.report.generation import generation_section, read_generation
from phonecnn.analyses.genealogy.report.trees import families_section
from phonecnn.encoders.base import Encoder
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
        model = subject.encoder.model
        if not (model and model.arguments is not None and subject.encoder.drawn is None):
            return "It needs a convnet that phonecnn trained, since it must know the start."
        if _filters(subject.encoder, subject.encoder.network) is None:
            return "The network does not start with filters on the cells of its spectrogram."
        return None

    def compute(self, subject: Subject) -> Turned:
        encoder, model = subject.encoder, subject.encoder.model
        assert model
        now, start = (_filters(encoder, x) for x in (encoder.network, model.at_start().network))
        assert now is not None and start is not None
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


def _filters(encoder: Encoder, network: nn.Module) -> np.ndarray | None:
    """Give the first convolution's (n_h, rows, frames), if each weight lies on one cell."""
    weighted = (x for x in encoder.known.values() if x.kind in ("conv", "dense"))
    first = next(weighted, None)
    if not (first and first.kind == "conv" and first.fields):
        return None
    weights = cast(Tensor, network.get_submodule(first.module).weight).detach().cpu().double()
    # A convolution over time alone has the rows as its channels.
    filters = weights[:, 0] if weights.ndim == 4 else weights
    filters = filters.mT if weights.ndim == 4 and first.time_axis == 2 else filters
    fits = filters.shape[1:] == tuple(field.size for field in first.fields)
    return filters.numpy() if fits else None


def _find_families(jobs: list[SweepJob]) -> list[Family]:
    """Group the jobs, in an order that depends on their settings alone.

    Each family has every width of the sweep.
    """
    members = [_member(job) for job in jobs]
    option, widths_by_value = _width_option(jobs, members)
    families: dict[str, Family] = {}
    for job, member in zip(jobs, members, strict=True):
        value = job.settings.get(option)
        width = widths_by_value.get(value) if member.filters is None else len(member.filters)
        if width:
            settings = {key: each for key, each in job.settings.items() if key != option}
            settings["seed"] = job.folder.read_config()["seed"]
            name = describe_settings(settings)
            family = Family(settings, name, describe_settings(settings, without=("seed",)), {})
            families.setdefault(name, family).members[width] = member
    widths = sorted({width for family in families.values() for width in family.members})
    return [
        replace(family, members={width: family.members.get(width, Width()) for width in widths})
        for family in sorted(families.values(), key=_order)
    ]


def _width_option(jobs: list[SweepJob], members: list[Width]) -> tuple[str, dict[Any, int]]:
    """Find the swept option that sets the number of filters, and the number that each value gives.

    A job that failed has no filters. If the option is that very number, it still has a width.
    """
    drawn = [
        (job, x.filters) for job, x in zip(jobs, members, strict=True) if x.filters is not None
    ]
    for option in dict.fromkeys(key for job in jobs for key in job.settings if key != "seed"):
        pairs = {(job.settings.get(option), len(filters)) for job, filters in drawn}
        widths = dict(pairs)
        one_to_one = len(pairs) == len(widths) == len(set(widths.values()))
        if pairs and one_to_one and all(value == width for value, width in pairs):
            values = (job.settings.get(option) for job in jobs)
            return option, {x: x for x in values if type(x) is int and x > 0}
        if len(pairs) > 1 and one_to_one and len({x.shape[1:] for _, x in drawn}) == 1:
            return option, widths
    return "", {}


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
