"""ABX discrimination of phones (Schatz et al. 2013), by the angle between pooled vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from phonecnn.seeding import derive_seed, generator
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


def abx(vectors: np.ndarray, cells: np.ndarray) -> Abx:
    """Give the share of triples in which X is nearer to B than to A, ties counting half.

    A and B are one speaker's tokens of two phones. X is another token of A's phone: by the same
    speaker, or by another. Triples are averaged per pair of speakers, then per ordered pair of
    phones, and then over those. Intervals come from the jackknife over the speakers.
    """
    if not cells.size:
        return Abx(None, None)
    speakers, phones, most = cells.shape
    present = cells >= 0
    drawn = np.asarray(vectors[cells.ravel()], dtype=np.float64).reshape(
        speakers, phones * most, -1
    )
    unit = drawn / np.linalg.norm(drawn, axis=-1, keepdims=True).clip(1e-300)
    errors = np.full((speakers, speakers, phones, phones), np.nan)
    own = np.arange(phones)
    for s, t in np.ndindex(speakers, speakers):
        # Rounding must not decide between two equal vectors.
        cosine = (unit[t] @ unit[s].T).round(12).reshape(phones, most, phones, most)
        cosine = np.where(present[t][:, :, None, None] & present[s], cosine, np.nan)
        to_a = cosine[own, :, own]
        if s == t:
            to_a[:, np.arange(most), np.arange(most)] = np.nan
        to_b, to_a = cosine.transpose(0, 2, 1, 3)[..., None], to_a[:, None, :, None, :]
        wrong, tied, right = (
            test(to_b, to_a).reshape(phones, phones, -1).sum(-1) for test in _TESTS
        )
        with np.errstate(invalid="ignore"):
            errors[s, t] = (wrong + tied / 2) / (wrong + tied + right)
    errors[..., own, own] = np.nan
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


_TESTS = (np.greater, np.equal, np.less)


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
