"""ABX discrimination of phones (Schatz et al. 2013), by the angle between pooled vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from phonecnn.seeding import derive_seed, generator
from phonecnn.stats.device import CPU, on_device
from phonecnn.stats.intervals import SHARE, Estimate, SpeakerJackknife, leaving_one_out
from phonecnn.stats.ranking import Ranking, rank


@dataclass(frozen=True)
class Abx:
    """Error rates, where chance is 0.5. One that the tokens give no triple for is None.

    `across_figures` is the error across speakers under each row of `leaving_one_out`, and
    `speaker` numbers the speaker of each token.
    """

    within: Estimate | None
    across: Estimate | None
    across_figures: np.ndarray | None = None
    speaker: np.ndarray = field(default_factory=lambda: np.zeros(0))


def draw_cells(
    phone: np.ndarray, speaker: np.ndarray, usable: np.ndarray, most: int, speakers: int, seed: int
) -> np.ndarray:
    """Draw up to `most` usable tokens: indices (speakers, phones, most), padded with -1."""
    names = sorted(np.unique(speaker[usable]), key=lambda name: derive_seed(seed, "abx", name))
    phones = np.unique(phone[usable])
    cells = np.full((len(names[:speakers]), len(phones), most), -1)
    for own, name in zip(cells, names, strict=False):
        theirs = generator(seed, "abx", name).permutation(
            np.flatnonzero(usable & (speaker == name))
        )
        for cell, label in zip(own, phones, strict=True):
            found = theirs[phone[theirs] == label][:most]
            cell[: len(found)] = found
    return cells


def abx(vectors: np.ndarray, cells: np.ndarray, device: torch.device = CPU) -> Abx:
    """Give the share of triples in which X is nearer to B than to A, ties counting half.

    A and B are one speaker's tokens of two phones. X is another token of A's phone: by the same
    speaker, or by another. Triples are averaged per pair of speakers, then per ordered pair of
    phones, and then over those. Intervals come from the jackknife over the speakers.
    """
    if not cells.size:
        return Abx(None, None)
    speakers, present = len(cells), cells >= 0
    drawn = on_device(vectors[cells.ravel()], device, np.float64)
    errors = _errors(drawn.unflatten(0, cells.shape), present)
    weights = leaving_one_out(speakers)
    same = np.eye(speakers, dtype=bool)
    pairs = (weights[:, :, None] * weights[:, None])[:, ~same]
    within, across = _means(errors[same], weights), _means(errors[~same], pairs)
    # Each token is X in many triples, but counts as one item. Within a speaker it needs a fellow.
    speaker, phone, _ = present.nonzero()
    tokens, paired = SpeakerJackknife(speaker), np.isfinite(errors[same]).any(2)[speaker, phone]
    return Abx(
        within=None if within is None else tokens.estimate(within, paired, SHARE),
        across=None if across is None else tokens.estimate(across, None, SHARE),
        across_figures=across,
        speaker=speaker,
    )


def _errors(drawn: Tensor, present: np.ndarray) -> np.ndarray:
    """Give the error by the speaker of A and B, that of X, the phone of A and that of B.

    `drawn` is (speakers, phones, tokens, units). The error is NaN where there is no triple.
    """
    speakers, phones, most = present.shape
    unit = (drawn / drawn.norm(dim=-1, keepdim=True).clamp(min=1e-300)).flatten(1, 2)
    unit[on_device(~present.reshape(speakers, -1), unit.device)] = torch.nan
    leads = unit.new_empty(speakers, speakers, phones, phones)
    for s, t in np.ndindex(speakers, speakers):
        # Rounding must not decide between two equal vectors.
        cosine = (unit[t] @ unit[s].T).mul_(1e12).round_().view(phones, most, phones, most)
        to_a = cosine.diagonal(dim1=0, dim2=2).permute(2, 0, 1).clone()
        if s == t:
            to_a.diagonal(dim1=1, dim2=2).fill_(torch.nan)
        # A triple counts 1 if it is wrong and -1 if it is right. One that lacks a token counts 0.
        gaps = cosine.mT.contiguous()[:, :, None] - to_a[..., None, None]
        leads[s, t] = gaps.nan_to_num_().sign_().sum((1, 2, 3))
    counts = present.sum(2)
    of_x = counts[None] - np.eye(speakers, dtype=int)[..., None]
    triples = (of_x * counts[:, None])[..., None] * counts[:, None, None] * (1 - np.eye(phones))
    return (1 + leads.cpu().numpy() / np.where(triples > 0, triples, np.nan)) / 2


def _means(errors: np.ndarray, weights: np.ndarray) -> np.ndarray | None:
    """Average (cells, phones, phones) with each row of weights, the first being the sample's."""
    if np.isnan(errors).all():
        return None
    flat = errors.reshape(len(errors), -1)
    totals, counts = weights @ np.nan_to_num(flat), weights @ np.isfinite(flat)
    with np.errstate(invalid="ignore"):
        return np.nansum(totals / counts, axis=1) / (counts > 0).sum(1)


def rank_abx(errors: Sequence[Abx]) -> Ranking | None:
    """Rank layers by their error across speakers, if they have one."""
    if errors[0].across_figures is None:
        return None
    figures = np.array([each.across_figures for each in errors])
    return rank(figures, SHARE, errors[0].speaker, lowest=True)
