"""Linear probes (Alain & Bengio 2016), as ridge regression on one-hot labels.

Only sums over the tokens are kept, so the memory is that of a covariance matrix for each group of
speakers, and all folds, penalties and targets share one pass over the activations.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from phonecnn.analysis.layerwise.speaker_folds import Folds
from phonecnn.data.targets import Target
from phonecnn.seeding import generator

# Each is added to the diagonal of the units' correlation matrix. Of equals, the first wins.
PENALTIES = (10.0, 1.0, 0.1, 0.01, 0.001, 0.0001)
_UNTUNED = 0.1
_BLOCK = 4096


@dataclass(frozen=True)
class Linear:
    """Scores for each class: vectors @ `weights` (units, classes) + `bias`."""

    weights: np.ndarray
    bias: np.ndarray

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self.weights + self.bias


@dataclass(frozen=True)
class Probe:
    """`fitted` and `penalties` are by the group that they score.

    `guess` (tokens,) is -1 for a token that is not scored. `tuned` is the accuracy on the speakers
    that chose the penalties.
    """

    fitted: dict[int, Linear]
    penalties: dict[int, float]
    guess: np.ndarray
    tuned: float

    def decide(self, vectors: np.ndarray, group: np.ndarray) -> np.ndarray:
        """Label vectors, each with the probe that never saw its group."""
        guess = np.full(len(vectors), -1)
        for number, linear in self.fitted.items():
            guess[group == number] = linear(vectors[group == number]).argmax(1)
        return guess


def shuffled(target: Target, folds: Folds, seed: int) -> Target:
    """Deal the labels out at random, within each group so that none crosses to another."""
    label, random = target.label.copy(), generator(seed, "shuffled labels", target.name)
    for number in np.unique(folds.group):
        own = np.flatnonzero((folds.group == number) & (label >= 0))
        label[own] = random.permutation(label[own])
    return Target(target.name, target.classes, label)


def fit_probes(vectors: np.ndarray, targets: Sequence[Target], folds: Folds) -> list[Probe]:
    """Fit each target to vectors (tokens, units), standardised on the speakers that fit."""
    alike = defaultdict(list)
    for index, target in enumerate(targets):
        alike[(target.label >= 0).tobytes()].append(index)
    probes: dict[int, Probe] = {}
    for indices in alike.values():
        found = _Problem(vectors, [targets[index] for index in indices], folds).solve()
        probes |= zip(indices, found, strict=True)
    return [probes[index] for index in range(len(targets))]


class _Problem:
    """Targets that apply to the same tokens. Their one-hot columns stand side by side."""

    def __init__(self, vectors: np.ndarray, targets: list[Target], folds: Folds) -> None:
        self.vectors, self.folds = vectors, folds
        self.labels = np.stack([target.label for target in targets], axis=1)
        self.edges = np.cumsum([0, *(len(target.classes) for target in targets)])
        self.group = np.where(self.labels[:, 0] >= 0, folds.group, -1)
        # Products are taken in float32, which is exact enough once the mean is roughly gone.
        self.shift = np.median(vectors[:: len(vectors) // 256 + 1], axis=0).astype(np.float32)
        self.sums = {number: self._sums(number) for number in np.unique(folds.group).tolist()}

    def solve(self) -> list[Probe]:
        count = self.labels.shape[1]
        guess, hits, tuned = np.full(self.labels.shape, -1), np.zeros(count), 0
        fitted: list[dict[int, Linear]] = [{} for _ in range(count)]
        penalties: list[dict[int, float]] = [{} for _ in range(count)]
        for scored, tuning in self.folds.rounds:
            chosen = [_UNTUNED] * count
            if tuning is not None and (self.group == tuning).any() and self._has(scored, tuning):
                right = self._hits(self._fit((scored, tuning), PENALTIES), tuning)
                chosen = [PENALTIES[index] for index in right.argmax(0)]
                hits, tuned = hits + right.max(0), tuned + (self.group == tuning).sum()
            solutions = dict(zip(set(chosen), self._fit((scored,), [*set(chosen)]), strict=True))
            for index, penalty in enumerate(chosen):
                own, whole = slice(*self.edges[index : index + 2]), solutions[penalty]
                fitted[index][scored] = Linear(whole.weights[:, own], whole.bias[own])
                penalties[index][scored] = penalty
            for rows, values in self._blocks(scored):
                guess[rows] = np.stack([x[scored](values).argmax(1) for x in fitted], axis=1)
        return [
            Probe(fitted[index], penalties[index], guess[:, index], hits[index] / max(tuned, 1))
            for index in range(count)
        ]

    def _has(self, *without: int) -> bool:
        return not np.isin(self.group, [-1, *without]).all()

    def _blocks(self, number: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        rows = np.flatnonzero(self.group == number)
        for start in range(0, len(rows), _BLOCK):
            block = rows[start : start + _BLOCK]
            yield block, np.asarray(self.vectors[block], dtype=np.float32)

    def _sums(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        """Give X'X and X'Y, where X has a last column of ones."""
        width = self.vectors.shape[1] + 1
        gram, cross = np.zeros((width, width)), np.zeros((width, self.edges[-1]))
        for rows, values in self._blocks(number):
            x = np.column_stack([values - self.shift, np.ones(len(rows), np.float32)])
            y = np.zeros((len(rows), self.edges[-1]), np.float32)
            np.put_along_axis(y, self.labels[rows] + self.edges[:-1], 1, axis=1)
            gram += x.T @ x
            cross += x.T @ y
        return gram, cross

    def _fit(self, without: tuple[int, ...], penalties: Sequence[float]) -> list[Linear]:
        used = [sums for number, sums in self.sums.items() if number not in without]
        gram, cross = (sum(parts[1:], parts[0]) for parts in zip(*used, strict=True))
        count = gram[-1, -1]
        mean, prior = gram[-1, :-1] / count, cross[-1] / count
        covariance = gram[:-1, :-1] / count - np.outer(mean, mean)
        variance = covariance.diagonal()
        varies = variance > 1e-5 * mean**2 + 1e-12 * self.shift.astype(float) ** 2 + 1e-30
        factor = varies / np.sqrt(np.where(varies, variance, 1))
        correlation = covariance * np.outer(factor, factor)
        right = factor[:, None] * (cross[:-1] / count - np.outer(mean, prior))
        found = []
        for penalty in penalties:
            matrix = correlation.copy()
            matrix.flat[:: len(matrix) + 1] += penalty
            root = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
            weights = factor[:, None] * cho_solve(root, right, check_finite=False)
            # A class that the fitting speakers lack is never the answer.
            bias = np.where(prior > 0, prior - (mean + self.shift) @ weights, -np.inf)
            found.append(Linear(weights, bias))
        return found

    def _hits(self, candidates: list[Linear], number: int) -> np.ndarray:
        """Count the right answers in a group: (candidates, targets)."""
        hits = np.zeros((len(candidates), self.labels.shape[1]))
        for rows, values in self._blocks(number):
            for row, linear in zip(hits, candidates, strict=True):
                parts = np.split(linear(values), self.edges[1:-1], axis=1)
                row += (np.stack([x.argmax(1) for x in parts], 1) == self.labels[rows]).sum(0)
        return hits
