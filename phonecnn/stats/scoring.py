"""A probe's accuracy or R², kept as sums by speaker so that any two can be paired."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from phonecnn.stats.intervals import (
    DIFFERENCE_OF_SHARES,
    SHARE,
    UNBOUNDED,
    Estimate,
    at_least_binomial,
    at_least_unseen_changes,
    jackknife,
    leaving_one_out,
)
from phonecnn.stats.ranking import Ranking, rank_by


@dataclass(frozen=True)
class Scored:
    """`sums` (speakers, 4) holds the tokens, their loss, and the truth's sum and sum of squares.

    The `measure` is "accuracy", whose loss counts errors, or "r2", whose loss is the squared error.
    R² is 1 less that loss over the variance of the scored values, as in scikit-learn. With
    `by_speaker`, all of a speaker's tokens have one true value, and count as one case.
    """

    measure: str
    sums: np.ndarray
    by_speaker: bool = False

    @classmethod
    def of(
        cls,
        loss: np.ndarray,
        speaker: np.ndarray,
        numbers: np.ndarray | None = None,
        by_speaker: bool = False,
    ) -> Self:
        """Sum each token's `loss`. `numbers` holds the true values, unless they are classes."""
        centred = np.zeros(len(loss)) if numbers is None else numbers - numbers.mean()
        who = np.unique(speaker, return_inverse=True)[1]
        sums = np.column_stack([np.bincount(who, x) for x in (None, loss, centred, centred**2)])
        return cls("accuracy" if numbers is None else "r2", sums, by_speaker)

    @classmethod
    def mean(cls, scores: Sequence["Scored"]) -> Self:
        """Pool several probes' scores of the same tokens."""
        sums = np.mean([each.sums for each in scores], axis=0)
        return cls(scores[0].measure, sums, scores[0].by_speaker)

    @cached_property
    def figures(self) -> np.ndarray:
        """Give the measure under each row of `leaving_one_out`."""
        tokens, loss, total, squares = (leaving_one_out(len(self.sums)) @ self.sums).T
        with np.errstate(invalid="ignore", divide="ignore"):
            if self.measure == "accuracy":
                return (tokens - loss) / tokens
            spread = squares - total**2 / tokens
            return 1 - loss / np.where(spread > 1e-12 * squares, spread, np.nan)

    @property
    def value(self) -> float:
        return float(self.figures[0])

    @property
    def tokens(self) -> int:
        return int(self.sums[:, 0].sum())

    @property
    def speakers(self) -> int:
        return len(self.sums)

    @cached_property
    def estimate(self) -> Estimate:
        return self.interval()

    def interval(self, alpha: float = 0.05) -> Estimate:
        """R² gets its interval on the scale of log(1 - R²), on which it is nearly symmetric."""
        items = self.sums[:, 0]
        if self.measure == "accuracy":
            found = jackknife(self.figures, SHARE, items, alpha)
            return at_least_binomial(found, self._cases, alpha)
        logs = jackknife(np.log((1 - self.figures).clip(1e-12)), UNBOUNDED, items, alpha)
        if logs.low is None or logs.high is None:
            return Estimate(self.value)
        return Estimate(self.value, float(-np.expm1(logs.high)), float(-np.expm1(logs.low)))

    def minus(self, other: "Scored", alpha: float = 0.05) -> Estimate:
        """Give the paired difference from another score of the same speakers."""
        gaps, items = self.figures - other.figures, self.sums[:, 0]
        if self.measure == "r2":
            return jackknife(gaps, UNBOUNDED, items, alpha)
        found = jackknife(gaps, DIFFERENCE_OF_SHARES, items, alpha)
        return at_least_unseen_changes(found, self._cases, alpha)

    def plain(self) -> dict[str, Any]:
        return {"measure": self.measure, "sums": self.sums.tolist(), "by_speaker": self.by_speaker}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        return cls(plain["measure"], np.array(plain["sums"]), plain["by_speaker"])

    @property
    def _cases(self) -> int:
        return self.speakers if self.by_speaker else self.tokens


def rank_scores(scores: Sequence[Scored]) -> Ranking:
    """Rank several layers' scores of one target. See `rank_by`."""
    return rank_by(
        [each.value for each in scores],
        interval=lambda index, alpha: scores[index].interval(alpha),
        lead=lambda best, other, alpha: scores[best].minus(scores[other], alpha),
    )
