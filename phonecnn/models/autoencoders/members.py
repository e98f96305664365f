"""The parts of a network that holds many independent runs, its members, in a leading dimension.

Values are laid out as (members, units, frames). With so few units, products and elementwise
functions run two to three times faster along frames than along units.
"""

from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from phonecnn.models.autoencoders.starts import Start
from phonecnn.seeding import generator

ALL = slice(None)


class Member(NamedTuple):
    """A run's number, and the factors by which its settings differ from the configured ones."""

    number: int
    init_scale: float
    sigma: float
    damping: float
    lr: float


def draw_member(seed: int, number: int, variation: float) -> Member:
    """Draw log-uniform factors between 1 / `variation` and `variation`. Member 0 keeps all at 1."""
    exponents = generator(seed, "member settings", number).uniform(-1, 1, size=4) * (number > 0)
    return Member(number, *(variation**exponents).tolist())


class Affine(NamedTuple):
    """x -> weight x + bias, with shapes (members, outputs, inputs) and (members, outputs, 1)."""

    weight: Tensor
    bias: Tensor

    def __call__(self, values: Tensor) -> Tensor:
        """Map (members, inputs, frames), or (inputs, frames) that all members share."""
        return torch.baddbmm(self.bias, self.weight, values.expand(len(self.weight), -1, -1))

    def then(self, after: "Affine") -> "Affine":
        """One map for both, so that the frames are passed over once."""
        return Affine(after.weight @ self.weight, after(self.bias))

    def of(self, members: slice) -> "Affine":
        return self if members == ALL else Affine(self.weight[members], self.bias[members])

    @staticmethod
    def joined(parts: Iterable["Affine"]) -> "Affine":
        """Put the members of several maps one after another."""
        return Affine(*(torch.cat(tensors) for tensors in zip(*parts, strict=True)))


class Dense(nn.Module):
    """Each member's own linear layer."""

    def __init__(self, members: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(members, outputs, inputs, dtype=torch.float64))
        self.bias = nn.Parameter(torch.zeros(members, outputs, 1, dtype=torch.float64))

    @torch.no_grad()
    def initialise(self, members: list[Member], scale: float, start: Start, seed: int) -> None:
        """Draw each member's `start` by itself, and multiply it by `scale`."""
        for weight, bias, member in zip(self.weight, self.bias[..., 0], members, strict=True):
            drawn = start(generator(seed, member.number), *weight.shape)
            for param, values in zip((weight, bias), drawn, strict=True):
                param.copy_(torch.from_numpy(values) * scale * member.init_scale)

    def affine(self, members: slice = ALL) -> Affine:
        return Affine(self.weight, self.bias).of(members)


class Rescale(nn.Module):
    """A shift and a scale for each unit of each member, fitted once and never trained."""

    centre: Tensor
    spread: Tensor

    def __init__(self, members: int, units: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(members, units, 1, dtype=torch.float64))
        self.register_buffer("spread", torch.ones(members, units, 1, dtype=torch.float64))

    def set(self, centre: Tensor, spread: Tensor) -> None:
        self.centre.copy_(centre)
        self.spread.copy_(spread.where(spread > 0, 1))

    def fit_range(self, values: Tensor) -> None:
        """Map the range of each unit's values onto -1..1."""
        low, high = values.aminmax(dim=-1, keepdim=True)
        self.set((low + high) / 2, (high - low) / 2)

    def forward(self, values: Tensor, members: slice = ALL) -> Tensor:
        return (values - self.centre[members]) / self.spread[members]

    def inverse(self, members: slice = ALL) -> Affine:
        return Affine(self.spread[members, :, 0].diag_embed(), self.centre[members])
