"""Tests of what ten Bosch & Boves (2018, section 3.2) conclude from their KL curves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from phonecnn.seeding import generator


class Stage(NamedTuple):
    """One stage's `curves`, (epochs, members, classes), the first from before its training."""

    number: int
    layer: str
    epochs: np.ndarray
    curves: np.ndarray


class Rates(NamedTuple):
    """Nats per epoch, (members, classes), over a whole stage, its first third and the rest."""

    whole: np.ndarray
    early: np.ndarray
    late: np.ndarray


def improvement_rates(epochs: np.ndarray, curves: np.ndarray) -> Rates:
    """The rise of (epochs, members, classes) curves. With two points, `late` is NaN."""

    def rate(first: int, last: int) -> np.ndarray:
        return (curves[last] - curves[first]) / ((epochs[last] - epochs[first]) or np.nan)

    third = max(1, (len(epochs) - 1) // 3)
    return Rates(rate(0, -1), rate(0, third), rate(third, -1))


class RankTest(NamedTuple):
    """Spearman's rho, and the exact one-sided p of one as low."""

    rho: float
    p: float


def weak_classes_vary_more(curves: np.ndarray) -> dict[str, RankTest] | None:
    """Rank the classes of (epochs, members, classes) curves by their level and by their spread.

    The spread between members is taken in nats (`absolute`) and as a share of the level
    (`relative`), since the paper does not say which it means. The claim needs a negative rho.
    None with fewer than three members or three classes.
    """
    if min(curves.shape[1:]) < 3:
        return None
    level, spread = curves.mean(axis=(0, 1)), curves.std(axis=1, ddof=1).mean(axis=0)
    if not (level > 0).all() or np.ptp(spread) == 0:
        return None
    return {"absolute": _rank_test(level, spread), "relative": _rank_test(level, spread / level)}


def _rank_test(first: np.ndarray, second: np.ndarray) -> RankTest:
    other = stats.rankdata(second)
    found = stats.permutation_test(
        (stats.rankdata(first),),
        lambda ranks, axis: stats.pearsonr(ranks, other, axis=axis).statistic,
        permutation_type="pairings",
        n_resamples=np.inf,
        alternative="less",
    )
    return RankTest(float(found.statistic), float(found.pvalue))


class TokenTest(NamedTuple):
    """Shares of the variance, between phones, of the KL from the other phones of their class.

    `by_tokens` is explained by the log of the token count, with the sign `direction`, and `p` is
    the chance of as much when the counts are shuffled over the phones. `by_class` is explained by
    the class alone, and `by_class_after_tokens` is what the class adds to the counts.
    """

    by_tokens: float
    direction: int
    p: float
    by_class: float
    by_class_after_tokens: float
    phones: int


def token_counts_explain(
    matrix: np.ndarray, classes: Sequence[str | None], tokens: Sequence[int], seed: int
) -> TokenTest | None:
    """Test a (P, P) KL matrix against its phones' token counts. None with too few phones."""
    names = np.array([name or "" for name in classes])
    peers = (names[:, None] == names) & (names != "") & ~np.eye(len(names), dtype=bool)
    kept = peers.any(axis=1)
    level = ((matrix + matrix.T) / 2 * peers).sum(axis=1)[kept] / peers.sum(axis=1)[kept]
    counts, names = np.log(np.asarray(tokens)[kept]), names[kept]
    if len(level) < 6 or len(set(names)) < 2 or np.ptp(counts) == 0 or np.ptp(level) == 0:
        return None

    def explained(*columns: np.ndarray) -> float:
        design = np.column_stack([np.ones_like(level), *columns])
        return float(1 - (level - design @ np.linalg.lstsq(design, level)[0]).var() / level.var())

    shuffling = stats.PermutationMethod(n_resamples=9999, rng=generator(seed, "token counts"))
    found = stats.pearsonr(counts, level, method=shuffling)
    membership = names[:, None] == np.unique(names)
    return TokenTest(
        explained(counts),
        int(np.sign(found.statistic)),
        float(found.pvalue),
        explained(membership),
        explained(counts, membership) - explained(counts),
        len(level),
    )
