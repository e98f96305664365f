"""The last and the best checkpoint, written at the end of each epoch."""

from pathlib import Path
from typing import Any

import pytorch_lightning as pl
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins.io import TorchCheckpointIO

from phonecnn.store.checkpoints import write_checkpoint
from phonecnn.store.run_folder import RunFolder


class AtomicCheckpointIO(TorchCheckpointIO):
    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        write_checkpoint(checkpoint, Path(path))


class Checkpoints(Checkpoint):
    """Until the model's `monitor` has been logged, the best checkpoint follows the last."""

    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder
        self.best: float | None = None

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: Any) -> None:
        logged = trainer.callback_metrics.get(pl_module.monitor)
        value = trainer.strategy.broadcast(None if logged is None else float(logged))
        # The best goes first: after a kill between the two, the epoch is simply done again.
        if self.best is None or (value is not None and value > self.best):
            self.best = value
            trainer.save_checkpoint(self.folder.checkpoint("best"), weights_only=True)
        trainer.save_checkpoint(self.folder.checkpoint("last"), weights_only=False)

    def on_fit_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if trainer.max_epochs == 0:
            self.on_train_epoch_end(trainer, pl_module)

    def state_dict(self) -> dict[str, Any]:
        return {"best": self.best}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.best = state_dict["best"]
