"""The two autoencoders of ten Bosch & Boves (2018), each holding many independent runs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import ClassVar

import torch
from torch import Tensor, nn

from phonecnn.errors import require_choice, require_count, require_number
from phonecnn.models.autoencoders.backprop import backpropagate
from phonecnn.models.autoencoders.members import ALL, Affine, Dense, Member, Rescale
from phonecnn.models.autoencoders.starts import (
    Start,
    nguyen_widrow,
    orthogonal,
    uniform,
    uniform_with_biases,
)
from phonecnn.seeding import derive_seed

LAYERS = ("encoder", "bottleneck", "decoder", "output")
# This many standard deviations are scaled to 1, so that nearly all frames lie within -1..1.
_REACH = 4
# Nguyen and Widrow's rule is for units that saturate, so the linear output has another.
_TANH_STARTS = {
    "orthogonal": [orthogonal] * 4,
    "nguyen_widrow": [*[nguyen_widrow] * 3, uniform_with_biases],
}


class Stack(nn.Module, ABC):
    """Frames, (frames, coefficients), to each member's copy of them, (members, frames, ...).

    Each of `LAYERS` is a module that gives (members, frames, units) to a hook. Errors are
    measured in `unit`s of each coefficient: 1, or with `standardize` its standard deviation on
    the training frames. Training goes in stages, which count from 1.
    """

    unit: Tensor
    squashing: ClassVar[dict[str, Callable[[Tensor], Tensor]]]

    def __init__(
        self,
        members: list[Member],
        seed: int,
        coefficients: int,
        hidden: int,
        n_h: int,
        standardize: bool,
        init_scale: float,
        starts: Sequence[Start],
    ) -> None:
        super().__init__()
        require_count("model.hidden", hidden)
        require_count("model.n_h", n_h)
        require_number("model.init_scale", init_scale, least=1e-9)
        self.standardize, self.n_h, self.init_scale = standardize, n_h, init_scale
        self.register_buffer("unit", torch.ones(coefficients, dtype=torch.float64))
        self.scale_frames = Rescale(len(members), coefficients)
        self.dense: list[Dense] = []
        for depth, sizes in enumerate(pairwise((coefficients, hidden, n_h, hidden, coefficients))):
            self.dense.append(Dense(len(members), *sizes))
            own_seed = derive_seed(seed, "init", hidden, n_h, depth)
            self.dense[-1].initialise(members, init_scale, starts[depth], own_seed)
            self.add_module(f"to_{LAYERS[depth]}", self.dense[-1])
            self.add_module(LAYERS[depth], nn.Identity())

    def forward(self, frames: Tensor) -> Tensor:
        for name, sums in self.pre_activations(frames).items():
            values = self.get_submodule(name)(self.activate(name, sums))
        return values

    def pre_activations(self, frames: Tensor) -> dict[str, Tensor]:
        """Give each layer's values before its sigmoid or tanh, (members, frames, units)."""
        *hidden, output = (values.mT for values in self._sums(self._columns(frames), ALL))
        return dict(zip(LAYERS, (*hidden, output * self.unit), strict=True))

    def activate(self, layer: str, sums: Tensor) -> Tensor:
        """Give a layer's output from its pre-activations."""
        return self.squashing[layer](sums) if layer in self.squashing else sums

    @torch.no_grad()
    def begin_stage(self, stage: int, frames: Tensor) -> None:
        """Fit, on the training frames, the scalings that a stage needs."""
        if stage == 1 and self.standardize:
            deviation = frames.to(self.unit).std(dim=0)
            self.unit.copy_(deviation.where(deviation > 0, 1))
        self._fit_scaling(stage, self._columns(frames))

    @torch.no_grad()
    def examples(self, stage: int, frames: Tensor, members: slice = ALL) -> tuple[Tensor, Tensor]:
        """Give the inputs and targets for `gradients`, which stay the same throughout a stage."""
        return self._examples(stage, self._columns(frames), members)

    def trained_in(self, stage: int) -> list[nn.Parameter]:
        return list(self.parameters())

    @abstractmethod
    def gradients(
        self, stage: int, inputs: Tensor, targets: Tensor, members: slice = ALL
    ) -> tuple[Tensor, list[Tensor]]:
        """Give each member's loss, (members,), and its gradient for each of `trained_in`."""

    def _columns(self, frames: Tensor) -> Tensor:
        return (frames.to(self.unit) / self.unit).mT.contiguous()

    @abstractmethod
    def _sums(self, columns: Tensor, members: slice) -> tuple[Tensor, ...]: ...

    @abstractmethod
    def _fit_scaling(self, stage: int, columns: Tensor) -> None: ...

    @abstractmethod
    def _examples(self, stage: int, columns: Tensor, members: slice) -> tuple[Tensor, Tensor]: ...


class SparseStack(Stack):
    """Section 3.2: two sparse autoencoders with logistic encoders and linear decoders.

    Stage 1 trains the outer pair, stage 2 the inner pair on the outer one's codes, and an optional
    stage 3 all four layers without penalties. Each pair sees inputs scaled to -1..1. Its loss is

        mean(e²) + (l2 Σw² + sparsity_weight Σ_j KL(sparsity ‖ mean activation j)) / coefficients

    with e in the units of the coefficients, in stage 2 by way of the outer decoder. Measured in
    the scaled units, e is so small that the penalties win and nothing is learned.
    """

    squashing: ClassVar = dict.fromkeys(LAYERS[:2], torch.sigmoid)

    def __init__(
        self,
        members: list[Member],
        seed: int,
        coefficients: int = 13,
        hidden: int = 8,
        n_h: int = 5,
        standardize: bool = False,
        init_scale: float = 0.01,
        l2: float = 0.01,
        sparsity_weight: float = 4.0,
        sparsity: float = 0.05,
    ) -> None:
        starts = [uniform] * 4
        super().__init__(members, seed, coefficients, hidden, n_h, standardize, init_scale, starts)
        require_number("model.l2", l2, least=0)
        require_number("model.sparsity_weight", sparsity_weight, least=0)
        require_number("model.sparsity", sparsity, least=1e-6, below=1)
        self.l2, self.sparsity_weight, self.sparsity = l2, sparsity_weight, sparsity
        self.scale_codes = Rescale(len(members), hidden)
        self._pairs = {1: self.dense[::3], 2: self.dense[1:3], 3: self.dense}

    def outer_pair(self, frames: Tensor) -> Tensor:
        """Give the frames as the first stage's pair alone rebuilds them."""
        return self._decode(ALL)(self._encode(self._columns(frames), ALL)).mT * self.unit

    def trained_in(self, stage: int) -> list[nn.Parameter]:
        return [param for layer in self._pairs[stage] for param in (layer.weight, layer.bias)]

    @torch.no_grad()
    def gradients(
        self, stage: int, inputs: Tensor, targets: Tensor, members: slice = ALL
    ) -> tuple[Tensor, list[Tensor]]:
        if stage == 3:
            with torch.enable_grad():
                loss = (self._sums(inputs, members)[-1] - targets).square().mean(dim=(1, 2))
                whole = torch.autograd.grad(loss.sum(), self.trained_in(stage))
            return loss.detach(), [gradient[members] for gradient in whole]

        encoder, decoder = (layer.affine(members) for layer in self._pairs[stage])
        if stage == 1:
            to_frames = self.scale_frames.inverse(members)
        else:
            to_frames = self.scale_codes.inverse(members).then(self._decode(members))
        layers = [encoder, decoder.then(to_frames)]
        loss, (first, last) = backpropagate(
            layers, inputs, targets, logistic=True, penalty=self._penalty
        )
        decay, back = self.l2 / len(self.unit), to_frames.weight.mT
        squares = encoder.weight.square().sum((1, 2)) + decoder.weight.square().sum((1, 2))
        return loss + decay * squares, [
            first.weight.add(encoder.weight, alpha=2 * decay),
            first.bias,
            decoder.weight.baddbmm(back, last.weight, beta=2 * decay),
            back @ last.bias,
        ]

    def _penalty(self, active: Tensor) -> tuple[Tensor, Tensor]:
        limit, weight = torch.finfo(active.dtype).eps, self.sparsity_weight / len(self.unit)
        active = active.clamp(limit, 1 - limit)
        on, off = self.sparsity / active, (1 - self.sparsity) / (1 - active)
        divergence = self.sparsity * on.log() + (1 - self.sparsity) * off.log()
        return weight * divergence.sum(dim=(1, 2)), weight * (off - on)

    def _outer_sums(self, columns: Tensor, members: slice) -> Tensor:
        return self.dense[0].affine(members)(self.scale_frames(columns, members))

    def _encode(self, columns: Tensor, members: slice) -> Tensor:
        return self._outer_sums(columns, members).sigmoid()

    def _decode(self, members: slice) -> Affine:
        return self.dense[3].affine(members).then(self.scale_frames.inverse(members))

    def _sums(self, columns: Tensor, members: slice) -> tuple[Tensor, ...]:
        outer = self._outer_sums(columns, members)
        inner = self.dense[1].affine(members)(self.scale_codes(outer.sigmoid(), members))
        unscaled = self.dense[2].affine(members).then(self.scale_codes.inverse(members))
        rebuilt = unscaled(inner.sigmoid())
        return outer, inner, rebuilt, self._decode(members)(rebuilt)

    def _fit_scaling(self, stage: int, columns: Tensor) -> None:
        if stage == 1:
            self.scale_frames.fit_range(columns)
        elif stage == 2:
            self.scale_codes.fit_range(self._encode(columns, ALL))

    def _examples(self, stage: int, columns: Tensor, members: slice) -> tuple[Tensor, Tensor]:
        if stage == 2:
            codes = self._encode(columns, members)
            return self.scale_codes(codes, members), self._decode(members)(codes)
        return self.scale_frames(columns, slice(1)) if stage == 1 else columns, columns


class TanhStack(Stack):
    """Section 3.3: three tanh layers and a linear output, trained together without penalties.

    The loss is the mean squared error, after one common factor has scaled the coefficients. The
    first layer sees each of them scaled by itself, and by default the weights start orthogonal.
    Neither moves the minimum, but without them the weakest directions of a wide bottleneck are
    learned so slowly that the runs end up with different ones. `init="nguyen_widrow"` is MATLAB's
    start, which is far from linear.
    """

    squashing: ClassVar = dict.fromkeys(LAYERS[:3], torch.tanh)

    def __init__(
        self,
        members: list[Member],
        seed: int,
        coefficients: int = 13,
        hidden: int = 8,
        n_h: int = 6,
        standardize: bool = False,
        init_scale: float = 1.0,
        init: str = "orthogonal",
    ) -> None:
        require_choice("model.init", init, _TANH_STARTS)
        starts = _TANH_STARTS[init]
        super().__init__(members, seed, coefficients, hidden, n_h, standardize, init_scale, starts)
        self.scale_output = Rescale(len(members), coefficients)

    @torch.no_grad()
    def gradients(
        self, stage: int, inputs: Tensor, targets: Tensor, members: slice = ALL
    ) -> tuple[Tensor, list[Tensor]]:
        layers = [layer.affine(members) for layer in self.dense]
        loss, gradients = backpropagate(layers, inputs, targets)
        return loss, [tensor for layer in gradients for tensor in layer]

    def _sums(self, columns: Tensor, members: slice) -> tuple[Tensor, ...]:
        values, sums = self.scale_frames(columns, members), []
        for layer in self.dense[:-1]:
            sums.append(layer.affine(members)(values))
            values = sums[-1].tanh()
        last = self.dense[-1].affine(members).then(self.scale_output.inverse(members))
        return (*sums, last(values))

    def _fit_scaling(self, stage: int, columns: Tensor) -> None:
        variance, mean = torch.var_mean(columns, dim=-1, keepdim=True)
        self.scale_frames.set(mean, _REACH * variance.sqrt())
        self.scale_output.set(mean, _REACH * variance.mean().sqrt())

    def _examples(self, stage: int, columns: Tensor, members: slice) -> tuple[Tensor, Tensor]:
        return self.scale_frames(columns, slice(1)), self.scale_output(columns, slice(1))
