"""Linear probes (Alain & Bengio 2016): discriminant analysis, logistic or ridge regression.

Discriminant analysis and ridge need only sums over the tokens, so their memory is that of a
covariance matrix for each group of speakers, and all folds, penalties and targets share one pass
over the activations. Logistic regression also holds the layer's vectors. A number is always fitted
by ridge regression. All products and solutions are computed on the device that is given.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from phonecnn.errors import require
from phonecnn.stats.device import CPU, on_device
from phonecnn.stats.folds import Folds
from phonecnn.stats.intervals import Range
from phonecnn.stats.linear_fits import Linear, Logistic, discriminant, ridge_weights
from phonecnn.stats.scoring import Scored
from phonecnn.stats.target import Target

# For standardised units and a mean over tokens. Of equals, the first wins.
PENALTIES = (10.0, 1.0, 0.1, 0.01, 0.001, 0.0001)
_UNTUNED = {"lda": 0.1, "logistic": 0.01, "ridge": 0.1}
_BLOCK = 4096


class VectorRows(Protocol):
    """Vectors (tokens, units), such as an array, from which copies of rows can be taken."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: np.ndarray, /) -> np.ndarray: ...


@dataclass(frozen=True)
class Probe:
    """`fitted` and `penalties` are by the group that they score.

    `guess` (tokens,) is -1 for a token that is not scored, or NaN if the target is a number.
    `truth` is what it is held against: the target's values, less the mean of their stratum among
    the fitting tokens if there are strata. `tuned` is the accuracy on the speakers that chose the
    penalties, or for a number its mean squared error, negated.
    """

    target: Target
    fitted: dict[int, Linear[np.ndarray]]
    penalties: dict[int, float]
    guess: np.ndarray
    truth: np.ndarray
    tuned: float

    @property
    def used(self) -> np.ndarray:
        """Mark the tokens that are scored."""
        return ~np.isnan(self.guess) if self.target.numeric else self.guess >= 0

    @property
    def loss(self) -> np.ndarray:
        """Give each scored token's squared error, or whether its class is wrong."""
        return _loss(self.guess[self.used], self.truth[self.used])

    def score(self, speaker: np.ndarray) -> Scored:
        numbers = self.truth[self.used] if self.target.numeric else None
        return Scored.of(self.loss, speaker[self.used], numbers, self.target.owner is not None)


@torch.no_grad()
def fit_probes(
    vectors: VectorRows,
    targets: Sequence[Target],
    folds: Folds,
    method: str = "lda",
    device: torch.device = CPU,
) -> list[Probe]:
    """Fit each target to vectors (tokens, units), standardised on the speakers that fit.

    `folds` is for the targets that have none of their own.
    """
    alike = defaultdict(list)
    for index, target in enumerate(targets):
        own = target.folds or folds
        alike[np.where(target.applies, own.group, -1).tobytes(), *own.rounds].append(index)
    probes: dict[int, Probe] = {}
    for indices in alike.values():
        together = [targets[index] for index in indices]
        problem = _Problem(vectors, together, together[0].folds or folds, method, device)
        probes |= zip(indices, problem.solve(), strict=True)
    return [probes[index] for index in range(len(targets))]


class _Problem:
    """Targets that apply to the same tokens, whose columns stand side by side.

    Classes have one-hot columns. A number has one-hot columns for its strata, and then its own.
    """

    def __init__(
        self,
        vectors: VectorRows,
        targets: list[Target],
        folds: Folds,
        method: str,
        device: torch.device,
    ) -> None:
        self.vectors, self.targets, self.folds, self.device = vectors, targets, folds, device
        self.methods = ["ridge" if target.numeric else method for target in targets]
        self.group = np.where(targets[0].applies, folds.group, -1)
        self.labels = np.stack([_one_hot_index(target) for target in targets], axis=1)
        widths = [
            own.max() + 2 if target.numeric else len(target.classes)
            for target, own in zip(targets, self.labels.T, strict=True)
        ]
        self.edges = np.cumsum([0, *widths])
        # Products are taken in float32, which is exact enough once the means are roughly gone.
        rows = np.flatnonzero(self.group >= 0)
        some = on_device(vectors[rows[:: len(rows) // 256 + 1]], device, np.float32)
        self.shift = some.median(0).values
        self.centres = {k: np.median(x.values[rows]) for k, x in enumerate(targets) if x.numeric}
        self.sums = {number: self._sums(number) for number in np.unique(self.group[rows]).tolist()}

    def solve(self) -> list[Probe]:
        count = len(self.targets)
        unscored = (np.float64(np.nan) if x.numeric else np.int16(-1) for x in self.targets)
        guess = [np.full(len(self.group), each) for each in unscored]
        truth = [x.values if x.strata is None else x.values.copy() for x in self.targets]
        merit, tuned = np.zeros(count), 0
        fitted: list[dict[int, Linear[np.ndarray]]] = [{} for _ in range(count)]
        penalties: list[dict[int, float]] = [{} for _ in range(count)]
        for scored, tuning in self.folds.rounds:
            chosen = [_UNTUNED[method] for method in self.methods]
            if groups := [each for each in tuning if self._can_tune(scored, each)]:
                merits = np.sum([self._merits(scored, each) for each in groups], axis=0)
                chosen = [PENALTIES[index] for index in merits.argmax(1)]
                merit, tuned = merit + merits.max(1), tuned + np.isin(self.group, groups).sum()
            solutions = self._fit((scored,), [[penalty] for penalty in chosen])
            for index, (linear,) in enumerate(solutions):
                weights, bias = linear.weights, linear.bias - self.shift.double() @ linear.weights
                fitted[index][scored] = Linear(weights.cpu().numpy(), bias.cpu().numpy())
                penalties[index][scored] = chosen[index]
                if self.targets[index].strata is not None:
                    own = self.group == scored
                    truth[index][own] = self._truth(index, (scored,))[own]
            limits = [self._limits(index, (scored,)) for index in range(count)]
            for rows, values in self._blocks(scored):
                precise = values.double()
                for answers, solution, within in zip(guess, solutions, limits, strict=True):
                    answers[rows] = _answers(solution, precise, within)[0]
        merit /= max(tuned, 1)
        return list(map(Probe, self.targets, fitted, penalties, guess, truth, merit))

    def _can_tune(self, scored: int, tuning: int) -> bool:
        return tuning in self.group and not np.isin(self.group, [-1, scored, tuning]).all()

    def _blocks(self, number: int) -> Iterator[tuple[np.ndarray, Tensor]]:
        """Give a group's rows bit by bit, with their values less the `shift`."""
        rows = np.flatnonzero(self.group == number)
        for start in range(0, len(rows), _BLOCK):
            block = rows[start : start + _BLOCK]
            yield block, self._shifted(block)

    def _shifted(self, rows: np.ndarray) -> Tensor:
        return on_device(self.vectors[rows], self.device, np.float32).sub_(self.shift)

    def _sums(self, number: int) -> tuple[Tensor, Tensor]:
        """Give X'X and X'Y in float64, where X has a last column of ones."""
        width = self.vectors.shape[1] + 1
        gram, cross = (
            torch.zeros(width, columns, dtype=torch.float64, device=self.device)
            for columns in (width, self.edges[-1])
        )
        for rows, values in self._blocks(number):
            x = torch.nn.functional.pad(values, (0, 1), value=1)
            y = np.zeros((len(rows), self.edges[-1]), np.float32)
            np.put_along_axis(y, self.labels[rows] + self.edges[:-1], 1, axis=1)
            for index, centre in self.centres.items():
                y[:, self.edges[index + 1] - 1] = self.targets[index].values[rows] - centre
            gram += x.T @ x
            cross += x.T @ on_device(y, self.device)
        require(gram.diagonal().isfinite().all(), "The vectors to be probed are not finite.")
        return gram, cross

    def _means(self, index: int, without: tuple[int, ...]) -> np.ndarray:
        """Give a number's mean in each stratum, or over all for one that no fitting token has."""
        rows = ~np.isin(self.group, [-1, *without])
        values, strata = self.targets[index].values[rows], self.labels[rows, index]
        width = self.edges[index + 1] - self.edges[index] - 1
        totals, counts = np.bincount(strata, values, width), np.bincount(strata, None, width)
        return np.where(counts > 0, totals / counts.clip(1), values.mean())

    def _truth(self, index: int, without: tuple[int, ...]) -> np.ndarray:
        target = self.targets[index]
        if target.strata is None:
            return target.values
        return target.values - self._means(index, without)[target.strata]

    def _limits(self, index: int, without: tuple[int, ...]) -> Range | None:
        """Give the range of a number among the fitting tokens, to which guesses are held.

        A unit that hardly varies there is scaled up so far that one new token could ruin R².
        """
        if not self.targets[index].numeric:
            return None
        values = self._truth(index, without)[~np.isin(self.group, [-1, *without])]
        return values.min(), values.max()

    def _fit(
        self, without: tuple[int, ...], penalties: Sequence[Sequence[float]]
    ) -> list[list[Linear[Tensor]]]:
        """Fit each target with each of its own penalties, which fall, on all but some groups.

        The fits take values less the `shift`.
        """
        used = [sums for number, sums in self.sums.items() if number not in without]
        gram, cross = (sum(parts[1:], parts[0]) for parts in zip(*used, strict=True))
        count = float(gram[-1, -1])
        mean, prior = gram[-1, :-1] / count, cross[-1] / count
        covariance = torch.addr(gram[:-1, :-1], mean, mean, beta=1 / count, alpha=-1)
        variance = covariance.diagonal()
        varies = variance > 1e-5 * mean**2 + 1e-12 * self.shift.double() ** 2 + 1e-30
        factor = variance.rsqrt().where(varies, 0)
        correlation = covariance.mul_(factor).mul_(factor[:, None])
        cross = factor[:, None] * (cross[:-1] / count - mean.outer(prior))
        regressed = cache(partial(ridge_weights, correlation, cross))
        if "logistic" in self.methods:
            rows = np.flatnonzero(~np.isin(self.group, [-1, *without]))
            values = self._shifted(rows).sub_(mean.float()).mul_(factor.float())
            logistic = Logistic(values, correlation)

        found = []
        for index, own in enumerate(penalties):
            columns = torch.arange(*self.edges[index : index + 2], device=self.device)
            seen = prior[columns] > 0
            fits: Iterable[Linear[Tensor]]
            if self.targets[index].numeric:
                fits = [self._regress(index, without, regressed(x)[:, columns]) for x in own]
                seen = seen.new_ones(1)
            elif self.methods[index] == "logistic":
                label = np.unique(self.labels[rows, index], return_inverse=True)[1]
                fits = logistic.path(on_device(label, self.device), own)
            else:
                columns = columns[seen]
                fits = [Linear(regressed(x)[:, columns], prior[columns]) for x in own]
                if self.methods[index] == "lda":
                    fits = [discriminant(x.weights, cross[:, columns], x.bias) for x in fits]
            found.append([_unstandardised(fit, mean, factor, seen) for fit in fits])
        return found

    def _regress(self, index: int, without: tuple[int, ...], regressed: Tensor) -> Linear[Tensor]:
        """Fit a number. What is left of it within the strata is a mixture of its columns."""
        means = self._means(index, without)
        mixture = np.append(self.centres[index] - means, 1)[:, None]
        bias = means if self.targets[index].strata is None else np.zeros(1)
        return Linear(regressed @ on_device(mixture, self.device), on_device(bias, self.device))

    def _merits(self, scored: int, tuning: int) -> np.ndarray:
        """Give the right answers in the tuning group, or minus its squared error, by penalty."""
        candidates = self._fit((scored, tuning), [PENALTIES] * len(self.targets))
        truths = [self._truth(index, (scored, tuning)) for index in range(len(candidates))]
        limits = [self._limits(index, (scored, tuning)) for index in range(len(candidates))]
        merits = np.zeros((len(candidates), len(PENALTIES)))
        for rows, values in self._blocks(tuning):
            precise = values.double()
            for row, own, truth, within in zip(merits, candidates, truths, limits, strict=True):
                losses = _loss(_answers(own, precise, within), truth[rows]).sum(1)
                row += (0 if within else len(rows)) - losses
        return merits


def _one_hot_index(target: Target) -> np.ndarray:
    if not target.numeric:
        return target.label
    return np.zeros(len(target.label), int) if target.strata is None else target.strata


def _answers(fits: Sequence[Linear[Tensor]], values: Tensor, limits: Range | None) -> np.ndarray:
    """Give (fits, tokens) numbers within their `limits`, or else classes."""
    weights, bias = torch.cat([x.weights for x in fits], 1), torch.cat([x.bias for x in fits])
    scores = torch.addmm(bias, values, weights).unflatten(1, (len(fits), -1))
    return (scores[..., 0].clamp(*limits) if limits else scores.max(2).indices).T.cpu().numpy()


def _loss(guess: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return (guess - truth) ** 2 if truth.dtype.kind == "f" else guess != truth


def _unstandardised(
    fit: Linear[Tensor], mean: Tensor, factor: Tensor, seen: Tensor
) -> Linear[Tensor]:
    """A class that the fitting speakers lack, and so is not `seen`, is never the answer."""
    weights, bias = mean.new_zeros(len(factor), len(seen)), mean.new_full(seen.shape, -np.inf)
    weights[:, seen] = factor[:, None] * fit.weights
    bias[seen] = fit.bias - mean @ weights[:, seen]
    return Linear(weights, bias)
