"""Analyses and callbacks for tests to name by `_target_`."""

import os
import signal
from dataclasses import replace
from pathlib import Path

import pytorch_lightning as pl
import torch

from phonecnn.analyses.base import Analysis
from phonecnn.report.section import Section, Table
from phonecnn.report.sections.sweep import comparison_section

FOLLOWER = [
    "+callbacks.mine._target_=phonecnn.callbacks.analyze.Analyze",
    "+callbacks.mine.analysis._target_=tests.followers.Follower",
    "+callbacks.mine.every_n_epochs=1",
]


class Follower(Analysis):
    """Takes a gradient and a random number, as real analyses do."""

    name, title = "followed", "Following"

    def observe(self, subject):
        model = subject.encoder.model
        inputs = model.inputs(subject.items.read(next(subject.items.chunks(4))))
        inputs.requires_grad_()
        (gradient,) = torch.autograd.grad(model.network(inputs).sum(), inputs)
        return {"split": subject.split, "value": (gradient.norm() * torch.rand(())).item()}

    def compute(self, subject):
        return self.observe(subject)

    def sections(self, result, history=()):
        table = Table("followed", "Followed", list(history))
        return [Section(self.name, self.title, 50, [result["split"]], tables=[table])]


class Broken(Follower):
    def observe(self, subject):
        return 1 / 0


class SignalOnce(pl.Callback):
    """Sends its own process a signal in the second epoch, unless `mark` shows that it has."""

    def __init__(self, mark, name):
        self.mark, self.number = Path(mark), signal.Signals[name]

    def on_train_batch_start(self, trainer, *_):
        if trainer.current_epoch == 1 and not self.mark.exists():
            self.mark.touch()
            os.kill(os.getpid(), self.number)


class Witness(pl.Callback):
    """Writes down the size of the world that each rank trained in."""

    def on_train_start(self, trainer, pl_module):
        path = Path(trainer.default_root_dir) / f"rank-{trainer.global_rank}"
        path.write_text(str(trainer.world_size))


class FailsInJob(pl.Callback):
    """Fails, with a message that holds a path, in the job whose folder has `job` in its name."""

    def __init__(self, job):
        self.job = job

    def on_train_end(self, trainer, pl_module):
        if self.job in Path(trainer.default_root_dir).name:
            raise OSError(f"Cannot read {trainer.datamodule.corpus.root}.")


def comparison_again(jobs):
    """A reducer of the user's, for which a sweep gets a W&B run of its own."""
    return replace(comparison_section(jobs), name="again", tables=[], figures=[])
