"""The sparse stacked autoencoder of ten Bosch & Boves (2018, section 3.2)."""

from typing import Any

from torch import Tensor

from phonecnn.data.classes import Classes
from phonecnn.errors import require
from phonecnn.features.front_end import FrontEnd
from phonecnn.models.autoencoders.base import Autoencoder
from phonecnn.models.autoencoders.stacks import SparseStack


class SparseAutoencoder(Autoencoder):
    """Trains a `SparseStack`: the outer pair, the inner pair, then with `fine_tune` all layers.

    The stages share `planned_epochs` equally, and the last one goes on until training ends.
    """

    kind = "sparse_ae"
    network: SparseStack
    stack = SparseStack

    def __init__(
        self,
        front_end: FrontEnd,
        classes: Classes,
        seed: int = 0,
        planned_epochs: int = 60,
        fine_tune: bool = False,
        **settings: Any,
    ) -> None:
        super().__init__(front_end, classes, seed, **settings)
        self.settings |= {"planned_epochs": planned_epochs, "fine_tune": fine_tune}
        self.stage = self.stages = 3 if fine_tune else 2
        require(
            isinstance(planned_epochs, int) and planned_epochs >= self.stages,
            f"model.planned_epochs is {planned_epochs!r}, and each of the {self.stages} stages "
            "needs an epoch. Raise it, or trainer.max_epochs, which it follows by default.",
        )
        self.stage_epochs = planned_epochs // self.stages

    @property
    def code_layer(self) -> str:
        return "encoder" if self.stage == 1 else "bottleneck"

    def stage_in(self, epoch: int) -> int:
        return min(epoch // self.stage_epochs + 1, self.stages)

    def _watched(self, frames: Tensor) -> tuple[str, Tensor]:
        # Under another name, or the best checkpoint would be one without a trained bottleneck.
        if self.stage == 1:
            return "val/outer_explained_variance", self.network.outer_pair(frames)
        return super()._watched(frames)
