"""What every model has: a front end, classes, a seed, and a checkpoint that describes itself."""

import math
from dataclasses import asdict
from typing import Any, ClassVar, Self

import pytorch_lightning as pl
import torch
from torch import Tensor, nn

from phonecnn.data.classes import Classes
from phonecnn.errors import require
from phonecnn.features.front_end import FrontEnd
from phonecnn.models.making import Making, is_ours
from phonecnn.models.optim.choice import Optimisation
from phonecnn.models.optim.replay import Replay, can_replay
from phonecnn.seeding import derive_seed, seed_others
from phonecnn.store.migration import migrate_checkpoint
from phonecnn.store.version import FORMAT_VERSION


class SpeechModel(pl.LightningModule, metaclass=Making):
    """A subclass takes `front_end`, `classes` and `seed`, then its settings as plain keywords.

    `kind` names it in checkpoints, and `takes` the choices of `data=` that suit it. The best
    checkpoint is that with the best `monitor`. `arguments` are those that make it again.
    """

    kind: ClassVar[str]
    monitor: ClassVar[str]
    takes: ClassVar[tuple[str, ...]]
    brings_own_code: ClassVar[str] = ""
    """The argument, if any, that names code of the user's."""
    network: nn.Module
    arguments: dict[str, Any] | None

    def __init__(
        self, front_end: FrontEnd, classes: Classes, seed: int, settings: dict[str, Any]
    ) -> None:
        super().__init__()
        self.front_end, self.classes, self.seed, self.settings = front_end, classes, seed, settings
        self.optimisation: Optimisation | None = None
        self._replay: Replay | None = None

    @property
    def is_users(self) -> bool:
        """Tell whether it holds code that is not ours."""
        return bool(self.brings_own_code) or not is_ours(type(self))

    def complete(self) -> None:
        """Finish and check a user's model, which has just been made."""

    def at_start(self, **changes: Any) -> Self:
        """Give this very run before its training, with its seed or any argument changed."""
        assert self.arguments is not None
        given: Any = {"front_end": self.front_end, "classes": self.classes, "seed": self.seed}
        return type(self)(**given | self.arguments | changes)

    def inputs(self, stored: Tensor) -> Tensor:
        """Make the network's input, on its device, of items as the data module stores them."""
        return self.front_end.normalise(stored.to(self.device))

    def forward(self, stored: Tensor) -> Tensor:
        return self.network(self.inputs(stored))

    def on_train_epoch_start(self) -> None:
        seed = derive_seed(self.seed, "epoch", self.current_epoch, self.global_rank)
        torch.manual_seed(seed)
        if self.is_users:
            seed_others(seed)

    def on_train_end(self) -> None:
        self._replay = None

    def require_finite(self, loss: float) -> None:
        require(
            math.isfinite(loss),
            f"The loss became {loss} in epoch {self.current_epoch + 1}. Lower the learning rate.",
        )

    @property
    def wants_graph(self) -> bool:
        """Tell whether the `cuda_graph` setting is on, and the training allows it."""
        wanted = self.settings.get("cuda_graph") and not self.optimisation
        return bool(wanted) and can_replay(self.trainer)

    def optimizer_flags(self) -> dict[str, bool]:
        """Choose the optimiser's implementation, such as `fused`, for the trainer's device."""
        return {}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        migrate_checkpoint(checkpoint)
        if self.optimisation and self.optimisation.optimizer:
            return
        # A run may resume on another kind of device than the one that chose the saved flags.
        for optimizer in checkpoint.get("optimizer_states", []):
            for group in optimizer["param_groups"]:
                group.update(self.optimizer_flags())

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["phonecnn"] = {
            "format_version": FORMAT_VERSION,
            "kind": self.kind,
            "front_end": self.front_end.describe(),
            "classes": asdict(self.classes),
            "seed": self.seed,
            "settings": self.arguments,
        }
        if not is_ours(kind := type(self)):
            checkpoint["phonecnn"]["class"] = f"{kind.__module__}.{kind.__qualname__}"
