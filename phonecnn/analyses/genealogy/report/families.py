"""A sweep's keyword jobs, grouped into those that differ only in `model.n_h`."""

from dataclasses import dataclass, field
from typing import Any

from phonecnn.analyses.genealogy.report.generation import Recorded, read_generation
from phonecnn.report.sections.sweep import describe_settings
from phonecnn.store.run_folder import SweepJob

_WIDTH = "model.n_h"


@dataclass(frozen=True)
class Width:
    """One width of a family. Its `status` is its job's, or "missing" without a job or a record."""

    status: str = "missing"
    job: str | None = None
    recorded: Recorded | None = None
    metrics: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Family:
    """`settings` are the seed and the other swept ones. `members` has every width of the sweep."""

    settings: dict[str, Any]
    members: dict[int, Width]

    @property
    def name(self) -> str:
        return describe_settings(self.settings)


def find_families(jobs: list[SweepJob]) -> list[Family]:
    """Give the families in an order that depends on their settings alone."""
    families: dict[str, Family] = {}
    for job in jobs:
        config = job.folder.read_config()
        width = config["model"].get("n_h")
        if config["model"]["_target_"].endswith("KeywordCNN") and type(width) is int and width > 0:
            others = {key: value for key, value in job.settings.items() if key != _WIDTH}
            family = Family(others | {"seed": config["seed"]}, {})
            families.setdefault(family.name, family).members[width] = _member(job)
    widths = sorted({width for family in families.values() for width in family.members})
    return [
        Family(family.settings, {width: family.members.get(width, Width()) for width in widths})
        for family in sorted(families.values(), key=_order)
    ]


def _member(job: SweepJob) -> Width:
    if not job.folder.finished:
        return Width(job.status, job.name)
    recorded = read_generation(job.folder.path)
    status = job.status if recorded else "missing"
    return Width(status, job.name, recorded, job.folder.read_metrics())


def _order(family: Family) -> list[tuple[float, str]]:
    values = family.settings.values()
    return [(each, "") if isinstance(each, int | float) else (0, str(each)) for each in values]
