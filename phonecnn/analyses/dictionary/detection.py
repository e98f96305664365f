"""How well each phone's best single feature, or best single unit, detects it frame by frame.

Both go through the same search. The column and its threshold are chosen on some frames, and scored
on other speakers'.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from phonecnn.data.tokens import Tokens
from phonecnn.stats.intervals import (
    DIFFERENCE_OF_SHARES,
    SHARE,
    Estimate,
    jackknife,
    leaving_one_out,
)
from phonecnn.subject.stored_frames import StoredFrames

FEWEST_TOKENS, _MOST_PHONES = 3, 100
# Thresholds lie at sinh(n / 16) times a column's RMS: evenly near zero, and 6% apart in the tail.
_STEPS, _PER_UNIT = 64, 16
_SAMPLE_VALUES = 1 << 23
_Entries = Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]]
"""Blocks of the frame, the column and the value, which broadcast together."""


@dataclass(frozen=True)
class Detection:
    """Each of `phones` has its `column`, and the F1 that it had where it was `chosen`.

    `counts` (3, speakers, phones) holds the scored frames that are hits, that pass the threshold,
    and that are of the phone.
    """

    phones: np.ndarray
    column: np.ndarray
    chosen: np.ndarray
    counts: np.ndarray

    @property
    def by_phone(self) -> np.ndarray:
        hits, fired, true = self.counts.sum(1)
        return 2 * hits / (fired + true).clip(1)

    @property
    def estimate(self) -> Estimate:
        """Give the mean F1 over the phones."""
        return jackknife(self._figures, SHARE, self.counts[2].sum(1))

    def minus(self, other: "Detection", alpha: float = 0.05) -> Estimate:
        gaps = self._figures - other._figures
        return jackknife(gaps, DIFFERENCE_OF_SHARES, self.counts[2].sum(1), alpha)

    @property
    def _figures(self) -> np.ndarray:
        hits, fired, true = leaving_one_out(self.counts.shape[1]) @ self.counts
        with np.errstate(invalid="ignore"):
            return (2 * hits / (fired + true).clip(1)).sum(1) / (true > 0).sum(1)


@dataclass(frozen=True)
class Detectors:
    """A `column` and a `threshold` for each of `phones`, and the F1 that they were chosen by."""

    phones: np.ndarray
    column: np.ndarray
    threshold: np.ndarray
    f1: np.ndarray

    def score(self, values: np.ndarray, tokens: Tokens, token: np.ndarray) -> Detection:
        """`values` (frames, phones) are those of the chosen columns, in frames of these tokens."""
        who = np.unique(tokens.speaker[token], return_inverse=True)[1]
        fired, true = values > self.threshold, tokens.phone[token, None] == self.phones
        speakers = sparse.csr_array((np.ones(len(who)), (who, np.arange(len(who)))))
        counts = np.stack([speakers @ each for each in (fired & true, fired, true)])
        return Detection(self.phones, self.column, self.f1, counts)


def scored_phones(tokens: Tokens, fitting: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """Give the commonest phones that both sets of tokens have often enough. Silence is none."""
    names = len(tokens.classes.scored)
    counts = [
        np.bincount(tokens.phone[x & tokens.is_speech], None, names) for x in (fitting, held_out)
    ]
    common = np.argsort(-counts[0], kind="stable")
    return np.sort(common[np.minimum(*counts)[common] >= FEWEST_TOKENS][:_MOST_PHONES])


def feature_detectors(codes: sparse.csr_array, phone: np.ndarray, phones: np.ndarray) -> Detectors:
    """Choose among the columns of `codes`, whose frames are of these `phone`s."""
    found, size = codes.tocoo(), codes.shape[1]
    squares, counts = (np.bincount(found.col, x, size) for x in (found.data**2, None))
    scale = np.sqrt(squares / counts.clip(1))
    return _best([(found.row, found.col, found.data)], scale, phone, phones)


def unit_detectors(
    frames: StoredFrames, chosen: np.ndarray, phone: np.ndarray, phones: np.ndarray
) -> tuple[Detectors, Callable[[np.ndarray], np.ndarray]]:
    """Choose among the units, above their medians or below. Also give a reader of their values."""
    units = frames.units
    step = -(-len(chosen) * units // _SAMPLE_VALUES)
    sample = frames.rows.take(chosen[::step]).cpu().numpy()
    median = np.median(sample, axis=0)
    scale = np.sqrt(np.square(sample - median).sum(0) / (sample != median).sum(0).clip(1))

    def entries() -> _Entries:
        for own, block in frames.blocks(chosen):
            values = block.cpu().numpy() - median
            column = np.arange(units) + units * (values < 0)
            yield np.searchsorted(chosen, own)[:, None], column, np.abs(values)

    best = _best(entries(), np.tile(scale, 2), phone, phones)
    unit, sign = best.column % units, np.where(best.column < units, 1, -1)

    def read(others: np.ndarray) -> np.ndarray:
        values = np.concatenate([x.cpu().numpy()[:, unit] for _, x in frames.blocks(others)])
        return sign * (values - median[unit])

    return best, read


def _best(entries: _Entries, scale: np.ndarray, phone: np.ndarray, phones: np.ndarray) -> Detectors:
    kinds, scale = len(phones) + 1, np.where(scale > 0, scale, 1).astype(np.float32)
    kind = np.where(np.isin(phone, phones), np.searchsorted(phones, phone), len(phones))
    counts = np.zeros(len(scale) * (_STEPS + 1) * kinds, np.int32)
    for frame, column, value in entries:
        passed = np.ceil(_PER_UNIT * np.arcsinh(value / scale[column])).clip(max=_STEPS)
        cell = (column * (_STEPS + 1) + passed.astype(np.int64)) * kinds + kind[frame]
        np.add.at(counts, cell.ravel(), np.int32(1))
    above = counts.reshape(len(scale), _STEPS + 1, kinds)[:, 1:]
    for step in reversed(range(_STEPS - 1)):
        above[:, step] += above[:, step + 1]
    fired, true = above.sum(2), np.bincount(kind, minlength=kinds)
    scores = (2 * above[..., k] / (fired + max(true[k], 1)) for k in range(len(phones)))
    best, f1 = np.array([(each.argmax(), each.max()) for each in scores], dtype=float).T
    column, step = np.divmod(best.astype(int), _STEPS)
    return Detectors(phones, column, np.sinh(step / _PER_UNIT) * scale[column], f1)
