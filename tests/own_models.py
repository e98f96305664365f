"""Networks and Lightning modules as users write them, and the command that trains them."""

import random

import numpy as np
import pytorch_lightning as pl
import torch
from torch import nn
from torch.nn import functional

import phonecnn
from phonecnn.data.classes import Classes
from phonecnn.features.front_end import FrontEnd
from phonecnn.features.settings import FeatureSettings
from tests.commands import QUICK, SMALL_CORPUS, train

BRIEF = [*SMALL_CORPUS, *QUICK, "data.per_class=6", "data.batch_size=32", "trainer.max_epochs=2"]
FITTED = (
    FrontEnd(FeatureSettings("mel", hop=160, bands=20), 2800),
    Classes.found_in(["a", "b", "c"], "other", False),
)


def train_own(output, *overrides, network="Net", **options):
    named = "model=classifier", f"+model.network._target_=tests.own_models.{network}"
    return train(output, *named, *BRIEF, "callbacks=none", *overrides, **options)


class Net(nn.Module):
    """Functional steps, a branch on a shape, a lazy layer, dropout and a batch norm."""

    def __init__(self, input_shape, classes, width=4):
        super().__init__()
        self.conv = nn.Conv2d(input_shape[0], width, (5, 3))
        self.hidden, self.norm = nn.LazyLinear(16), nn.BatchNorm1d(16)
        self.output = nn.Linear(16, classes)

    def forward(self, x):
        x = functional.relu(functional.max_pool2d(self.conv(x), 2))
        if x.shape[-1] > 20:
            x = x[..., ::4]
        x = self.norm(self.hidden(x.view(len(x), -1) if x.is_contiguous() else x.flatten(1)))
        return self.output(functional.dropout(x.relu(), 0.1, self.training))


class Wide(nn.Module):
    """A filter that spans all frames, and a view of its output."""

    def __init__(self, input_shape, classes):
        super().__init__()
        self.conv = nn.Conv2d(1, 8, (8, input_shape[2]))
        self.output = nn.Linear(8 * (input_shape[1] - 7), classes)

    def forward(self, x):
        return self.output(self.conv(x).tanh().view(len(x), -1))


class Recurrent(nn.Module):
    def __init__(self, input_shape, classes, batch_first=True):
        super().__init__()
        self.rnn = nn.GRU(input_shape[0] * input_shape[1], 8, batch_first=batch_first)
        self.output = nn.Linear(8, classes)
        self.gain = nn.Parameter(torch.ones(8))

    def forward(self, x):
        return self.output(self.rnn(x.flatten(1, 2).mT)[0][:, -1] * self.gain)


class Mine(phonecnn.Classifier):
    """Its own step, optimiser and schedule, and an object among its options."""

    def __init__(self, front_end, classes, seed, width=4, last=None):
        super().__init__(front_end, classes, seed)
        self.network = nn.Sequential(
            Net(self.input_shape, 8, width), last or nn.ReLU(), nn.Linear(8, len(classes.labels))
        )

    def training_step(self, batch, index):
        loss = self.summed_loss(self.fitting_logits(batch.stored), batch.labels) * batch.weight
        self.log("train/mine", loss, on_step=False, on_epoch=True, batch_size=len(batch.labels))
        return loss

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), 0.1)
        return [optimizer], [torch.optim.lr_scheduler.LinearLR(optimizer, 0.5)]


class Usual(phonecnn.Classifier):
    """It saves its hyperparameters and an array, draws from NumPy, and has a cycle of its own."""

    monitor = "val/loss"

    def __init__(self, front_end, classes, seed, optimizer, notes):
        super().__init__(front_end, classes, seed)
        self.save_hyperparameters()
        self.network = Net(self.input_shape, len(classes.labels))
        start = np.random.normal(size=self.network.conv.weight.shape)  # noqa: NPY002
        self.network.conv.weight.data = torch.from_numpy(start).float()

    def fitting_inputs(self, stored):
        return super().fitting_inputs(stored).roll(random.randint(0, 2 * self.training), -1)

    def on_save_checkpoint(self, checkpoint):
        super().on_save_checkpoint(checkpoint)
        checkpoint["counts"] = np.arange(3)

    def configure_optimizers(self):
        optimizer = self.hparams.optimizer(self.parameters())
        steps = self.trainer.estimated_stepping_batches
        cycle = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, steps)
        return [optimizer], [{"scheduler": cycle, "interval": "step"}]


class Plain(pl.LightningModule):
    pass
