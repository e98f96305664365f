"""95% intervals from the jackknife over speakers, with Student's t."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

FEWEST_SPEAKERS = 5
Range = tuple[float, float]
SHARE: Range = (0.0, 1.0)
DIFFERENCE_OF_SHARES: Range = (-1.0, 1.0)
UNBOUNDED: Range = (-np.inf, np.inf)


class Estimate(NamedTuple):
    """A value and its interval, which is None with fewer than five speakers."""

    value: float
    low: float | None = None
    high: float | None = None


def leaving_one_out(speakers: int) -> np.ndarray:
    """Give weights (1 + speakers, speakers): all speakers, and then all but each in turn."""
    return np.vstack([np.ones(speakers), 1 - np.eye(speakers)])


def jackknife(
    figures: np.ndarray, within: Range, counted: np.ndarray | None = None, alpha: float = 0.05
) -> Estimate:
    """Give a figure its interval, from its value under each row of `leaving_one_out`.

    The interval stays `within` the measure's range, and misses in a share `alpha` of samples.
    `counted` (speakers,) marks the speakers that the figure depends on, by default all.
    """
    value = float(figures[0])
    left_out = figures[1:] if counted is None else figures[1:][counted]
    speakers = len(left_out)
    if speakers < FEWEST_SPEAKERS or not np.isfinite(left_out).all():
        return Estimate(value)
    error = np.sqrt((speakers - 1) * np.var(left_out))
    half = float(stdtrit(speakers - 1, 1 - alpha / 2) * error)
    return Estimate(value, max(value - half, within[0]), min(value + half, within[1]))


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
        counted = None if among is None else np.isin(np.unique(self.speaker), self.speaker[among])
        return jackknife(means, within, counted, alpha)

    def mean(
        self,
        values: np.ndarray,
        among: np.ndarray | None = None,
        within: Range = UNBOUNDED,
        alpha: float = 0.05,
    ) -> Estimate:
        return self.estimate(self.means(values, among), among, within, alpha)
