"""The separation of phones, as a callback that follows every epoch."""

from typing import Any

import pytorch_lightning as pl

from phonecnn.analyses.kl.analysis import PhoneSeparation

from .analyze import Named


class BottleneckKL(Named):
    kind = PhoneSeparation

    def __init__(self, *values: Any, every_n_epochs: int | None = 1, **options: Any) -> None:
        super().__init__(*values, every_n_epochs=every_n_epochs, **options)

    def on_train_batch_start(self, trainer: pl.Trainer, pl_module: Any, *_: Any) -> None:
        """Record where each stage starts, since much of its change is over within one epoch."""
        history = self.histories[self.kind.name]
        seen = history.rows and history.rows[-1]["stage"] == getattr(pl_module, "stage", 1)
        if self.follows and not (seen or history.error):
            self._follow(trainer, pl_module, trainer.current_epoch, self.analyses)
