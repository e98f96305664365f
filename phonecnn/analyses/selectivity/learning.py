"""Whether training made a unit selective, or an untrained one could be as selective."""

import numpy as np
from scipy.stats import binom

from phonecnn.analyses.selectivity.tuning import Selectivity

LEVEL = 0.05
UNTRAINED_UNITS = 128
MOST_DRAWS = 64
LEAST_OF_NETWORK, LEAST_OF_LAYER = 0.2, 0.3

LEARNED = "learned"
SELECTIVE = "selective, not shown to be learned"
CONFOUNDED = "may be loudness or duration"
UNSELECTIVE = "no clear preference"
UNTESTED = "too few speakers or items to tell"


def draws_needed(units: int) -> int:
    """Count the untrained networks in which a layer of this width has `UNTRAINED_UNITS` in all."""
    return min(-(-UNTRAINED_UNITS // units), MOST_DRAWS)


def untrained_bar(untrained: Selectivity) -> float:
    """Give the 95th percentile of untrained units' `robust_auc`, or NaN for under 32 of them.

    A sample's own percentile is too low half the time, so this is its upper 80% confidence limit:
    of 128 units, the fourth highest.
    """
    falling = np.sort(untrained.robust_auc)[::-1]
    rank = int(binom.ppf(0.2, len(falling), LEVEL))
    return float(falling[rank - 1]) if rank and untrained.testable else np.nan


def learned(found: Selectivity, untrained: Selectivity) -> np.ndarray:
    """Mark the units, (units,), that are more selective than 95% of a layer's untrained ones."""
    return found.robust.any(1) & (found.robust_auc > untrained_bar(untrained))


def beyond_chance(count: int, among: int, least_share: float) -> bool:
    """Tell whether `count` learned units, `among` those that vary, are more than chance gives.

    The units of one network share their inputs and their bar, so they are not independent, and
    the binomial test alone would pass many an untrained one. So they must also be a `least_share`.
    """
    return bool(binom.sf(count - 1, among, LEVEL) < 0.001 and count >= least_share * among)


def surely_learned(found: Selectivity, untrained: Selectivity) -> np.ndarray:
    """Give `learned`, but mark none in a layer that has no more of them than chance gives.

    This is for claims about a layer, or about the best of its many units.
    """
    marks = learned(found, untrained)
    return marks & beyond_chance(marks.sum(), found.varies.sum(), LEAST_OF_LAYER)


def unit_verdict(found: Selectivity, unit: int, is_learned: bool) -> str:
    if found.robust[unit].any():
        return LEARNED if is_learned else SELECTIVE
    if found.raw.selective[unit].any():
        return CONFOUNDED
    return UNSELECTIVE if found.testable else UNTESTED
