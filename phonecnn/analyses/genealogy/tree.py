"""The genealogy of filters over widths (ten Bosch & Boves 2018, 3.1), tested against chance."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from phonecnn.analyses.genealogy.filter_angles import NULLS, Shifts, angles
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
    """A statistic, with its mean and its one-sided Monte Carlo p-value under each null."""

    value: float
    expected: dict[str, float]
    p_values: dict[str, float]

    @property
    def p(self) -> float:
        """Give the largest p-value, which is valid if any null describes unrelated filters."""
        return max(self.p_values.values())

    @property
    def chance(self) -> float:
        """Give the mean of the null that gave `p`, and at a tie the mean nearer to the value."""
        distance = {null: abs(mean - self.value) for null, mean in self.expected.items()}
        return self.expected[max(distance, key=lambda n: (self.p_values[n], -distance[n]))]

    def corrected(self, tests: int) -> float:
        """Give Bonferroni's p for one of so many `tests`."""
        return min(1.0, self.p * tests)

    def significant(self, tests: int = 1) -> bool:
        return self.corrected(tests) <= LEVEL + 1e-12

    def add_null(self, null: str, values: np.ndarray, high: bool) -> None:
        """Compare with a null's draws. `high` says whether a high value speaks against it."""
        excess = values - self.value if high else self.value - values
        self.expected[null] = float(values.mean())
        # A tie counts against the result, also where rounding has broken it.
        self.p_values[null] = float((1 + (excess > -1e-5).sum()) / (1 + len(values)))


@dataclass(frozen=True)
class Genealogy:
    """`tests` has the mean `angle` and `shifted_angle` of the links, pooled over generations.

    Where a layer doubles, it also has `two_children`, the share of parents with exactly two.
    """

    links: list[Link]
    tests: dict[str, Tested]

    def balanced(self, trees: int = 1) -> bool:
        """Say whether children both resemble their parents and come in pairs, beyond chance."""
        needed = (self.tests.get(name) for name in ("two_children", "angle"))
        return all(test and test.significant(trees) for test in needed)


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

    linked = {width: known[width] for step in steps for width in step}
    tests = _against_nulls(linked, statistics, draws, seed) if steps else {}
    if doubled := [narrow for narrow, wide in steps if wide == 2 * narrow]:
        heirs = with_heirs([(count, 2 * count) for count in doubled], draws, seed)
        tests["two_children"].add_null("heirs", (heirs == 2).mean(-1), high=True)
    return Genealogy(links, tests)


def with_heirs(steps: list[tuple[int, int]], draws: int, seed: int) -> np.ndarray:
    """Draw (draws, parents) numbers of children, if parents recur and new ones fall anywhere.

    Each of the `steps` is a number of parents and one of children.
    """
    rng = generator(seed, "null", "heirs")
    further = [
        rng.multinomial(max(wide - narrow, 0), np.full(narrow, 1 / narrow), size=draws)
        for narrow, wide in steps
    ]
    return 1 + np.hstack(further)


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
    pooled = np.concatenate(list(filters.values()))
    ends = np.cumsum([len(each) for each in filters.values()])[:-1]
    for null, draw in NULLS.items():
        rng = generator(seed, "null", null)
        sizes = (min(_DRAWS_AT_ONCE, draws - done) for done in range(0, draws, _DRAWS_AT_ONCE))
        drawn = (np.split(draw(pooled, size, rng), ends, axis=1) for size in sizes)
        parts = [statistics(dict(zip(filters, each, strict=True))) for each in drawn]
        for name, test in tests.items():
            values = np.concatenate([part[name] for part in parts])
            test.add_null(null, values, high=name == "two_children")
    return tests
