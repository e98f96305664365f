"""Each epoch's logged values, kept for the learning curves and shown as training goes."""

import math
from typing import Any

import pytorch_lightning as pl
from pytorch_lightning.callbacks import Checkpoint
from rich.progress import Progress

from phonecnn.progress import console, progress_bar

_MOST_LINES = 30


class EpochLog(Checkpoint):
    """A `Checkpoint` only because Lightning calls those after the model has logged its epoch."""

    def __init__(self, show: bool = True) -> None:
        self.show = show
        self.rows: list[dict[str, float]] = []
        self._bar: Progress | None = None

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if self.show and trainer.is_global_zero:
            batches = int(trainer.num_training_batches)
            steps = trainer.estimated_stepping_batches
            total = int(steps) * trainer.accumulate_grad_batches if math.isfinite(steps) else 0
            self._every = max(total // batches // _MOST_LINES, 1)
            self._bar, done = progress_bar(), batches * trainer.current_epoch
            self._task = self._bar.add_task("Training", total=total or None, completed=done)
            self._bar.start()

    def on_train_epoch_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        # Or an epoch without validation would repeat the figures of the one before it.
        trainer.callback_metrics.clear()

    def on_train_batch_end(self, *_: Any) -> None:
        if self._bar:
            self._bar.advance(self._task)

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        epoch = trainer.current_epoch + 1
        values = {name: float(value) for name, value in sorted(trainer.callback_metrics.items())}
        self.rows.append({"epoch": epoch, "step": trainer.global_step, **values})
        if self._bar and epoch % self._every == 0:
            shown = ("train/loss", "val/loss", pl_module.monitor)
            figures = [f"{name} {value:.3f}" for name, value in values.items() if name in shown]
            console.print("  ".join([f"Epoch {epoch}", *figures]))

    def on_train_end(self, *_: Any) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = None

    def on_exception(self, *_: Any) -> None:
        self.on_train_end()

    def state_dict(self) -> dict[str, Any]:
        return {"rows": self.rows}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.rows = state_dict["rows"]
