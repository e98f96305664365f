"""The keyword-spotting CNN of ten Bosch & Boves (2018), section 3.1."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from phonecnn.data.classes import Classes
from phonecnn.errors import require, require_choice, require_count, require_number
from phonecnn.features.front_end import FrontEnd
from phonecnn.models.classifier import Classifier
from phonecnn.models.keyword_cnn.fast import fast_logits
from phonecnn.models.keyword_cnn.network import keyword_network
from phonecnn.seeding import seeded

_OPTIMIZERS: dict[str, Any] = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}


class KeywordCNN(Classifier):
    """A `keyword_network` with `n_h` filters in both layers, unless `n_h2` sets the second's.

    After `lr_drop_step` steps the learning rate is multiplied by `lr_drop`. With `fast`, a CPU
    trains and validates through `fast_logits`. The test and the analyses use `network` itself.
    """

    kind = "keyword_cnn"
    takes = ("clips",)

    def __init__(
        self,
        front_end: FrontEnd,
        classes: Classes,
        seed: int = 0,
        n_h: int = 8,
        n_h2: int | None = None,
        kernels: Sequence[Sequence[int]] = ((8, 20), (4, 10)),
        dropout: float = 0.5,
        init_sd: float = 0.01,
        optimizer: str = "adam",
        lr: float = 1e-3,
        lr_drop_step: int | None = None,
        lr_drop: float = 0.1,
        fast: bool = True,
        cuda_graph: bool = False,
    ) -> None:
        require_count("model.n_h", n_h)
        for option, count in (("model.n_h2", n_h2), ("model.lr_drop_step", lr_drop_step)):
            if count is not None:
                require_count(option, count)
        require_choice("model.optimizer", optimizer, _OPTIMIZERS)
        require_number("model.lr", lr, least=0)
        require_number("model.lr_drop", lr_drop, least=0)
        require(isinstance(fast, bool), f"model.fast is {fast!r}. Give true or false.")
        layers: dict[str, Any] = {"kernels": kernels, "dropout": dropout, "init_sd": init_sd}
        steps = {"optimizer": optimizer, "lr": lr, "lr_drop_step": lr_drop_step, "lr_drop": lr_drop}
        speed = {"fast": fast, "cuda_graph": cuda_graph}
        settings = {"n_h": n_h, "n_h2": n_h2} | layers | steps | speed
        super().__init__(front_end, classes, seed, settings)
        # From the seed alone, a wider layer would start with the narrower one's filters.
        with seeded(seed, "init", n_h):
            widths = n_h, n_h2 or n_h
            self.network = keyword_network(front_end.shape, len(classes.labels), widths, **layers)

    def fitting_logits(self, stored: Tensor) -> Tensor:
        inputs = self.fitting_inputs(stored)
        plain = not (self.settings["fast"] and inputs.is_cpu and len(inputs))
        if plain or torch.is_autocast_enabled("cpu"):
            return self.network(inputs)
        return fast_logits(self.network, inputs)

    def optimizer_flags(self) -> dict[str, bool]:
        if self.settings["optimizer"] != "adam":
            return {}
        return {"fused": self.wants_graph, "capturable": self.wants_graph}

    def configure_optimizers(self) -> Any:
        settings, flags = self.settings, self.optimizer_flags()
        optimizer = _OPTIMIZERS[settings["optimizer"]](self.parameters(), settings["lr"], **flags)
        if settings["lr_drop_step"] is None:
            return optimizer
        drop = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: settings["lr_drop"] if step >= settings["lr_drop_step"] else 1
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": drop, "interval": "step"}}
