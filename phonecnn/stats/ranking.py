"""Which of several layers is best, and which of them the speakers cannot tell from it."""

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

    Layers below the best are dropped in rounds, with Bonferroni's correction for all pairs of
    those that are left, as in a model confidence set (Hansen, Lunde & Nason 2011). So a layer that
    is truly as good as any is dropped in at most 5% of samples, however many there are.
    """
    merit = -figures if lowest else figures
    best = int(merit[:, 0].argmax())
    estimate = SpeakerJackknife(speaker).estimate
    top = estimate(figures[best], within=within, alpha=ALPHA / len(figures))
    if top.low is None:
        return Ranking(best, top, None)
    tied = list(range(len(figures)))
    while len(tied) > 1:
        alpha = ALPHA / comb(len(tied), 2)
        leads = {
            x: estimate(merit[best] - merit[x], within=DIFFERENCE_OF_SHARES, alpha=alpha)
            for x in tied
        }
        kept = [x for x in tied if x == best or not above_zero(leads[x])]
        if kept == tied:
            break
        tied = kept
    return Ranking(best, top, tied)
