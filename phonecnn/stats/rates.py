"""Counts and sums over passages of speech, as rates with intervals over their speakers."""

from collections.abc import Sequence

import numpy as np

from phonecnn.stats.intervals import UNBOUNDED, Estimate, Range, jackknife, leaving_one_out
from phonecnn.stats.scoring import Scored

Values = Sequence[float] | np.ndarray


def share(counts: Values, totals: Values, speaker: Sequence[str] | np.ndarray) -> Scored:
    """Give the share that the `counts` are of the `totals`, in a form that can be paired."""
    counted, total = _by_speaker(counts, totals, speaker)
    return Scored("accuracy", np.column_stack([total, total - counted, 0 * total, 0 * total]))


def rate(
    amounts: Values, totals: Values, speaker: Sequence[str] | np.ndarray, within: Range = UNBOUNDED
) -> Estimate | None:
    """Give the amount for each of the `totals`, or None if there are none."""
    amount, total = _by_speaker(amounts, totals, speaker)
    if not len(total):
        return None
    weights = leaving_one_out(len(total))
    with np.errstate(invalid="ignore", divide="ignore"):
        return jackknife((weights @ amount) / (weights @ total), within, total)


def _by_speaker(
    amounts: Values, totals: Values, speaker: Sequence[str] | np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    who = np.unique(speaker, return_inverse=True)[1]
    amount, total = np.bincount(who, amounts), np.bincount(who, totals)
    return amount[total > 0], total[total > 0]
