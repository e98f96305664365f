"""Which of several layers is best, and which of them the speakers cannot tell from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import comb

import numpy as np

from phonecnn.stats.intervals import (
    DIFFERENCE_OF_SHARES,
    Estimate,
    Range,
    SpeakerJackknife,
    above_zero,
)

ALPHA = 0.05


@dataclass(frozen=True)
class Ranking:
    """`best` indexes the highest figure, and `top` is that figure.

    The interval of `top` allows for its being picked among all. `tied` lists those that a paired
    test cannot tell from the best, itself included, and is None with too few speakers for a test.
    """

    best: int
    top: Estimate
    tied: list[int] | None


def rank(figures: np.ndarray, within: Range, speaker: np.ndarray, lowest: bool = False) -> Ranking:
    """Rank shares or their falls (layers, 1 + speakers), each under the rows of `leaving_one_out`.

    `speaker` (tokens,) says who spoke each of the tokens behind them.
    """
    merit, estimate = -figures if lowest else figures, SpeakerJackknife(speaker).estimate
    return rank_by(
        merit[:, 0].tolist(),
        interval=lambda index, alpha: estimate(figures[index], None, within, alpha),
        lead=lambda best, other, alpha: estimate(
            merit[best] - merit[other], None, DIFFERENCE_OF_SHARES, alpha
        ),
    )


def rank_by(
    merits: Sequence[float],
    interval: Callable[[int, float], Estimate],
    lead: Callable[[int, int, float], Estimate],
) -> Ranking:
    """Rank layers, given one's `interval` and one's paired `lead` over another, at any alpha.

    Layers below the best are dropped in rounds, with Bonferroni's correction for all pairs of
    those that are left, as in a model confidence set (Hansen, Lunde & Nason 2011). So a layer that
    is truly as good as any is dropped in at most 5% of samples, however many there are.
    """
    best = int(np.argmax(merits))
    top = interval(best, ALPHA / len(merits))
    if top.low is None:
        return Ranking(best, top, None)
    tied = list(range(len(merits)))
    while len(tied) > 1:
        alpha = ALPHA / comb(len(tied), 2)
        kept = [x for x in tied if x == best or not above_zero(lead(best, x, alpha))]
        if kept == tied:
            break
        tied = kept
    return Ranking(best, top, tied)
