"""The two autoencoders of ten Bosch & Boves (2018), each holding many independent runs."""

from abc import ABC, abstractmethod
from itertools import pairwise

import torch
from torch import Tensor, nn

from phonecnn.models.backprop import backpropagate
from phonecnn.models.members import ALL, Affine, Dense, Member, Rescale


class Autoencoder(nn.Module, ABC):
    """Frames, (frames, coefficients), to each member's copy of them, (members, frames, ...).

    Errors are measured in `unit`s of each coefficient: 1, or its standard deviation on the
    training frames with `standardize`.
    """

    unit: Tensor

    def __init__(self, coefficients: int, standardize: bool) -> None:
        super().__init__()
        self.standardize = standardize
        self.register_buffer("unit", torch.ones(coefficients, dtype=torch.float64))

    def forward(self, frames: Tensor) -> Tensor:
        return self.activations(frames)["output"]

    def activations(self, frames: Tensor, members: slice = ALL) -> dict[str, Tensor]:
        """The layers `encoder`, `bottleneck`, `decoder` and `output`: (members, frames, units)."""
        *hidden, output = (layer.mT for layer in self._layers(self._columns(frames), members))
        names = ("encoder", "bottleneck", "decoder", "output")
        return dict(zip(names, (*hidden, output * self.unit), strict=True))

    @torch.no_grad()
    def begin_stage(self, stage: int, frames: Tensor) -> None:
        """Fit, on training frames, the scalings that a stage needs. Stages count from 1."""
        if stage == 1 and self.standardize:
            deviation = frames.to(self.unit).std(dim=0)
            self.unit.copy_(deviation.where(deviation > 0, 1))
        self._fit_scaling(stage, self._columns(frames))

    @torch.no_grad()
    def examples(self, stage: int, frames: Tensor, members: slice = ALL) -> tuple[Tensor, Tensor]:
        """The inputs and targets for `gradients`, which stay the same throughout a stage."""
        return self._examples(stage, self._columns(frames), members)

    def _columns(self, frames: Tensor) -> Tensor:
        return (frames.to(self.unit) / self.unit).mT.contiguous()

    @abstractmethod
    def gradients(
        self, stage: int, inputs: Tensor, targets: Tensor, members: slice = ALL
    ) -> tuple[Tensor, list[Tensor]]:
        """Each member's loss, (members,), and its gradient for each of `trained_in(stage)`."""

    @abstractmethod
    def trained_in(self, stage: int) -> list[nn.Parameter]: ...

    @abstractmethod
    def _layers(self, columns: Tensor, members: slice) -> tuple[Tensor, ...]: ...

    @abstractmethod
    def _fit_scaling(self, stage: int, columns: Tensor) -> None: ...

    @abstractmethod
    def _examples(self, stage: int, columns: Tensor, members: slice) -> tuple[Tensor, Tensor]: ...


class SparseStack(Autoencoder):
    """Section 3.2: two sparse autoencoders with logistic encoders and linear decoders.

    Stage 1 trains the outer pair, stage 2 the inner pair on the outer one's codes, and an optional
    stage 3 all four layers without penalties. Each pair sees inputs scaled to -1..1. Its loss is

        mean(e²) + (l2 Σw² + sparsity_weight Σ_j KL(sparsity ‖ mean activation j)) / coefficients

    with e in the units of the coefficients, in stage 2 by way of the outer decoder. Measured in
    the scaled units, e is so small that the penalties win and nothing is learned.
    """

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
        super().__init__(coefficients, standardize)
        self.l2, self.sparsity_weight, self.sparsity = l2, sparsity_weight, sparsity
        self.scale_frames = Rescale(len(members), coefficients)
        self.scale_codes = Rescale(len(members), hidden)
        sizes = (coefficients, hidden, n_h, hidden, coefficients)
        self.dense = [Dense(len(members), *pair) for pair in pairwise(sizes)]
        self.encoder, self.bottleneck, self.decoder, self.output = self.dense
        for depth, layer in enumerate(self.dense):
            layer.initialise(members, init_scale, seed, "sparse", n_h, depth)

    def trained_in(self, stage: int) -> list[nn.Parameter]:
        layers = {1: [self.encoder, self.output], 2: [self.bottleneck, self.decoder], 3: self.dense}
        return [param for layer in layers[stage] for param in layer.parameters()]

    @torch.no_grad()
    def gradients(
        self, stage: int, inputs: Tensor, targets: Tensor, members: slice = ALL
    ) -> tuple[Tensor, list[Tensor]]:
        if stage == 3:
            with torch.enable_grad():
                loss = (self._layers(inputs, members)[-1] - targets).square().mean(dim=(1, 2))
                whole = torch.autograd.grad(loss.sum(), self.trained_in(stage))
            return loss.detach(), [gradient[members] for gradient in whole]

        pair = (self.encoder, self.output) if stage == 1 else (self.bottleneck, self.decoder)
        encoder, decoder = (layer.affine(members) for layer in pair)
        if stage == 1:
            to_frames = self.scale_frames.inverse(members)
        else:
            to_frames = self.scale_codes.inverse(members).then(self._decode(members))
        loss, (first, last) = backpropagate(
            [encoder, decoder.then(to_frames)],
            inputs,
            targets,
            logistic=True,
            penalty=self._penalty,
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

    def _encode(self, columns: Tensor, members: slice) -> Tensor:
        return self.encoder.affine(members)(self.scale_frames(columns, members)).sigmoid()

    def _decode(self, members: slice) -> Affine:
        return self.output.affine(members).then(self.scale_frames.inverse(members))

    def _layers(self, columns: Tensor, members: slice) -> tuple[Tensor, ...]:
        outer = self._encode(columns, members)
        inner = self.bottleneck.affine(members)(self.scale_codes(outer, members)).sigmoid()
        rebuilt = self.decoder.affine(members).then(self.scale_codes.inverse(members))(inner)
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


class TanhStack(Autoencoder):
    """Section 3.3: three tanh layers and a linear output, trained together without penalties.

    The loss is the mean squared error over the coefficients' mean variance. The first layer sees
    each coefficient standardised, which leaves the loss as it is and lets the optimiser converge
    sooner. Weights start from U(±init_scale / sqrt(inputs)).
    """

    def __init__(
        self,
        members: list[Member],
        seed: int,
        coefficients: int = 13,
        hidden: int = 8,
        n_h: int = 6,
        standardize: bool = False,
        init_scale: float = 1.5,
    ) -> None:
        super().__init__(coefficients, standardize)
        self.scale_output = Rescale(len(members), coefficients)
        self.scale_frames = Rescale(len(members), coefficients)
        sizes = (coefficients, hidden, n_h, hidden, coefficients)
        self.dense = [Dense(len(members), *pair) for pair in pairwise(sizes)]
        self.encoder, self.bottleneck, self.decoder, self.output = self.dense
        for depth, layer in enumerate(self.dense):
            layer.initialise(members, init_scale / sizes[depth] ** 0.5, seed, "tanh", n_h, depth)

    def trained_in(self, stage: int) -> list[nn.Parameter]:
        return list(self.parameters())

    @torch.no_grad()
    def gradients(
        self, stage: int, inputs: Tensor, targets: Tensor, members: slice = ALL
    ) -> tuple[Tensor, list[Tensor]]:
        layers = [layer.affine(members) for layer in self.dense]
        loss, gradients = backpropagate(layers, inputs, targets)
        return loss, [tensor for layer in gradients for tensor in layer]

    def _layers(self, columns: Tensor, members: slice) -> tuple[Tensor, ...]:
        values = [self.scale_frames(columns, members)]
        for layer in self.dense[:-1]:
            values.append(layer.affine(members)(values[-1]).tanh())
        last = self.output.affine(members).then(self.scale_output.inverse(members))
        return (*values[1:], last(values[-1]))

    def _fit_scaling(self, stage: int, columns: Tensor) -> None:
        variance, mean = torch.var_mean(columns, dim=-1, keepdim=True)
        self.scale_frames.set(mean, variance.sqrt())
        self.scale_output.set(mean, variance.mean().sqrt())

    def _examples(self, stage: int, columns: Tensor, members: slice) -> tuple[Tensor, Tensor]:
        return self.scale_frames(columns, slice(1)), self.scale_output(columns, slice(1))
