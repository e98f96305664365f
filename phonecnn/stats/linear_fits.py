"""Three linear classifiers of standardised units, each with a penalty on its weights."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

Array = TypeVar("Array", np.ndarray, Tensor)
_MOST_STEPS = 300
_BLOCK = 4096


@dataclass(frozen=True)
class Linear(Generic[Array]):
    """Scores for each class: vectors @ `weights` (units, classes) + `bias`."""

    weights: Array
    bias: Array

    def __call__(self, vectors: Array) -> Array:
        return vectors @ self.weights + self.bias


def ridge_weights(correlation: Tensor, cross: Tensor, penalty: float) -> Tensor:
    """Regress columns on the units. `cross` (units, columns) is their covariance."""
    matrix = correlation.clone()
    matrix.diagonal().add_(penalty)
    root = torch.linalg.cholesky(matrix.mT)
    halfway = torch.linalg.solve_triangular(root, cross, upper=False)
    return torch.linalg.solve_triangular(root.mT, halfway, upper=True)


def discriminant(regressed: Tensor, cross: Tensor, prior: Tensor) -> Linear[Tensor]:
    """Fit Gaussian classes that share a covariance, with the penalty added to its diagonal.

    That covariance is the total one less a term of low rank, so by Woodbury's identity the weights
    are the `ridge_weights` of one-hot labels, times a matrix (classes, classes). `prior` is each
    class's share.
    """
    weights = torch.linalg.solve(prior.diag() - cross.T @ regressed, regressed.T).T
    means = cross / prior
    return Linear(weights, prior.log() - (means * weights).sum(0) / 2)


class Logistic:
    """Logistic regressions on the same `values` (tokens, units), which it takes over.

    The search runs along the units' principal axes, each scaled by how much the loss curves there.
    That takes far fewer steps, and does not move the minimum.
    """

    def __init__(self, values: Tensor, correlation: Tensor) -> None:
        variances, self._axes = torch.linalg.eigh(correlation.float())
        self._variances, self._values = variances.clamp(min=0), values
        for block in values.split(_BLOCK):
            block.copy_(block @ self._axes)

    def path(self, label: Tensor, penalties: Iterable[float]) -> Iterator[Linear[Tensor]]:
        """Minimise the mean log loss plus penalty / 2 times the squared weights, for each penalty.

        `label` has every class from 0 up. Each search starts where the one before it ended.
        """
        prior = label.bincount().float() / len(label)
        weights, bias = prior.new_zeros(len(prior), len(self._axes)), prior.log()[:, None]
        for penalty in penalties:
            weights, bias = self._minimum(weights, bias, label, penalty)
            yield Linear((self._axes @ weights.T).double(), bias[:, 0].double())

    def _minimum(
        self, weights: Tensor, bias: Tensor, label: Tensor, penalty: float
    ) -> tuple[Tensor, Tensor]:
        """Go on by L-BFGS from `weights` (classes, axes) and `bias` (classes, 1)."""
        values, own = self._values, label[None]
        shares = torch.addmm(bias, weights, values.T).softmax(0)
        curvature = (shares * (1 - shares)).mean(1, keepdim=True).clamp(min=1e-4)
        scale = torch.cat([curvature * self._variances + penalty, curvature], dim=1).rsqrt()
        point = torch.cat([weights, bias], dim=1) / scale
        minus_one = -torch.ones_like(shares[:1])

        def loss() -> float:
            weights, bias = (point * scale).tensor_split([-1], dim=1)
            logs = torch.addmm(bias, weights, values.T).log_softmax(0)
            # Shares so small change nothing, and their products would be slow denormal numbers.
            errors = logs.clamp(min=-30).exp_().scatter_add_(0, own, minus_one)
            slope = torch.addmm(weights, errors, values, beta=penalty, alpha=1 / len(label))
            point.grad = torch.cat([slope, errors.mean(1, keepdim=True)], dim=1).mul_(scale)
            size = weights.square().sum(dtype=torch.float64)
            return float(penalty / 2 * size - logs.gather(0, own).mean(dtype=torch.float64))

        torch.optim.LBFGS(
            [point],
            max_iter=_MOST_STEPS,
            tolerance_grad=1e-5,
            tolerance_change=1e-7,
            history_size=5,
            line_search_fn="strong_wolfe",
        ).step(loss)
        weights, bias = (point * scale).tensor_split([-1], dim=1)
        return weights, bias
