"""Optimisers under which each member has its own settings and ignores the others."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from phonecnn.errors import require_choice, require_number
from phonecnn.models.autoencoders.members import Member
from phonecnn.models.optim.scg import ScaledConjugateGradient

# These treat each weight alone. One with a line search, such as L-BFGS, would tie the members.
_ELEMENTWISE = {
    "adam": torch.optim.Adam,
    "adagrad": torch.optim.Adagrad,
    "rmsprop": torch.optim.RMSprop,
    "rprop": torch.optim.Rprop,
    "sgd": torch.optim.SGD,
}


@dataclass(frozen=True)
class OptimizerChoice:
    """`sigma` and `damping` are for "scg", and `lr` is for the others."""

    name: str
    sigma: float
    damping: float
    lr: float

    def __post_init__(self) -> None:
        require_choice("model.optimizer", self.name, ("scg", *_ELEMENTWISE))
        for option in ("sigma", "damping", "lr"):
            require_number(f"model.{option}", getattr(self, option), least=1e-15)

    def of(self, member: Member, init_scale: float) -> dict[str, float]:
        """Give the settings in which a member differs from the others."""
        own = ("sigma", "damping") if self.name == "scg" else ("lr",)
        steps = {name: getattr(self, name) * getattr(member, name) for name in own}
        return {"member": member.number, "init_scale": init_scale * member.init_scale, **steps}

    @property
    def replayable(self) -> bool:
        """Tell whether a step keeps all its state on the device, as a CUDA graph needs."""
        return self.name in ("scg", "adam")

    def build(
        self, params: list[nn.Parameter], members: list[Member], **flags: bool
    ) -> torch.optim.Optimizer:
        if self.name != "scg":
            return _ELEMENTWISE[self.name](params, lr=self.lr, **flags)
        sigmas = [self.sigma * member.sigma for member in members]
        dampings = [self.damping * member.damping for member in members]
        return ScaledConjugateGradient(params, sigmas, dampings)

    @contextmanager
    def own_rates(self, params: list[nn.Parameter], factors: Tensor) -> Iterator[None]:
        """Stretch each member's step by its factor, since PyTorch has one rate for a tensor."""
        before = [] if self.name == "scg" else [param.detach().clone() for param in params]
        yield
        for param, old in zip(params, before, strict=False):
            torch.lerp(old, param.data, factors, out=param.data)
