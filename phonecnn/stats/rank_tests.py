"""AUCs within speakers, and a test of them that holds for rare classes and sparse units."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import ndtri, stdtr
from torch import Tensor

from phonecnn.stats.device import CPU, on_device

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


def levels_of(values: Tensor) -> Tensor:
    """Number the different values in each row of (rows, n) from 0 up, in rising order."""
    # On a CPU, NumPy's sort is the faster, since it need not be stable.
    order = torch.from_numpy(values.numpy().argsort(1)) if values.is_cpu else values.argsort(1)
    ordered = values.gather(1, order)
    rises = torch.zeros_like(order)
    rises[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    return torch.empty_like(order).scatter_(1, order, rises.cumsum_(1))


def centred_ranks(values: np.ndarray) -> np.ndarray:
    """Rank within each row of (rows, n), ties sharing their mean, and subtract the mean rank."""
    return _ranks_of(levels_of(on_device(values, CPU)), values.shape[1]).numpy()


def _ranks_of(levels: Tensor, most: int) -> Tensor:
    """Give `centred_ranks` of any columns of `levels_of` rows of `most` values, without a sort."""
    counts = torch.zeros(len(levels), most, dtype=torch.float32, device=levels.device)
    counts.scatter_add_(1, levels, counts.new_ones(1).expand(levels.shape))
    return counts.cumsum(1).sub_(counts, alpha=0.5).gather(1, levels).sub_(levels.shape[1] / 2)


def rank_test(
    levels: Sequence[Tensor],
    blocks: Sequence[np.ndarray],
    among: np.ndarray,
    member: np.ndarray,
    least_auc: float,
) -> RankTest:
    """Test whether units are higher for each group's members, `member` (n, groups).

    They are compared with the other items that are marked in `among` (n,), and only within their
    block, which lists one speaker's items. `levels` holds `levels_of` each block's (units, items).

    The p-value is the larger of two, so that both must be small. One asks whether the labels matter
    at all: Bennett's bound on the rank sum under shuffling within speakers, which unlike the
    normal approximation holds far into the tail. The other asks whether the effect carries over
    to other speakers: Student's t on the probits of the speakers' AUCs, since the AUCs themselves
    crowd together near 1 and would seem to agree.
    """
    shape = len(levels[0]), member.shape[1]
    wins, variance, largest, first, second, agreeing = np.zeros((6, *shape))
    pairs, speakers, members, others = np.zeros((4, shape[1]))
    for level, block in zip(levels, blocks, strict=True):
        if not len(items := block[among[block]]):
            continue
        if len(items) < len(block):
            columns = on_device(np.flatnonzero(among[block]), level.device)
            level = level.gather(1, columns.expand(len(level), -1))
        ranks = _ranks_of(level, len(block))
        totals = ranks @ on_device(member[items], level.device, np.float32)
        sums, square, furthest = (
            each.cpu().numpy().astype(float) / len(items)
            for each in (totals, ranks.square().mean(1) / len(items), ranks.abs_().amax(1))
        )
        inside = member[items].sum(0)
        outside = len(items) - inside
        has = (inside > 0) & (outside > 0)
        excess = sums * has
        lead = excess * len(items) / np.maximum(inside * outside, 1)
        wins += excess
        pairs += inside * outside / len(items)
        members, others = members + inside * has, others + outside * has
        # The members' ranks and the others' sum to zero, so the smaller side may stand for both.
        variance += np.outer(square, np.minimum(inside, outside))
        largest = np.maximum(largest, np.outer(furthest, has))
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
