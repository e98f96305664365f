"""Three linear classifiers of standardised units, each with a penalty on its weights."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize
from scipy.special import log_softmax

# About how much a class's log loss curves, p(1 - p). It affects the speed of a fit alone.
_CURVATURE = 0.03


class Linear(NamedTuple):
    """Scores for each class: vectors @ `weights` (units, classes) + `bias`."""

    weights: np.ndarray
    bias: np.ndarray

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self.weights + self.bias


def penalised_root(correlation: np.ndarray, penalty: float) -> np.ndarray:
    """Give the lower Cholesky factor of the units' correlation matrix plus a penalty."""
    matrix = correlation.copy()
    matrix.flat[:: len(matrix) + 1] += penalty
    return cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)


def ridge(root: np.ndarray, cross: np.ndarray, prior: np.ndarray) -> Linear:
    """Regress one-hot labels on the units.

    `root` is from `penalised_root`, `cross` (units, classes) is the covariance of the units with
    the labels, and `prior` is each class's share.
    """
    return Linear(_solve(root, _solve(root, cross), transposed=True), prior)


def discriminant(root: np.ndarray, cross: np.ndarray, prior: np.ndarray) -> Linear:
    """Fit Gaussian classes that share a covariance, with the penalty added to its diagonal.

    That covariance is the total one less a term of low rank, so by Woodbury's identity the weights
    are those of `ridge`, times a matrix (classes, classes).
    """
    regressed = ridge(root, cross, prior).weights
    weights = np.linalg.solve(np.diag(prior) - cross.T @ regressed, regressed.T).T
    means = cross / prior
    return Linear(weights, np.log(prior) - (means * weights).sum(0) / 2)


def logistic(
    values: np.ndarray, label: np.ndarray, correlation: np.ndarray, penalty: float
) -> Linear:
    """Minimise the mean log loss plus `penalty` / 2 times the squared weights, by L-BFGS.

    `values` is (tokens, units) in float32, and `label` has every class from 0 up. The search runs
    in coordinates in which the units are nearly white, which takes far fewer steps.
    """
    prior = np.bincount(label) / len(label)
    root = penalised_root(correlation, penalty / _CURVATURE)
    own = np.arange(len(label)), label

    def unpacked(point: np.ndarray) -> Linear:
        rows = point.reshape(-1, len(prior))
        return Linear(_solve(root, rows[:-1], transposed=True), rows[-1] + np.log(prior))

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights, bias = unpacked(point)
        logs = log_softmax(values @ weights.astype(np.float32) + bias, axis=1)
        errors = np.exp(logs)
        errors[own] -= 1
        slope = values.T @ errors.astype(np.float32) / len(label) + penalty * weights
        gradient = np.vstack([_solve(root, slope), errors.mean(0)])
        return -logs[own].mean() + penalty / 2 * np.square(weights).sum(), gradient.ravel()

    start = np.zeros((values.shape[1] + 1) * len(prior))
    limits = {"maxiter": 300, "ftol": 1e-7, "gtol": 1e-5}
    return unpacked(minimize(loss, start, jac=True, method="L-BFGS-B", options=limits).x)


def _solve(root: np.ndarray, right: np.ndarray, transposed: bool = False) -> np.ndarray:
    return solve_triangular(root, right, trans=int(transposed), lower=True, check_finite=False)
