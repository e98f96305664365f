"""95% intervals from the jackknife over speakers, with Student's t."""

from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

FEWEST_SPEAKERS = 5
Range = tuple[float, float]
SHARE: Range = (0.0, 1.0)
DIFFERENCE_OF_SHARES: Range = (-1.0, 1.0)
UP_TO_ONE: Range = (-np.inf, 1.0)
UNBOUNDED: Range = (-np.inf, np.inf)


class Estimate(NamedTuple):
    """A value and its interval, which is None with fewer than five speakers."""

    value: float
    low: float | None = None
    high: float | None = None


def side(found: Estimate, level: float = 0.0) -> int:
    """Give 1 for an interval above a level, -1 for one below it, and else 0."""
    if found.low is None or found.high is None:
        return 0
    return int(found.low > level) - int(found.high < level)


def above_zero(found: Estimate) -> bool:
    return side(found) > 0


def leaving_one_out(speakers: int) -> np.ndarray:
    """Give weights (1 + speakers, speakers): all speakers, and then all but each in turn."""
    return np.vstack([np.ones(speakers), 1 - np.eye(speakers)])


def jackknife(
    figures: np.ndarray, within: Range, items: np.ndarray | None = None, alpha: float = 0.05
) -> Estimate:
    """Give a figure its interval, from its value under each row of `leaving_one_out`.

    The interval stays `within` the measure's range, and misses in a share `alpha` of samples.
    `items` (speakers,) counts what each speaker adds to the figure, by default equally much.
    """
    value = float(figures[0])
    items = np.ones(len(figures) - 1) if items is None else items
    left_out = figures[1:][items > 0]
    speakers = len(left_out)
    if speakers < FEWEST_SPEAKERS or not np.isfinite(left_out).all():
        return Estimate(value)
    error = np.sqrt((speakers - 1) * np.var(left_out))
    half = float(stdtrit(_degrees_of_freedom(items), 1 - alpha / 2) * error)
    return Estimate(value, max(value - half, within[0]), min(value + half, within[1]))


def _degrees_of_freedom(items: np.ndarray) -> int:
    """Give the speakers less one, or fewer where a few of them supply most of the `items`.

    This is Satterthwaite's approximation, with each speaker's variance as their share squared.
    It stops at 2, since the jackknife's variance is itself too large for such uneven speakers.
    """
    variances = (items / items.sum()) ** 2
    return max(round(variances.sum() ** 2 / (variances**2).sum()) - 1, 2)


def at_least_binomial(share: Estimate, items: float, alpha: float = 0.05) -> Estimate:
    """Widen a share's interval to hold Wilson's for so many independent `items`.

    Speakers who all score 0% or 100% on a few items agree, but do not make the share certain.
    """
    if share.low is None or share.high is None:
        return share
    added = float(ndtri(1 - alpha / 2)) ** 2 / items
    centre = (share.value + added / 2) / (1 + added)
    half = sqrt(added * share.value * (1 - share.value) + added**2 / 4) / (1 + added)
    low, high = min(share.low, centre - half), max(share.high, centre + half)
    return Estimate(share.value, max(low, 0.0), min(high, 1.0))


def at_least_unseen_changes(difference: Estimate, items: float, alpha: float) -> Estimate:
    """Widen a paired difference by the share of items that may change, though none was seen to."""
    if difference.low is None or difference.high is None:
        return difference
    unseen = float(1 / (1 + items / ndtri(1 - alpha / 2) ** 2))
    low = min(difference.low, difference.value - unseen)
    high = max(difference.high, difference.value + unseen)
    return Estimate(difference.value, max(low, -1.0), min(high, 1.0))


@dataclass(frozen=True)
class SpeakerJackknife:
    """Means over tokens, which can be combined before they are given an interval.

    `speaker` (tokens,) names who spoke each token.
    """

    speaker: np.ndarray

    def means(self, values: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
        """Average `values` (tokens,) over the tokens `among`, under `leaving_one_out`."""
        names, who = np.unique(self.speaker, return_inverse=True)
        among = np.ones(len(who), dtype=bool) if among is None else among
        weights = leaving_one_out(len(names))
        totals, counts = (np.bincount(who, x, len(names)) for x in (values * among, among))
        with np.errstate(invalid="ignore"):
            return (weights @ totals) / (weights @ counts)

    def estimate(
        self,
        means: np.ndarray,
        among: np.ndarray | None = None,
        within: Range = UNBOUNDED,
        alpha: float = 0.05,
    ) -> Estimate:
        """Give an interval to what `means` gave, or to any function of several such."""
        items = np.bincount(np.unique(self.speaker, return_inverse=True)[1], weights=among)
        found = jackknife(means, within, items, alpha)
        if within == SHARE:
            return at_least_binomial(found, items.sum(), alpha)
        if within == DIFFERENCE_OF_SHARES:
            return at_least_unseen_changes(found, items.sum(), alpha)
        return found

    def mean(
        self,
        values: np.ndarray,
        among: np.ndarray | None = None,
        within: Range = UNBOUNDED,
        alpha: float = 0.05,
    ) -> Estimate:
        return self.estimate(self.means(values, among), among, within, alpha)
