"""A name for each feature, chosen on some frames and confirmed on others."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from phonecnn.analyses.dictionary.labels import FEWEST_TOKENS, Label, Labels
from phonecnn.stats.folds import by_recording

UNEXPLAINED, DEAD = "unexplained", "dead"
_LEAST_GAIN = 0.5
"""A name must close this share of the gap between its chance and a precision of 1."""
_LEAST_F1 = 0.1
_TOP_SHARES = (1.0, 0.5, 0.25, 0.1)
_FEATURES_AT_ONCE = 512


class Coded(NamedTuple):
    """The `codes` (frames, features) of frames at these places in these tokens."""

    codes: sparse.csr_array
    token: np.ndarray
    place: np.ndarray

    def only(self, kept: np.ndarray) -> "Coded":
        return Coded(self.codes[kept], self.token[kept], self.place[kept])

    def beside(self, other: "Coded") -> "Coded":
        codes = sparse.vstack([self.codes, other.codes], format="csr")
        return Coded(codes, np.append(self.token, other.token), np.append(self.place, other.place))


class Name(NamedTuple):
    """The label that fits a feature best above a `threshold`, with its scores on other frames.

    That threshold keeps a share `top` of its activations. `precision_of_all` is without it.
    `chance` is the precision that the phones alone would give, or for phones and their classes
    the label's share of all frames. `tokens` counts those in which it passes the threshold.
    """

    label: Label
    column: int
    named: bool
    threshold: float
    top: float
    precision: float
    recall: float
    chance: float
    precision_of_all: float
    tokens: int

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)


class _Agreement(NamedTuple):
    """Each is (features, labels)."""

    precision: np.ndarray
    recall: np.ndarray
    chance: np.ndarray
    tokens: np.ndarray
    f1: np.ndarray
    holds: np.ndarray


@dataclass(frozen=True)
class _Sample:
    coded: Coded
    labels: Labels
    token: np.ndarray
    place: np.ndarray
    """The token and the place whose labels each frame has."""

    @classmethod
    def of(cls, coded: Coded, labels: Labels, shuffle: np.random.Generator | None) -> "_Sample":
        if shuffle is None:
            return cls(coded, labels, coded.token, coded.place)
        tokens, own = np.unique(coded.token, return_inverse=True)
        return cls(
            coded, labels, shuffle.permutation(tokens)[own], shuffle.permutation(coded.place)
        )

    @cached_property
    def codes(self) -> sparse.csc_array:
        return self.coded.codes.tocsc()

    @cached_property
    def marks(self) -> sparse.csr_array:
        return self.labels.of_frames(self.token, self.place)

    @cached_property
    def by_phone(self) -> tuple[sparse.csr_array, np.ndarray]:
        return _shares_within(self.labels.tokens.phone[self.token], self.marks)

    @cached_property
    def by_voice(self) -> tuple[sparse.csr_array, np.ndarray]:
        """A pitch's chance also heeds the speaker, or a feature of women would pass for one."""
        tokens = self.labels.tokens
        who = np.unique(tokens.speaker[self.token], return_inverse=True)[1]
        groups = who * len(tokens.classes.scored) + tokens.phone[self.token]
        return _shares_within(groups, self.marks[:, self.labels.of_kind("pitch")])

    @cached_property
    def totals(self) -> np.ndarray:
        return self.marks.sum(0)

    def agreement(self, features: slice, thresholds: np.ndarray) -> _Agreement:
        fires = above(self.codes[:, features], thresholds).T
        fired, hits = np.diff(fires.indptr).clip(1)[:, None], (fires @ self.marks).toarray()
        feature, token = fires.tocoo().row, self.coded.token[fires.indices]
        is_new = (np.diff(token, prepend=-1) != 0) | (np.diff(feature, prepend=-1) != 0)
        tokens = np.bincount(feature[is_new], minlength=len(fired))[:, None]
        of_phones = [label.of_phones for label in self.labels.labels]
        chance, of_pitch = (
            (fires @ x) @ shares / fired for x, shares in (self.by_phone, self.by_voice)
        )
        chance[:, self.labels.of_kind("pitch")] = of_pitch
        chance[:, of_phones] = self.totals[of_phones] / max(len(self.token), 1)
        precision, f1 = hits / fired, 2 * hits / (fired + self.totals)
        # Where the phones all but settle a label, its few exceptions are no evidence.
        gained = precision - chance >= _LEAST_GAIN * (1 - chance).clip(0.25)
        holds = gained & (f1 >= _LEAST_F1) & (tokens >= FEWEST_TOKENS)
        recall, tokens = hits / self.totals.clip(1), np.broadcast_to(tokens, hits.shape)
        return _Agreement(precision, recall, chance, tokens, f1, holds)


def _shares_within(
    groups: np.ndarray, marks: sparse.csr_array
) -> tuple[sparse.csr_array, np.ndarray]:
    """Give ones (frames, groups), and each label's share of each group's frames."""
    names, group = np.unique(groups, return_inverse=True)
    ones = np.ones(len(group), np.float32), group, np.arange(len(group) + 1)
    members = sparse.csr_array(ones, shape=(len(group), len(names)))
    return members, (members.T @ marks).toarray() / members.sum(0)[:, None]


def above(codes: sparse.csc_array, thresholds: np.ndarray) -> sparse.csc_array:
    """Give ones where each column is over its threshold."""
    fires = codes.copy()
    fires.data = (codes.data > thresholds.repeat(np.diff(codes.indptr))).astype(np.float32)
    fires.eliminate_zeros()
    return fires


def name_features(
    labels: Labels, fitted: Coded, held_out: Coded, shuffle: np.random.Generator | None = None
) -> list[Name | None]:
    """Give each feature the label and threshold with the best F1, among those that hold.

    It is `named` if they hold on the `held_out` speakers too. No other speaker can confirm a voice,
    so some of each fitted speaker's recordings are kept for that, and join theirs. With
    `shuffle`, tokens trade their labels, and frames their places. A feature that meets no label
    gets None.
    """
    tokens = labels.tokens
    if not labels.labels:
        return [None] * fitted.codes.shape[1]
    usable = np.isin(np.arange(len(tokens)), fitted.token)
    folds = by_recording(tokens.speaker, tokens.recording, usable)
    spare = folds.scored[fitted.token]
    parts = fitted.only(~spare), held_out, fitted.only(spare).beside(held_out)
    choosing, others, same = (_Sample.of(part, labels, shuffle) for part in parts)
    is_voice = labels.of_kind("speaker")
    testable = ~is_voice | (same.totals > 0)
    size, names = fitted.codes.shape[1], list[Name | None]()
    for first in range(0, size, _FEATURES_AT_ONCE):
        features = slice(first, first + _FEATURES_AT_ONCE)
        column, level, threshold, merit = _choose(choosing, features, testable)
        scores = [
            [x.agreement(features, at) for at in (threshold, 0 * threshold)] for x in (others, same)
        ]
        for row, own in enumerate(column.tolist()):
            found, of_all = scores[int(is_voice[own])]
            name = Name(
                label=labels.labels[own],
                column=own,
                named=bool(merit[row] > 1 and found.holds[row, own]),
                threshold=float(threshold[row]),
                top=_TOP_SHARES[level[row]],
                precision=float(found.precision[row, own]),
                recall=float(found.recall[row, own]),
                chance=float(found.chance[row, own]),
                precision_of_all=float(of_all.precision[row, own]),
                tokens=int(found.tokens[row, own]),
            )
            names.append(name if merit[row] > 0 else None)
    return names


def _choose(sample: _Sample, features: slice, testable: np.ndarray) -> tuple[np.ndarray, ...]:
    """Give each feature's label, level and threshold, and their F1, plus 1 if they hold."""
    thresholds = np.array(list(_thresholds(sample.codes[:, features])))
    found = (sample.agreement(features, each) for each in thresholds.T)
    merits = np.hstack([(each.f1 + each.holds) * testable for each in found])
    level, column = np.divmod(merits.argmax(1), len(testable))
    return column, level, thresholds[np.arange(len(level)), level], merits.max(1)


def _thresholds(codes: sparse.csc_array) -> Iterator[np.ndarray]:
    for values in np.split(codes.data, codes.indptr[1:-1]):
        rising = np.sort(np.append(np.float32(0), values))
        yield rising[(len(values) * (1 - np.array(_TOP_SHARES))).astype(int)]
