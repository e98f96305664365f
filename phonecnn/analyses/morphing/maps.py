"""Maps from one run's bottleneck to another's: section 3.3 of ten Bosch & Boves (2018)."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from phonecnn.models.autoencoders.backprop import backpropagate
from phonecnn.models.autoencoders.members import Affine
from phonecnn.models.optim.scg import ScaledConjugateGradient
from phonecnn.seeding import generator
from phonecnn.stats.whitening import standardising, whitening


@dataclass(frozen=True)
class Morphs:
    """M(h) = A tanh(B h + b) + c for each of many pairs; `inner` is B and b, `outer` A and c."""

    inner: Affine
    outer: Affine

    def __call__(self, codes: Tensor) -> Tensor:
        """(pairs, N, D) to (pairs, N, D)."""
        return self.outer(self.inner(codes.mT).tanh()).mT

    def __getitem__(self, pairs: slice) -> "Morphs":
        return Morphs(self.inner.of(pairs), self.outer.of(pairs))

    def jacobian(self, codes: Tensor) -> Tensor:
        """A diag(1 - tanh²) B at (pairs, N, D) codes: (pairs, N, D, D)."""
        # 1 - tanh² z = 4 s (1 - s) with s = sigmoid(-2 |z|), which stays above 0 far out.
        small = self.inner(codes.mT).abs_().mul_(-2).sigmoid_()
        terms = torch.einsum("pik,pkj->pkij", 4 * self.outer.weight, self.inner.weight)
        return ((small * (1 - small)).mT @ terms.flatten(2)).unflatten(2, terms.shape[2:])


def correlation(first: Tensor, second: Tensor) -> Tensor:
    """Pearson's r between like columns of (..., N, D): (..., D). A constant column scores 0."""
    return (_standardised(first) * _standardised(second)).sum(dim=-2) / (first.shape[-2] - 1)


def _standardised(values: Tensor) -> Tensor:
    mean, factor = standardising(values)
    return (values - mean) * factor


def linear_maps(source: Tensor, target: Tensor) -> dict[str, Tensor]:
    """The matrices, (pairs, D, D), of the `matched`, `orthogonal` and `linear` rungs.

    They take (pairs, N, D) source codes to the target's standardised components, up to a shift.
    `matched` pairs components one to one for the highest |r| and flips signs; `orthogonal` is the
    Procrustes solution between standardised components; `linear` is least squares.
    """
    _, factor = standardising(source)
    cross = _standardised(source).mT @ _standardised(target) / (source.shape[-2] - 1)
    pairing = np.zeros(cross.shape)
    for chosen, strengths in zip(pairing, cross.abs().cpu().numpy(), strict=True):
        chosen[linear_sum_assignment(strengths, maximize=True)] = 1
    left, _, right = torch.linalg.svd(cross)
    mean, matrix = whitening(source)
    white = (source - mean) @ matrix
    return {
        "matched": factor.mT * cross.sign() * torch.from_numpy(pairing).to(cross),
        "orthogonal": factor.mT * (left @ right),
        "linear": matrix @ white.mT @ _standardised(target) / (source.shape[-2] - 1),
    }


def fit_morphs(source: Tensor, target: Tensor, width: int, iterations: int, seed: int) -> Morphs:
    """Fit a morph with `width` tanh units to each pair of (pairs, N, D) codes.

    It minimises the squared error of the target's standardised components, by scaled conjugate
    gradient. It starts at the least-squares solution for a random first layer.
    """
    pairs, _, units = source.shape
    mean, matrix = whitening(source)
    whiten = Affine(matrix.mT, -(mean @ matrix).mT)
    centre, factor = standardising(target)
    restore = Affine(factor.reciprocal().where(factor > 0, 0)[:, 0].diag_embed(), centre.mT)
    inputs, targets = whiten(source.double().mT), _standardised(target).mT.contiguous()

    random = generator(seed, "morph", width)
    axes = np.linalg.qr(random.normal(size=(max(width, units),) * 2)).Q[:width, :units]
    # From a flatter start, the optimiser stays near the affine map even where a warp is planted.
    axes *= 0.8 / np.linalg.norm(axes, axis=1, keepdims=True)
    start = axes, random.uniform(-0.5, 0.5, size=(width, 1))
    inner = Affine(*(inputs.new_tensor(part).repeat(pairs, 1, 1) for part in start))
    hidden = inner(inputs).tanh()
    level = hidden.mean(dim=-1, keepdim=True)
    hidden -= level
    ridge = 1e-6 * inputs.shape[-1] * torch.eye(width).to(inputs)
    weight = torch.linalg.solve(hidden @ hidden.mT + ridge, hidden @ targets.mT).mT.contiguous()
    outer = Affine(weight, -weight @ level)

    params = [*inner, *outer]
    optimizer = ScaledConjugateGradient(params)

    def closure() -> Tensor:
        loss, (first, second) = backpropagate([inner, outer], inputs, targets)
        for param, gradient in zip(params, (*first, *second), strict=True):
            param.grad = gradient
        return loss

    for _ in range(iterations):
        optimizer.step(closure)
    return Morphs(whiten.then(inner), outer.then(restore))
