"""Families of networks that differ only in width, tested within themselves and between seeds."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from phonecnn.analyses.genealogy.filter_angles import Shifts
from phonecnn.analyses.genealogy.tree import Genealogy, Tested, repeatability, trace_genealogy


@dataclass(frozen=True)
class Width:
    """One width of a family: any `filters` (n_h, rows, frames), and the `scales` of their axes.

    Its `status` is its job's, or "missing" without a job or a record.
    """

    status: str = "missing"
    job: str | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    filters: np.ndarray | None = None
    scales: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Family:
    """The networks of one seed and one value of each other swept setting, by width.

    `name` puts the `settings` in words, and `shared_name` all of them but the seed.
    """

    settings: dict[str, Any]
    name: str
    shared_name: str
    members: dict[int, Width]


class Repeats(NamedTuple):
    """The `repeatability` of the networks of one width whose `settings` lack only the seed."""

    settings: dict[str, Any]
    n_h: int
    seeds: int
    tests: dict[str, Tested]


def trace_families(
    families: list[Family], shifts: Shifts, draws: int
) -> list[tuple[Family, Genealogy]]:
    """Give each family that has several widths its tree."""
    trees = []
    for family in families:
        filters = {width: member.filters for width, member in family.members.items()}
        if len(filters) > 1:
            trees.append((family, trace_genealogy(filters, shifts, draws)))
    return trees


def compare_seeds(families: list[Family], shifts: Shifts, draws: int) -> list[Repeats]:
    groups: dict[tuple[str, int], list[np.ndarray]] = defaultdict(list)
    shared = {}
    for family in families:
        name = family.shared_name
        shared[name] = {key: value for key, value in family.settings.items() if key != "seed"}
        for width, member in family.members.items():
            if member.filters is not None:
                groups[name, width].append(member.filters)
    return [
        Repeats(shared[name], width, len(seeds), repeatability(seeds, shifts, draws))
        for (name, width), seeds in sorted(groups.items())
        if len(seeds) > 1
    ]
