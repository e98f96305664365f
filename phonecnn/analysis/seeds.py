"""A figure's mean over training seeds."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from phonecnn.analysis.intervals import Estimate


def mean_over_seeds(values: Sequence[float]) -> Estimate:
    """Give the mean with Student's 95% interval, which one seed does not have."""
    mean = float(np.mean(values))
    if len(values) < 2:
        return Estimate(mean)
    half = float(stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / len(values) ** 0.5)
    return Estimate(mean, mean - half, mean + half)
