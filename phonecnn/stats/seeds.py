"""A figure's mean over training seeds."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from phonecnn.stats.intervals import UNBOUNDED, Estimate, Range


def mean_over_seeds(values: Sequence[float], within: Range = UNBOUNDED) -> Estimate:
    """Give the mean with Student's 95% interval, which one seed does not have."""
    mean = float(np.mean(values))
    if len(values) < 2:
        return Estimate(mean)
    half = float(stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / len(values) ** 0.5)
    return Estimate(mean, max(mean - half, within[0]), min(mean + half, within[1]))
