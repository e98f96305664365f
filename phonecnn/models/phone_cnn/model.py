"""The phone convnet of Kemper (2015)."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from phonecnn.data.classes import Classes
from phonecnn.errors import require_number
from phonecnn.features.front_end import FrontEnd
from phonecnn.models.classifier import Classifier
from phonecnn.models.phone_cnn.network import Size, convnet
from phonecnn.models.phone_cnn.one_axis import one_axis_logits, sliding_axis
from phonecnn.models.wide_filters import wide_convolutions
from phonecnn.seeding import seeded


class PhoneCNN(Classifier):
    """A `convnet` trained with Adagrad. The defaults are the thesis's final network.

    Without `fast`, it trains through plain PyTorch, to the same weights but for rounding.
    """

    kind = "phone_cnn"
    takes = ("segments",)
    network: nn.Sequential

    def __init__(
        self,
        front_end: FrontEnd,
        classes: Classes,
        seed: int = 0,
        channels: Sequence[int] = (8, 16, 32),
        kernels: Sequence[Size] = ((8, None), (6, 1), (4, 1)),
        pool: Size = (5, 1),
        pool_stride: Size = (2, 1),
        dense: Sequence[int] = (1000, 1000, 1000),
        dropout: float = 0.9,
        lr: float = 0.01,
        eps: float = 1e-8,
        weight_decay: float = 5e-4,
        fast: bool = True,
        cuda_graph: bool = False,
    ) -> None:
        layers: dict[str, Any] = {
            "channels": channels,
            "kernels": kernels,
            "pool": pool,
            "pool_stride": pool_stride,
            "dense": dense,
            "dropout": dropout,
        }
        self._adagrad: dict[str, Any] = {"lr": lr, "eps": eps, "weight_decay": weight_decay}
        for name, value in self._adagrad.items():
            require_number(f"model.{name}", value, least=0)
        speed = {"fast": fast, "cuda_graph": cuda_graph}
        super().__init__(front_end, classes, seed, layers | self._adagrad | speed)
        with seeded(seed, "init"):
            self.network = convnet(front_end.shape, len(classes.labels), **layers)
        self._axis = sliding_axis(self.network, front_end.shape) if fast else None

    def fitting_logits(self, stored: Tensor) -> Tensor:
        inputs = self.inputs(stored)
        if self._axis is not None:
            return one_axis_logits(self.network, inputs, self._axis)
        if wide_convolutions(self.network):
            inputs = inputs.to(memory_format=torch.channels_last)
        return self.network(inputs)

    def optimizer_flags(self) -> dict[str, bool]:
        on_cpu = self.trainer.strategy.root_device.type == "cpu"
        return {"fused": on_cpu and self.settings["fast"], "foreach": not on_cpu}

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adagrad(self.parameters(), **self._adagrad | self.optimizer_flags())
