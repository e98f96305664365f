import copy

import numpy as np
import pytest
import torch
from scipy.optimize import minimize

from phonecnn.models.optim.scg import ScaledConjugateGradient


def rosenbrock(x):
    return (100 * (x[..., 1:] - x[..., :-1] ** 2) ** 2 + (1 - x[..., :-1]) ** 2).sum(-1)


def beale(v):
    x, y = v[..., 0], v[..., 1]
    return (1.5 - x + x * y) ** 2 + (2.25 - x + x * y**2) ** 2 + (2.625 - x + x * y**3) ** 2


def himmelblau(v):
    x, y = v[..., 0], v[..., 1]
    return (x**2 + y - 11) ** 2 + (x + y**2 - 7) ** 2


def descend(function, start, steps, state=None, **settings):
    point = torch.tensor(start, dtype=torch.float64, requires_grad=True)
    optimizer = ScaledConjugateGradient([point], **settings)
    if state:
        optimizer.load_state_dict(state)

    def closure():
        point.grad = None
        loss = function(point)
        loss.sum().backward()
        return loss

    losses = torch.stack([optimizer.step(closure) for _ in range(steps)])
    return point.detach().numpy(), losses, optimizer


@pytest.mark.parametrize(
    ("function", "start", "steps"),
    [
        (rosenbrock, [-1.2, 1.0], 150),
        (rosenbrock, [1.3, 0.7, 0.8, 1.9, 1.2], 400),
        (beale, [1.0, 1.0], 60),
        # The curvature is negative here, beside the function's maximum.
        (himmelblau, [0.1, 0.1], 60),
    ],
)
def test_reaches_scipys_minimum(function, start, steps):
    expected = minimize(function, np.array(start), method="BFGS", jac="3-point", tol=1e-10)
    point, losses, _ = descend(function, [start], steps)
    np.testing.assert_allclose(point[0], expected.x, atol=1e-5)
    assert (losses.diff(dim=0) <= 0).all()


def mollers_algorithm(function, w, steps, sigma0, lam):
    """The nine steps of the paper, for one problem."""

    def gradient(at):
        return torch.func.grad(function)(torch.tensor(at)).numpy()

    lam_bar, success, k = 0.0, True, 0
    p = r = -gradient(w)
    for _ in range(steps):
        if success:
            sigma = sigma0 / np.linalg.norm(p)
            delta = p @ (gradient(w + sigma * p) - gradient(w)) / sigma
        delta += (lam - lam_bar) * (p @ p)
        if delta <= 0:
            lam_bar = 2 * (lam - delta / (p @ p))
            delta, lam = -delta + lam * (p @ p), lam_bar
        mu, length2 = p @ r, p @ p
        alpha = mu / delta
        comparison = 2 * delta * (function(w) - function(w + alpha * p)) / mu**2
        success = comparison >= 0
        if success:
            w, k, lam_bar = w + alpha * p, k + 1, 0.0
            old, r = r, -gradient(w)
            p = r if k % len(w) == 0 else r + (r @ r - r @ old) / mu * p
            if comparison >= 0.75:
                lam /= 4
        else:
            lam_bar = lam
        if comparison < 0.25:
            lam += delta * (1 - comparison) / length2
    return w


def test_each_member_follows_mollers_algorithm_with_its_own_settings():
    def bumpy(x):
        return (x**2 + 0.5).log().sum(-1) + ((x[..., 1:] - x[..., :-1] - 1) ** 2).sum(-1) / 50

    def either(x):
        return bumpy(torch.as_tensor(x))

    starts = np.random.default_rng(0).normal(size=(4, 5)) * 3
    sigmas, dampings = [5e-5, 1e-3, 1e-4, 1e-2], [5e-7, 1.0, 1e-3, 1e-9]
    points, losses, _ = descend(bumpy, starts, 12, sigma=sigmas, damping=dampings)
    assert (losses.diff(dim=0) == 0).any(), "no step was refused, so that branch is untested"
    for point, start, sigma, damping in zip(points, starts, sigmas, dampings, strict=True):
        expected = mollers_algorithm(
            lambda x: either(x) if torch.is_tensor(x) else float(either(x)),
            start,
            12,
            sigma,
            damping,
        )
        np.testing.assert_allclose(point, expected, atol=1e-6)


def test_a_member_at_its_minimum_or_at_nan_disturbs_nobody():
    together, _, _ = descend(rosenbrock, [[1.0, 1.0], [np.nan, 0.0], [-1.2, 1.0]], 20)
    alone, _, _ = descend(rosenbrock, [[-1.2, 1.0]], 20)
    assert together[0].tolist() == [1, 1]
    np.testing.assert_allclose(together[2], alone[0], atol=1e-9)


def test_a_saved_state_continues_exactly():
    whole, _, _ = descend(rosenbrock, [[-1.2, 1.0, 0.3]], 14)
    half, _, optimizer = descend(rosenbrock, [[-1.2, 1.0, 0.3]], 7)
    rest, _, _ = descend(rosenbrock, half, 7, state=copy.deepcopy(optimizer.state_dict()))
    assert (rest == whole).all()
