"""Callbacks that tests of sweeps name by `_target_`."""

import os
import signal
from pathlib import Path

import pytorch_lightning as pl

KILL_THE_FIRST = ["+callbacks.killer._target_=tests.run.sweep.hazards.DiesInFirstJob"]


class DiesInFirstJob(pl.Callback):
    def on_train_start(self, trainer, pl_module):
        if Path(trainer.default_root_dir).name.startswith("000-"):
            os.kill(os.getpid(), signal.SIGKILL)


class NotesVariable(pl.Callback):
    """Writes down the value of the environment variable NOTED."""

    def on_train_start(self, trainer, pl_module):
        (Path(trainer.default_root_dir) / "noted").write_text(os.environ["NOTED"])
