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
from phonecnn.models.optim.replay import Replay, can_replay
from phonecnn.seeding import derive_seed
from phonecnn.store.migration import migrate_checkpoint
from phonecnn.store.version import FORMAT_VERSION


class SpeechModel(pl.LightningModule):
    """A subclass takes `front_end`, `classes` and `seed`, then its settings as plain keywords.

    `kind` names it in checkpoints. The best checkpoint is that with the highest `monitor`.
    """

    kind: ClassVar[str]
    monitor: ClassVar[str]
    network: nn.Module

    def __init__(
        self, front_end: FrontEnd, classes: Classes, seed: int, settings: dict[str, Any]
    ) -> None:
        super().__init__()
        self.front_end, self.classes, self.seed, self.settings = front_end, classes, seed, settings
        self._replay: Replay | None = None

    def at_start(self, **settings: Any) -> Self:
        """Give this very run before its training, with any of its settings changed."""
        return type(self)(self.front_end, self.classes, self.seed, **self.settings | settings)

    def inputs(self, stored: Tensor) -> Tensor:
        """Make the network's input, on its device, of items as the data module stores them."""
        return self.front_end.normalise(stored.to(self.device))

    def forward(self, stored: Tensor) -> Tensor:
        return self.network(self.inputs(stored))

    def on_train_epoch_start(self) -> None:
        torch.manual_seed(derive_seed(self.seed, "epoch", self.current_epoch, self.global_rank))

    def on_train_end(self) -> None:
        self._replay = None

    def require_finite(self, loss: float) -> None:
        require(
            math.isfinite(loss),
            f"The loss became {loss} in epoch {self.current_epoch + 1}. Lower the learning rate.",
        )

    @property
    def wants_graph(self) -> bool:
        """Tell whether the `cuda_graph` setting is on, and the trainer allows it."""
        return bool(self.settings.get("cuda_graph")) and can_replay(self.trainer)

    def optimizer_flags(self) -> dict[str, bool]:
        """Choose the optimiser's implementation, such as `fused`, for the trainer's device."""
        return {}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        migrate_checkpoint(checkpoint)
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
            "settings": self.settings,
        }
