"""Scaled conjugate gradient, for many independent problems at once."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor
from torch.linalg import vecdot

# Without bounds, a member that has converged would drive its damping to zero or to infinity.
_DAMPING_RANGE = (1e-15, 1e30)


class ScaledConjugateGradient(torch.optim.Optimizer):
    """Møller (1993), "A scaled conjugate gradient algorithm for fast supervised learning".

    The first dimension of every parameter counts members, and each member is a problem of its own,
    with its own direction, damping and step. `sigma` is the length of the probe that estimates
    the curvature and `damping` the starting lambda: each a number, or one per member.

    `step` needs a closure that sets the gradients and returns the losses, (members,). The closure
    must be the same function at every step, so the method is for full batches only. A step calls
    it twice, and never raises a loss. No value is read back from the device.
    """

    def __init__(
        self,
        params: Iterable[Tensor],
        sigma: float | list[float] = 5e-5,
        damping: float | list[float] = 5e-7,
    ) -> None:
        super().__init__(params, {"sigma": sigma, "damping": damping})
        if len(self.param_groups) != 1:
            raise ValueError("Scaled conjugate gradient takes one group of parameters.")

    @torch.no_grad()
    def step(self, closure: Callable[[], Tensor]) -> Tensor:  # type: ignore[override]
        """Make one iteration, and return each member's loss after it."""
        params = self.param_groups[0]["params"]
        weights = _flatten(params)
        state = self.state[params[0]]
        if not state:
            state.update(self._start(weights, closure))
        loss, gradient, direction = state["loss"], state["gradient"], state["direction"]
        tiny = torch.finfo(weights.dtype).tiny

        length2 = vecdot(direction, direction).clamp_min(tiny)
        probe = state["sigma"] * length2.rsqrt()
        _, probed = self._evaluate(weights.addcmul(probe[:, None], direction), closure)
        curvature = vecdot(direction, probed - gradient) / probe
        indefinite = curvature + state["damping"] * length2 <= 0
        damping = torch.where(indefinite, -2 * curvature / length2, state["damping"])
        curvature = (curvature + damping * length2).clamp_min(tiny)

        slope = -vecdot(direction, gradient)
        trial = weights.addcmul((slope / curvature)[:, None], direction)
        new_loss, new_gradient = self._evaluate(trial, closure)
        accepted = new_loss <= loss
        # The fall in the loss, as a share of the fall that the quadratic model foretold.
        agreement = (2 * curvature * (loss - new_loss) / slope**2).nan_to_num(0.0, 1.0, -1.0)
        damping = torch.where(agreement >= 0.75, damping / 4, damping)
        damping = damping + (curvature * (1 - agreement) / length2).where(agreement < 0.25, 0)

        steps = state["steps"] + accepted
        beta = vecdot(new_gradient, new_gradient - gradient) / slope
        beta = beta.nan_to_num(0.0, 0.0, 0.0).where(steps % weights.shape[1] != 0, 0)
        moved = accepted[:, None]
        _unflatten(trial.where(moved, weights), params)
        direction.copy_((beta[:, None] * direction - new_gradient).where(moved, direction))
        gradient.copy_(new_gradient.where(moved, gradient))
        loss.copy_(new_loss.where(accepted, loss))
        state["damping"].copy_(damping.clamp(*_DAMPING_RANGE))
        state["steps"].copy_(steps)
        return loss.clone()

    def _start(self, weights: Tensor, closure: Callable[[], Tensor]) -> dict[str, Any]:
        loss, gradient = self._evaluate(weights, closure)
        settings = {
            name: weights.new_tensor(self.param_groups[0][name]).expand_as(loss).clone()
            for name in ("sigma", "damping")
        }
        return settings | {
            "loss": loss.clone(),
            "gradient": gradient,
            "direction": -gradient,
            "steps": torch.zeros_like(loss),
        }

    def _evaluate(self, weights: Tensor, closure: Callable[[], Tensor]) -> tuple[Tensor, Tensor]:
        params = self.param_groups[0]["params"]
        _unflatten(weights, params)
        with torch.enable_grad():
            loss = closure()
        return loss.detach().reshape(len(weights)), _flatten([param.grad for param in params])


def _flatten(tensors: list[Tensor]) -> Tensor:
    return torch.cat([tensor.reshape(len(tensor), -1) for tensor in tensors], dim=1)


def _unflatten(weights: Tensor, params: list[Tensor]) -> None:
    parts = weights.split([param.numel() // len(param) for param in params], dim=1)
    for param, part in zip(params, parts, strict=True):
        param.copy_(part.view_as(param))
