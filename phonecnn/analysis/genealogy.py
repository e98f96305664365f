"""The genealogy of filters over widths (ten Bosch & Boves 2018, 3.1), tested against chance."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from phonecnn.analysis.filter_angles import NULLS, Shifts, angles
from phonecnn.seeding import generator

LEVEL = 0.05
_DRAWS_AT_ONCE = 50


class Link(NamedTuple):
    """A filter and its parent. `shifted_parent` is the nearest when small shifts are allowed."""

    n_h: int
    filter: int
    parent_n_h: int
    parent: int
    angle_deg: float
    shifted_parent: int
    shifted_angle_deg: float


@dataclass(frozen=True)
class Tested:
    """A statistic, with its mean and its one-sided Monte Carlo p-value under each of `NULLS`."""

    value: float
    expected: dict[str, float]
    p_values: dict[str, float]

    @property
    def p(self) -> float:
        """Give the larger p-value, which is valid if either null describes unrelated filters."""
        return max(self.p_values.values())

    @property
    def chance(self) -> float:
        """Give the mean of the null that gave `p`, and at a tie the mean nearer to the value."""
        distance = {null: abs(mean - self.value) for null, mean in self.expected.items()}
        return self.expected[max(distance, key=lambda n: (self.p_values[n], -distance[n]))]

    @property
    def significant(self) -> bool:
        return self.p <= LEVEL


@dataclass(frozen=True)
class Genealogy:
    """`tests` has the mean `angle` and `shifted_angle` of the links, pooled over generations.

    Where a layer doubles, it also has `two_children`, the share of parents with exactly two.
    """

    links: list[Link]
    tests: dict[str, Tested]

    @property
    def balanced(self) -> bool:
        """Say whether children both resemble their parents and come in pairs, beyond chance."""
        return all(k in self.tests and self.tests[k].significant for k in ("two_children", "angle"))


def trace_genealogy(
    generations: Mapping[int, np.ndarray | None],
    shifts: Shifts = (1, 3),
    draws: int = 999,
    seed: int = 0,
) -> Genealogy:
    """Link filters (n_h, rows, frames), by width, to those of the next smaller width.

    A generation of None is missing, and no link goes to it or across it.
    """
    known = {width: each for width, each in sorted(generations.items()) if each is not None}
    steps = [step for step in pairwise(sorted(generations)) if known.keys() >= set(step)]
    links = []
    for narrow, wide in steps:
        plain, moved = (angles(known[wide], known[narrow], each) for each in ((0, 0), shifts))
        for index, pair in enumerate(zip(plain, moved, strict=True)):
            (parent, angle), shifted = ((int(a.argmin()), float(a.min())) for a in pair)
            links.append(Link(wide, index, narrow, parent, angle, *shifted))

    def statistics(filters: Mapping[int, np.ndarray]) -> dict[str, np.ndarray]:
        plain = [angles(filters[wide], filters[narrow]) for narrow, wide in steps]
        moved = [angles(filters[wide], filters[narrow], shifts) for narrow, wide in steps]
        children = [
            (each.argmin(-1)[..., None] == np.arange(narrow)).sum(-2)
            for each, (narrow, wide) in zip(plain, steps, strict=True)
            if wide == 2 * narrow
        ]
        pooled = {
            "two_children": [count == 2 for count in children],
            "angle": [each.min(-1) for each in plain],
            "shifted_angle": [each.min(-1) for each in moved],
        }
        return {name: np.hstack(parts).mean(-1) for name, parts in pooled.items() if parts}

    return Genealogy(links, _against_nulls(known, statistics, draws, seed) if steps else {})


def repeatability(
    seeds: list[np.ndarray], shifts: Shifts = (1, 3), draws: int = 999, seed: int = 0
) -> dict[str, Tested]:
    """Pair two seeds' filters one to one, and test the mean `angle` and `shifted_angle`."""

    def statistics(filters: Mapping[int, np.ndarray]) -> dict[str, np.ndarray]:
        pairs = list(combinations(filters.values(), 2))
        return {
            name: np.mean([[_paired(table) for table in angles(*p, tried)] for p in pairs], axis=0)
            for name, tried in (("angle", (0, 0)), ("shifted_angle", shifts))
        }

    return _against_nulls(dict(enumerate(seeds)), statistics, draws, seed)


def _paired(table: np.ndarray) -> float:
    return table[linear_sum_assignment(table)].mean()


def _against_nulls(
    filters: Mapping[int, np.ndarray],
    statistics: Callable[[Mapping[int, np.ndarray]], dict[str, np.ndarray]],
    draws: int,
    seed: int,
) -> dict[str, Tested]:
    """`statistics` maps sets of filters (draws, n, rows, frames) to a value for each draw."""
    observed = statistics({key: each[None] for key, each in filters.items()})
    tests = {name: Tested(float(value[0]), {}, {}) for name, value in observed.items()}
    for null, draw in NULLS.items():
        rng = generator(seed, "null", null)
        sizes = (min(_DRAWS_AT_ONCE, draws - done) for done in range(0, draws, _DRAWS_AT_ONCE))
        parts = [statistics({k: draw(f, size, rng) for k, f in filters.items()}) for size in sizes]
        for name, test in tests.items():
            values = np.concatenate([part[name] for part in parts])
            excess = values - test.value if name == "two_children" else test.value - values
            test.expected[null] = float(values.mean())
            # A tie counts against the result, also where rounding has broken it.
            test.p_values[null] = float((1 + (excess > -1e-5).sum()) / (1 + draws))
    return tests
