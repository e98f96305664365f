"""A user's plain `nn.Module`, trained as a classifier."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from phonecnn.data.classes import Classes
from phonecnn.data.spectral_augmentation import SpectralAugmentation
from phonecnn.errors import UserError, require, require_number
from phonecnn.features.front_end import FrontEnd
from phonecnn.models.classifier import Classifier


class NetworkClassifier(Classifier):
    """Trains `network(input_shape=(channels, rows, frames), classes=n)` with AdamW.

    The other keywords are those of `SpectralAugmentation`, which is off by default.
    """

    brings_own_code = "network"
    row_centres: Tensor

    def __init__(
        self,
        front_end: FrontEnd,
        classes: Classes,
        seed: int = 0,
        network: Callable[..., nn.Module] | None = None,
        lr: float = 1e-3,
        weight_decay: float = 0.01,
        label_smoothing: float = 0,
        warp: float = 0,
        stretch: float = 0,
        colour: float = 0,
        band_mask: float = 0,
        time_mask: float = 0,
    ) -> None:
        require_number("model.lr", lr, least=0)
        require_number("model.weight_decay", weight_decay, least=0)
        require_number("model.label_smoothing", label_smoothing, least=0, below=1)
        self.augmentation = SpectralAugmentation(warp, stretch, colour, band_mask, time_mask)
        require(
            front_end.settings.kind != "mfcc" or not (warp or colour),
            "model.warp and model.colour need rows that are frequencies, and MFCCs are none.",
        )
        settings = {"lr": lr, "weight_decay": weight_decay, "label_smoothing": label_smoothing}
        super().__init__(front_end, classes, seed, settings)
        centres = torch.from_numpy(front_end.row_centres).float()
        self.register_buffer("row_centres", centres, persistent=False)
        if not callable(network) or isinstance(network, nn.Module):
            raise UserError("Name your network's class, as in +model.network._target_=my_nets.Net.")
        try:
            self.network = network(input_shape=self.input_shape, classes=len(classes.labels))
        except TypeError as error:
            raise UserError(
                "model.network must take input_shape and classes, and then the other options of "
                f"model.network.*: {error}"
            ) from error

    def fitting_inputs(self, stored: Tensor) -> Tensor:
        inputs = super().fitting_inputs(stored)
        if not (self.training and any(vars(self.augmentation).values())):
            return inputs
        with torch.autocast(self.device.type, enabled=False):
            return self.augmentation(inputs, self.row_centres)[0]

    def summed_loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        smoothing = self.settings["label_smoothing"] if self.training else 0
        return cross_entropy(logits, labels, reduction="sum", label_smoothing=smoothing)

    def configure_optimizers(self) -> Any:
        lr, decay = self.settings["lr"], self.settings["weight_decay"]
        return torch.optim.AdamW(self.parameters(), lr, weight_decay=decay)
