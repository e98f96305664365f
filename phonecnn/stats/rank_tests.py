"""AUCs within speakers, and a test of them that holds for rare classes and sparse units."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr

SMALLEST_BLOCK = 50
LEAST_ITEMS, LEAST_SPEAKERS = 20, 3


class RankTest(NamedTuple):
    """Each is (units, groups). `agreement` is the share of speakers whose AUC is high enough.

    A group has no `auc` without `LEAST_ITEMS` on each side, from `LEAST_SPEAKERS` speakers or all
    that there are. Fewer speakers than that never give a `p`. What is missing is NaN.
    """

    auc: np.ndarray
    agreement: np.ndarray
    p: np.ndarray


def speaker_blocks(speakers: np.ndarray) -> np.ndarray:
    """Number each item's speaker. Those with few items join up, since alone they give no AUC."""
    _, speaker, counts = np.unique(speakers, return_inverse=True, return_counts=True)
    enough = min(SMALLEST_BLOCK, len(speakers) // 8)
    block, current, filled = np.zeros(len(counts), dtype=int), 0, 0
    for index in np.argsort(-counts, kind="stable"):
        block[index], filled = current, filled + counts[index]
        if filled >= enough:
            current, filled = current + 1, 0
    return np.minimum(block, max(current - 1, 0))[speaker]


def centred_ranks(values: np.ndarray) -> np.ndarray:
    """Rank along the last axis of (rows, n), ties sharing their mean, and subtract the mean rank.

    This is several times faster than `scipy.stats.rankdata`, whose sort has to be stable.
    """
    rows, count = values.shape
    order = (np.argsort(values, axis=1) + count * np.arange(rows)[:, None]).ravel()
    ordered = values.ravel()[order]
    new = np.ones(len(ordered), dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=new[1:])
    new[::count] = True
    starts = np.flatnonzero(new)
    lengths = np.diff(starts, append=len(ordered))
    ranks = np.empty(len(ordered), dtype=np.float32)
    ranks[order] = np.repeat(starts + lengths * 0.5, lengths) - np.repeat(
        count * (np.arange(rows) + 0.5), count
    )
    return ranks.reshape(rows, count)


def rank_test(
    values: np.ndarray, member: np.ndarray, blocks: list[np.ndarray], least_auc: float
) -> RankTest:
    """Test whether values (units, n) are higher for each group's members, `member` (n, groups).

    Items are compared only with others of their block, which lists one speaker's items. The
    p-value is the larger of two, so that both must be small. One asks whether the labels matter
    at all: Bennett's bound on the rank sum under shuffling within speakers, which unlike the
    normal approximation holds far into the tail. The other asks whether the effect carries over
    to other speakers: Student's t on the probits of the speakers' AUCs, since the AUCs themselves
    crowd together near 1 and would seem to agree.
    """
    shape = len(values), member.shape[1]
    wins, variance, largest, first, second, agreeing = np.zeros((6, *shape))
    pairs, speakers, members, others = np.zeros((4, shape[1]))
    for items in filter(len, blocks):
        ranks = centred_ranks(values.take(items, axis=1)) / np.float32(len(items))
        inside = member[items].sum(0)
        outside = len(items) - inside
        has = (inside > 0) & (outside > 0)
        excess = (ranks @ member[items].astype(np.float32)).astype(float) * has
        lead = excess * len(items) / np.maximum(inside * outside, 1)
        wins += excess
        pairs += inside * outside / len(items)
        members, others = members + inside * has, others + outside * has
        # The members' ranks and the others' sum to zero, so the smaller side may stand for both.
        variance += np.outer(np.square(ranks).mean(1), np.minimum(inside, outside))
        largest = np.maximum(largest, np.outer(np.abs(ranks).max(1), has))
        # Half a pair is added to each side, so that a perfect AUC stays finite.
        effect = ndtri(0.5 + lead.clip(-0.5, 0.5) * inside * outside / (inside * outside + 1))
        first, second, speakers = first + effect, second + effect**2, speakers + has
        agreeing += has & (lead + 0.5 >= least_auc - 1e-6)
    with np.errstate(divide="ignore", invalid="ignore"):
        u = largest * wins.clip(0) / variance
        shuffled = np.exp(-variance / largest**2 * ((1 + u) * np.log1p(u) - u))
        spread = (second - first**2 / speakers).clip(0) / (speakers - 1)
        across = stdtr(speakers - 1, -first / np.sqrt(spread * speakers))
        p = np.nan_to_num(np.maximum(shuffled, across), nan=1.0)
        auc, agreement = 0.5 + wins / pairs, agreeing / speakers
    enough = np.minimum(members, others) >= LEAST_ITEMS
    measured = enough & (speakers >= min(LEAST_SPEAKERS, len(blocks)))
    tested = enough & (speakers >= LEAST_SPEAKERS)
    return RankTest(np.where(measured, auc, np.nan), agreement, np.where(tested, p, np.nan))
