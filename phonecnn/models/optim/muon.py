"""Muon (Jordan et al. 2024) for convolutions, with AdamW for the other weights.

`torch.optim.Muon` takes only matrices, and works in bfloat16, which many CPUs emulate slowly.
"""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw

_QUINTIC = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 5
_MOMENTUM = 0.95


def orthogonalise(matrices: Tensor) -> Tensor:
    """Bring the singular values of (n, rows, columns) near 1, by Newton-Schulz steps.

    The singular vectors stay.
    """
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    a, b, c = _QUINTIC
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Muon(torch.optim.Optimizer):
    """Each group has an `lr` and a decoupled `weight_decay`. Those without `muon` take AdamW."""

    def __init__(self, groups: Iterable[dict[str, Any]]) -> None:
        super().__init__(groups, {"muon": False, "weight_decay": 0.0})

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                weights = [weight for weight in group["params"] if weight.grad is not None]
                rule = self._muon if group["muon"] else self._adamw
                rule(weights, group["lr"], group["weight_decay"])
        return loss

    def _muon(self, weights: list[Any], lr: float, weight_decay: float) -> None:
        for shape in {weight.shape for weight in weights}:
            alike = [weight for weight in weights if weight.shape == shape]
            updates = orthogonalise(torch.stack([self._direction(weight) for weight in alike]))
            for weight, update in zip(alike, updates, strict=True):
                weight.mul_(1 - lr * weight_decay).sub_(update.reshape(shape), alpha=lr)

    def _direction(self, weight: Any) -> Tensor:
        """Advance a weight's momentum, and give its Nesterov step as a matrix."""
        state = self.state[weight]
        if not state:
            state["momentum"] = torch.zeros_like(weight)
        momentum = state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
        return weight.grad.lerp(momentum, _MOMENTUM).flatten(1)

    def _adamw(self, weights: list[Any], lr: float, weight_decay: float) -> None:
        states = [self.state[weight] for weight in weights]
        for weight, state in zip(weights, states, strict=True):
            if not state:
                zeros = torch.zeros_like(weight)
                state.update(mean=zeros, square=zeros.clone(), step=torch.zeros(()))
        means, squares, steps = ([s[key] for s in states] for key in ("mean", "square", "step"))
        adamw(
            weights,
            [weight.grad for weight in weights],
            means,
            squares,
            [],
            steps,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=lr,
            weight_decay=weight_decay,
            eps=1e-8,
            maximize=False,
        )
