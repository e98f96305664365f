"""Callbacks that tests of sweeps name by `_target_`."""

import os
import signal
from pathlib import Path

import pytorch_lightning as pl


class DiesInJob(pl.Callback):
    """Kills its own process, in the job whose folder has `job` in its name."""

    def __init__(self, job):
        self.job = job

    def on_train_start(self, trainer, pl_module):
        if self.job in Path(trainer.default_root_dir).name:
            os.kill(os.getpid(), signal.SIGKILL)


class NotesVariable(pl.Callback):
    """Writes down the value of the environment variable NOTED."""

    def on_train_start(self, trainer, pl_module):
        (Path(trainer.default_root_dir) / "noted").write_text(os.environ["NOTED"])
