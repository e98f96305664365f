"""Linear probes (Alain & Bengio 2016): discriminant analysis, logistic or ridge regression.

Discriminant analysis and ridge need only sums over the tokens, so their memory is that of a
covariance matrix for each group of speakers, and all folds, penalties and targets share one pass
over the activations. Logistic regression also holds the layer's vectors.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from phonecnn.seeding import generator
from phonecnn.stats.folds import Folds
from phonecnn.stats.linear_fits import (
    Linear,
    discriminant,
    logistic,
    penalised_root,
    ridge,
)

METHODS = {
    "lda": "shrunk linear discriminant analysis",
    "logistic": "logistic regression",
    "ridge": "ridge regression",
}
# For standardised units and a mean over tokens. Of equals, the first wins.
PENALTIES = (10.0, 1.0, 0.1, 0.01, 0.001, 0.0001)
_UNTUNED = {"lda": 0.1, "logistic": 0.01, "ridge": 0.1}
_BLOCK = 4096


@dataclass(frozen=True)
class Target:
    """What a probe is asked to tell.

    `label` (tokens,) indexes `classes`, and is -1 where the target does not apply.
    """

    name: str
    classes: list[str]
    label: np.ndarray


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


def shuffled(target: Target, folds: Folds, seed: int) -> Target:
    """Deal the labels out at random, within each group so that none crosses to another."""
    label, random = target.label.copy(), generator(seed, "shuffled labels", target.name)
    for number in np.unique(folds.group):
        own = np.flatnonzero((folds.group == number) & (label >= 0))
        label[own] = random.permutation(label[own])
    return Target(target.name, target.classes, label)


def fit_probes(
    vectors: np.ndarray, targets: Sequence[Target], folds: Folds, method: str = "lda"
) -> list[Probe]:
    """Fit each target to vectors (tokens, units), standardised on the speakers that fit."""
    alike = defaultdict(list)
    for index, target in enumerate(targets):
        alike[(target.label >= 0).tobytes()].append(index)
    probes: dict[int, Probe] = {}
    for indices in alike.values():
        problem = _Problem(vectors, [targets[index] for index in indices], folds, method)
        probes |= zip(indices, problem.solve(), strict=True)
    return [probes[index] for index in range(len(targets))]


class _Problem:
    """Targets that apply to the same tokens. Their one-hot columns stand side by side."""

    def __init__(
        self, vectors: np.ndarray, targets: list[Target], folds: Folds, method: str
    ) -> None:
        self.vectors, self.folds, self.method = vectors, folds, method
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
            chosen = [_UNTUNED[self.method]] * count
            if tuning is not None and self._can_tune(scored, tuning):
                right = self._hits(self._fit((scored, tuning), [PENALTIES] * count), tuning)
                chosen = [PENALTIES[index] for index in right.argmax(1)]
                hits, tuned = hits + right.max(1), tuned + (self.group == tuning).sum()
            solutions = self._fit((scored,), [[penalty] for penalty in chosen])
            for index, (linear,) in enumerate(solutions):
                fitted[index][scored], penalties[index][scored] = linear, chosen[index]
            for rows, values in self._blocks(scored):
                guess[rows] = np.stack([x[scored](values).argmax(1) for x in fitted], axis=1)
        return [
            Probe(fitted[index], penalties[index], guess[:, index], hits[index] / max(tuned, 1))
            for index in range(count)
        ]

    def _can_tune(self, scored: int, tuning: int) -> bool:
        return tuning in self.group and not np.isin(self.group, [-1, scored, tuning]).all()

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

    def _fit(
        self, without: tuple[int, ...], penalties: Sequence[Sequence[float]]
    ) -> list[list[Linear]]:
        """Fit each target with each of its own penalties, which fall, on all but some groups."""
        used = [sums for number, sums in self.sums.items() if number not in without]
        gram, cross = (sum(parts[1:], parts[0]) for parts in zip(*used, strict=True))
        count = gram[-1, -1]
        mean, prior = gram[-1, :-1] / count, cross[-1] / count
        covariance = gram[:-1, :-1] / count - np.outer(mean, mean)
        variance = covariance.diagonal()
        varies = variance > 1e-5 * mean**2 + 1e-12 * self.shift.astype(float) ** 2 + 1e-30
        factor = varies / np.sqrt(np.where(varies, variance, 1))
        correlation = covariance * np.outer(factor, factor)
        cross = factor[:, None] * (cross[:-1] / count - np.outer(mean, prior))
        centre = mean + self.shift
        if self.method == "logistic":
            rows = ~np.isin(self.group, [-1, *without])
            values = np.asarray(self.vectors[rows], dtype=np.float32)
            values -= centre
            values *= factor

        found: list[list[Linear]] = [[] for _ in penalties]
        for penalty in sorted(set().union(*penalties), reverse=True):
            root = penalised_root(correlation, penalty)
            for index in (index for index, own in enumerate(penalties) if penalty in own):
                columns = np.arange(*self.edges[index : index + 2])
                seen = prior[columns] > 0
                if self.method == "logistic":
                    label = np.unique(self.labels[rows, index], return_inverse=True)[1]
                    fit = logistic(values, label, correlation, penalty)
                else:
                    from_sums = discriminant if self.method == "lda" else ridge
                    fit = from_sums(root, cross[:, columns[seen]], prior[columns[seen]])
                found[index].append(_of_raw_units(fit, centre, factor, seen))
        return found

    def _hits(self, candidates: list[list[Linear]], number: int) -> np.ndarray:
        """Count the right answers in a group: (targets, candidates)."""
        hits = np.zeros((len(candidates), len(candidates[0])))
        for rows, values in self._blocks(number):
            precise = values.astype(float)
            for row, own, label in zip(hits, candidates, self.labels[rows].T, strict=True):
                row += [(linear(precise).argmax(1) == label).sum() for linear in own]
        return hits


def _of_raw_units(fit: Linear, centre: np.ndarray, factor: np.ndarray, seen: np.ndarray) -> Linear:
    """Undo the standardising. A class that the fitting speakers lack is never the answer."""
    weights, bias = np.zeros((len(factor), len(seen))), np.full(len(seen), -np.inf)
    weights[:, seen] = factor[:, None] * fit.weights
    bias[seen] = fit.bias - centre @ weights[:, seen]
    return Linear(weights, bias)
