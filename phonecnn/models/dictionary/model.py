"""The LightningModule that fits a dictionary to stored frames."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor

from phonecnn.errors import UserError, require
from phonecnn.models.dictionary.batch_top_k import BatchTopK
from phonecnn.models.side_trainer import side_trainer
from phonecnn.progress import track
from phonecnn.seeding import derive_seed, generator
from phonecnn.store.checkpoints import read_checkpoint, write_checkpoint
from phonecnn.store.version import FORMAT_VERSION

BATCH = 1024
_ROUND = 100
_WARMING_STEPS, _COOLING_SHARE = 20, 0.3
_MEMORY = 0.95


@dataclass(frozen=True)
class Recipe:
    """`size` features of `units` values each, of which `k` are active in a frame on average."""

    units: int
    size: int
    k: int
    steps: int
    lr: float
    seed: int


class DictionaryModel(pl.LightningModule):
    """Each step draws a batch of the `count` frames, which `read` gives centred and scaled.

    The draw depends on the seed and the step alone, so a fit that resumes from its `checkpoint`
    ends as an unbroken one does. After each round of steps, `curves` gains a row, which goes to
    `report`, and until the rate falls, features that it never used start anew. `threshold` is a
    running mean of the batches' cuts, and stands in for them afterwards.
    """

    threshold: Tensor

    def __init__(
        self,
        recipe: Recipe,
        read: Callable[[np.ndarray], Tensor],
        count: int,
        checkpoint: Path | None = None,
        report: Callable[[dict[str, float]], None] = lambda row: None,
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.recipe, self.read, self.count = recipe, read, count
        self.checkpoint, self.report = checkpoint, report
        random = torch.Generator().manual_seed(derive_seed(recipe.seed, "directions"))
        self.network = BatchTopK(torch.randn(recipe.size, recipe.units, generator=random), recipe.k)
        self.register_buffer("threshold", torch.zeros(()))
        self.curves: list[dict[str, float]] = []
        self._moments: dict[str, Any] | None = None
        self._round: list[tuple[Tensor, Tensor]] = []

    def fit(self, device: torch.device, label: str) -> None:
        """Take the steps that the checkpoint lacks. A damaged one is done without."""
        with suppress(UserError):
            self._restore()
        done = int(self.curves[-1]["step"]) if self.curves else 0
        if done < self.recipe.steps:
            trainer = side_trainer(device, max_epochs=1, enable_model_summary=False)
            trainer.fit(self, track(range(done, self.recipe.steps), label))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        self.adam = torch.optim.Adam(self.parameters(), self.recipe.lr, fused=True)
        if self._moments:
            self.adam.load_state_dict(self._moments)
        return self.adam

    def training_step(self, step: int) -> None:
        frames, errors = self.learn(step)
        if (step + 1) % _ROUND == 0 or step + 1 == self.recipe.steps:
            self._end_round(step + 1, frames, errors)

    def learn(self, step: int) -> tuple[Tensor, Tensor]:
        """Take a step, and give its frames and their errors."""
        recipe, network = self.recipe, self.network
        drawn = generator(recipe.seed, "batch", step).integers(self.count, size=BATCH)
        frames = self.read(np.sort(drawn)).to(self.device)
        kept, errors = network.set_gradients(frames)
        warm, cool = (step + 1) / _WARMING_STEPS, (1 - step / recipe.steps) / _COOLING_SHARE
        self.adam.param_groups[0]["lr"] = recipe.lr * min(1, warm, cool)
        self.adam.step()
        network.normalise()
        self.threshold.lerp_(network.cut, max(1 - _MEMORY, 1 / (step + 1)))
        self._round.append((errors.ravel() @ errors.ravel() / errors.numel(), kept.feature))
        return frames, errors

    def _end_round(self, step: int, frames: Tensor, errors: Tensor) -> None:
        losses, features = zip(*self._round, strict=True)
        loss, self._round = float(torch.stack(losses).mean()), []
        require(np.isfinite(loss), "The dictionary's loss is not finite. Lower its lr.")
        idle = (torch.cat(features).bincount(minlength=self.recipe.size) == 0).nonzero()[:, 0]
        if step < (1 - _COOLING_SHARE) * self.recipe.steps:
            self.network.revive(idle, frames, errors)
        unused = len(idle) / self.recipe.size
        self.curves.append({"step": step, "explained_variance": 1 - loss, "unused": unused})
        self.report(self.curves[-1])
        if self.checkpoint:
            state: dict[str, Any] = {"state_dict": self.state_dict(), "curves": self.curves}
            state["moments"] = self.adam.state_dict() if step < self.recipe.steps else None
            write_checkpoint(
                state | {"phonecnn": {"format_version": FORMAT_VERSION}}, self.checkpoint
            )

    def _restore(self) -> None:
        if self.checkpoint:
            state = read_checkpoint(self.checkpoint)
            self.load_state_dict(state["state_dict"])
            self.curves, self._moments = state["curves"], state["moments"]
            for row in self.curves:
                self.report(row)
