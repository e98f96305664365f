"""The same jobs as a tutorial would write them: a DataLoader, plain modules, a log each step."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss, pad
from torch.utils.data import DataLoader, Dataset, TensorDataset, WeightedRandomSampler
from torchaudio.transforms import MelSpectrogram

Job = tuple[pl.LightningModule, DataLoader]


class StockModule(pl.LightningModule):
    def __init__(
        self,
        network: nn.Module,
        loss: Callable[[Tensor, Tensor], Tensor],
        optimizer: Callable[[Iterable[Tensor]], torch.optim.Optimizer],
    ) -> None:
        super().__init__()
        self.network, self.loss, self.optimizer = network, loss, optimizer

    def training_step(self, batch: tuple[Tensor, Tensor], batch_idx: int) -> Tensor:
        inputs, targets = batch
        outputs = self.network(inputs)
        loss = self.loss(outputs, targets)
        self.log("loss", loss)
        if self.loss is cross_entropy:
            self.log("accuracy", (outputs.argmax(1) == targets).float().mean())
        return loss

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.optimizer(self.parameters())


def phone_job(model: Any, data: Any) -> Job:
    stored, labels = _training_items(data)
    weights = (1 / labels.bincount()[labels]).tolist()
    sampler = WeightedRandomSampler(weights, data.per_class * len(data.classes.labels))
    items = TensorDataset(model.inputs(stored), labels)
    module = StockModule(
        model.network, cross_entropy, lambda p: torch.optim.Adagrad(p, 0.01, weight_decay=5e-4)
    )
    return module, DataLoader(items, data.batch_size, sampler=sampler)


def keyword_job(model: Any, data: Any) -> Job:
    network = nn.Sequential(_LogMel(), model.network)
    loader = DataLoader(_Clips(*_training_items(data)), data.batch_size, shuffle=True)
    return StockModule(network, cross_entropy, torch.optim.Adam), loader


def autoencoder_job(model: Any, data: Any) -> Job:
    """Give one of the members, which stock code trains one after another."""
    network = nn.Sequential()
    for inputs, outputs in [(13, 8), (8, 6), (6, 8), (8, 13)]:
        network.extend([nn.Linear(inputs, outputs), nn.Tanh()])
    frames = data.training_frames()
    loader = DataLoader(TensorDataset(frames, frames), data.batch_size, shuffle=True)
    return StockModule(network[:-1], mse_loss, torch.optim.Adam), loader


def _training_items(data: Any) -> tuple[Tensor, Tensor]:
    items = data.items["train"]
    return items.read(np.arange(len(items))).cpu(), torch.from_numpy(items.label)


class _Clips(Dataset):
    def __init__(self, clips: Tensor, labels: Tensor) -> None:
        self.clips, self.labels, self.noise = clips / 32768, labels, torch.randn(960_000) / 10

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        shift, start, level = torch.rand(3).tolist()
        wave = pad(self.clips[index], (1600, 1600))[int(3200 * shift) :][:16000]
        if level < 0.8:
            wave = wave + level / 8 * self.noise[int(900_000 * start) :][:16000]
        return wave[None].clamp(-1, 1), self.labels[index]


class _LogMel(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.mel = MelSpectrogram(16000, 512, 480, 160, n_mels=40, center=False)

    def forward(self, waves: Tensor) -> Tensor:
        # Its frames are as long as the FFT, so the same 98 need a little more signal.
        return (self.mel(pad(waves, (16, 16))) + 1e-6).log()
