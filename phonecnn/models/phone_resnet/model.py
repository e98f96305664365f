"""A residual network that labels a phone from its spectrum, its context and its duration."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from phonecnn.data.batches import Batch
from phonecnn.data.classes import Classes
from phonecnn.data.context_cache import UNLABELLED
from phonecnn.data.spectral_augmentation import SpectralAugmentation
from phonecnn.errors import require, require_count, require_number
from phonecnn.features.front_end import FrontEnd
from phonecnn.models.classifier import Classifier
from phonecnn.models.optim.muon import Muon
from phonecnn.models.phone_resnet.network import resnet
from phonecnn.seeding import seeded

_WARM_UP = 0.05
_ADAMW_DECAY = 0.05


class PhoneResNet(Classifier):
    """A `resnet` on the items of `ContextData`, trained with `Muon`.

    `lr` and `weight_decay` are Muon's, and `adamw_lr` serves the first and last layers and the
    norms. Both rates rise over the first 5% of `planned_epochs`, then fall linearly to 0.
    `frame_head` serves training alone: it labels every frame of the window from the `spectral`
    stage, for a loss of `frame_weight`. The other keywords are those of `SpectralAugmentation`.
    """

    kind = "phone_resnet"
    monitor = "val/accuracy"
    takes = ("context",)
    network: nn.Sequential
    row_centres: Tensor

    def __init__(
        self,
        front_end: FrontEnd,
        classes: Classes,
        seed: int = 0,
        channels: Sequence[int] = (16, 32, 128, 128),
        blocks: Sequence[int] = (1, 1, 1),
        dropout: float = 0.2,
        label_smoothing: float = 0.1,
        frame_weight: float = 1.0,
        lr: float = 0.02,
        weight_decay: float = 0.05,
        adamw_lr: float = 3e-3,
        planned_epochs: int = 24,
        **augmentation: float,
    ) -> None:
        require_count("trainer.max_epochs, which sets the schedule,", planned_epochs, least=0)
        require_number("model.label_smoothing", label_smoothing, least=0, below=1)
        rates = {"lr": lr, "weight_decay": weight_decay, "adamw_lr": adamw_lr}
        for name, value in (rates | {"frame_weight": frame_weight}).items():
            require_number(f"model.{name}", value, least=0)
        self.augmentation = SpectralAugmentation(**augmentation)
        require(
            front_end.settings.kind != "mfcc",
            "phone_resnet needs rows that are frequencies. Give features=mel, gammatone or stft.",
        )
        layers: dict[str, Any] = {"channels": channels, "blocks": blocks, "dropout": dropout}
        losses = {"label_smoothing": label_smoothing, "frame_weight": frame_weight}
        settings = layers | rates | losses | {"planned_epochs": planned_epochs}
        super().__init__(front_end, classes, seed, settings | vars(self.augmentation))
        centres = torch.from_numpy(front_end.row_centres).float()
        self.register_buffer("row_centres", centres, persistent=False)
        with seeded(seed, "init"):
            self.network = resnet(self.input_shape, len(classes.labels), **layers)
            self.frame_head = nn.Conv2d(channels[2], len(classes.labels), 1)
        self._spectral_end = list(dict(self.network.named_children())).index("temporal")

    def forward(self, stored: Tensor) -> Tensor:
        return self.network(_channels_last(self.inputs(stored)))

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        with torch.autocast(self.device.type, enabled=False):
            inputs, sources = self.augmentation(self.inputs(batch.stored), self.row_centres)
        # The spectral stage has a position for every second frame.
        frame_labels = batch.stored[:, 2, 0].gather(1, sources[:, ::2]).long()
        spectral = self.network[: self._spectral_end](_channels_last(inputs))
        logits = self.network[self._spectral_end :](spectral)
        self._step("train", logits.detach(), batch)
        frame_logits = self.frame_head(spectral)[:, :, 0]
        frame_loss = self._loss(frame_logits, frame_labels).mean(1)
        loss = self._loss(logits, batch.labels) + self.settings["frame_weight"] * frame_loss
        return loss.sum() * batch.weight

    def _loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        smoothing = self.settings["label_smoothing"]
        return cross_entropy(
            logits, labels, ignore_index=UNLABELLED, reduction="none", label_smoothing=smoothing
        )

    def configure_optimizers(self) -> Muon:
        settings = self.settings
        kinds = nn.Conv2d, nn.Linear
        first, *hidden, last = (m.weight for m in self.network.modules() if isinstance(m, kinds))
        vectors = [weight for weight in self.parameters() if weight.ndim == 1]
        muon = {"muon": True, "peak_lr": settings["lr"], "weight_decay": settings["weight_decay"]}
        adamw = {"peak_lr": settings["adamw_lr"]}
        outer = [first, last, self.frame_head.weight]
        groups = [
            {"params": hidden, **muon},
            {"params": outer, "weight_decay": _ADAMW_DECAY, **adamw},
            {"params": vectors, **adamw},
        ]
        return Muon(group | {"lr": group["peak_lr"]} for group in groups)

    def on_train_batch_start(self, batch: Batch, batch_idx: int) -> None:
        if self.optimisation:
            return
        epochs = self.current_epoch + (batch_idx + 0.5) / self.trainer.num_training_batches
        done = epochs / max(self.settings["planned_epochs"], 1)
        factor = max(min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP)), 0)
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = group["peak_lr"] * factor


def _channels_last(inputs: Tensor) -> Tensor:
    """Choose the layout in which a CPU trains in two thirds of the time."""
    return inputs.contiguous(memory_format=torch.channels_last)
