"""Networks and Lightning modules as users write them, and the command that trains them."""

import pytorch_lightning as pl
import torch
from torch import nn
from torch.nn import functional

import phonecnn
from tests.commands import QUICK, SMALL_CORPUS, train

BRIEF = [*SMALL_CORPUS, *QUICK, "data.per_class=6", "data.batch_size=32", "trainer.max_epochs=2"]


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


class Recurrent(nn.Module):
    def __init__(self, input_shape, classes, batch_first=True):
        super().__init__()
        self.rnn = nn.GRU(input_shape[0] * input_shape[1], 8, batch_first=batch_first)
        self.output = nn.Linear(8, classes)

    def forward(self, x):
        return self.output(self.rnn(x.flatten(1, 2).mT)[0][:, -1])


class Mine(phonecnn.Classifier):
    """Its own step, optimiser and schedule, and an object among its options."""

    def __init__(self, front_end, classes, seed, width=4, last=None):
        super().__init__(front_end, classes, seed)
        self.network = nn.Sequential(
            Net(self.input_shape, 8, width), last or nn.ReLU(), nn.Linear(8, len(classes.labels))
        )

    def training_step(self, batch, index):
        loss = self.loss(self.fitting_logits(batch.stored), batch.labels) * batch.weight
        self.log("train/mine", loss, on_step=False, on_epoch=True, batch_size=len(batch.labels))
        return loss

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), 0.1)
        return [optimizer], [torch.optim.lr_scheduler.LinearLR(optimizer, 0.5)]


class Plain(pl.LightningModule):
    pass
