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


def orthogonalise(matrix: Tensor) -> Tensor:
    """Bring the singular values near 1 and keep the singular vectors, by Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    a, b, c = _QUINTIC
    x = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(_ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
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
        for weight in weights:
            state = self.state[weight]
            if not state:
                state["momentum"] = torch.zeros_like(weight)
            momentum = state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
            update = orthogonalise(weight.grad.lerp(momentum, _MOMENTUM).flatten(1))
            weight.mul_(1 - lr * weight_decay).sub_(update.reshape(weight.shape), alpha=lr)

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
