"""Training and using many autoencoders at once."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from phonecnn.data.batches import Batch
from phonecnn.data.classes import Classes
from phonecnn.data.frames import FrameData
from phonecnn.errors import require, require_choice, require_count, require_number
from phonecnn.features.framing import count_frames
from phonecnn.features.front_end import FrontEnd
from phonecnn.models.autoencoders.members import ALL, draw_member
from phonecnn.models.autoencoders.optimizers import OptimizerChoice
from phonecnn.models.autoencoders.stacks import LAYERS, Stack
from phonecnn.models.base import SpeechModel
from phonecnn.models.new_audio import Audio, as_waveform
from phonecnn.models.optim.replay import Replay

_DTYPES = {"64-true": torch.float64, "32-true": torch.float32}


class Autoencoder(SpeechModel):
    """The runs numbered from `first_member` on, `members` of them, trained side by side.

    Run 0 has the given `init_scale`, `sigma`, `damping` and `lr`. Each other run has its own,
    up to `variation` times larger or smaller. Further keywords go to the network.

    On several devices every rank holds all the weights and the optimiser's state, which are tiny,
    and computes the losses and gradients of its own share of the members.
    """

    takes = ("frames",)
    monitor = "val/explained_variance"
    network: Stack
    stack: ClassVar[Callable[..., Stack]]
    stages = 1

    def __init__(
        self,
        front_end: FrontEnd,
        classes: Classes,
        seed: int = 0,
        members: int = 16,
        first_member: int = 0,
        variation: float = 2.0,
        optimizer: str = "scg",
        sigma: float = 5e-5,
        damping: float = 5e-7,
        lr: float = 0.01,
        cuda_graph: bool = False,
        **network: Any,
    ) -> None:
        require_count("model.members", members)
        require_count("model.first_member", first_member, least=0)
        require_number("model.variation", variation, least=1)
        runs = {"members": members, "first_member": first_member, "variation": variation}
        steps = {"optimizer": optimizer, "sigma": sigma, "damping": damping, "lr": lr}
        settings = runs | steps | network | {"cuda_graph": cuda_graph}
        super().__init__(front_end, classes, seed, settings)
        self.automatic_optimization = False
        self.choice = OptimizerChoice(optimizer, sigma, damping, lr)
        self.members = [draw_member(seed, first_member + n, variation) for n in range(members)]
        self.network = type(self).stack(self.members, seed, front_end.shape[0], **network)
        self.stage = self.stages
        self._examples: tuple[Tensor, ...] = ()

    @property
    def code_layer(self) -> str:
        """Name the layer whose codes the present stage trains."""
        return "bottleneck"

    def stage_in(self, epoch: int) -> int:
        """Give the stage, from 1, of an epoch counted from 0."""
        return 1

    def inputs(self, stored: Tensor) -> Tensor:
        return stored.to(self.network.unit)

    def frames(self, audio: Audio, sample_rate: int | None = None) -> Tensor:
        """Give one utterance's frames, (frames, coefficients), with its mean subtracted."""
        waveform, window = as_waveform(audio, sample_rate), self.front_end.settings.window
        count = count_frames(len(waveform), window, self.front_end.hop)
        require(count, f"The audio is shorter than one frame of {window} samples at 16 kHz.")
        return self.front_end.centred_frames(waveform, np.arange(count))

    @torch.no_grad()
    def encode(
        self, audio: Audio, sample_rate: int | None = None, layer: str = "bottleneck"
    ) -> Tensor:
        """Give each member's codes for an utterance, (members, frames, units)."""
        return self.codes(self.frames(audio, sample_rate), layer)

    def reconstruct(self, audio: Audio, sample_rate: int | None = None) -> Tensor:
        """Give each member's copy of `frames`, (members, frames, coefficients)."""
        return self.encode(audio, sample_rate, "output")

    @torch.no_grad()
    def codes(self, frames: Tensor, layer: str = "bottleneck") -> Tensor:
        """Map (frames, coefficients) to a layer's values, (members, frames, units)."""
        return self.network.activate(layer, self.pre_activations(frames, layer))

    @torch.no_grad()
    def pre_activations(self, frames: Tensor, layer: str = "bottleneck") -> Tensor:
        """Give the `codes` as they are before the layer's sigmoid or tanh."""
        require_choice("The layer", layer, LAYERS)
        chunks = self.inputs(frames).split(4096)
        return torch.cat([self.network.pre_activations(each)[layer] for each in chunks], dim=1)

    def first_runs_at_start(self, members: int, frames: Tensor) -> "Autoencoder":
        """Give the first `members` runs as they start, with the scalings that `frames` give."""
        blank = self.at_start(members=members)
        blank.network.to(self.network.unit.device, self.network.unit.dtype)
        for stage in range(1, self.stages + 1):
            blank.network.begin_stage(stage, frames)
        return blank

    def setup(self, stage: str) -> None:
        if stage != "fit":
            return
        precision, ranks = self.trainer.precision, self.trainer.world_size
        require(precision in _DTYPES, "An autoencoder's trainer.precision is 64-true or 32-true.")
        require(
            len(self.members) >= ranks,
            f"{len(self.members)} members cannot be split over {ranks} devices. "
            "Raise model.members, or lower trainer.devices.",
        )
        require(
            self._data.full_batch or self.choice.name != "scg",
            "Scaled conjugate gradient needs all frames in every step. Set data.batch_size=null, "
            "or choose another model.optimizer, such as adam.",
        )
        self.network.to(_DTYPES[precision])
        first, end = (len(self.members) * (self.global_rank + n) // ranks for n in (0, 1))
        self._mine, self._examples = ALL if ranks == 1 else slice(first, end), ()
        self.stage = self.stage_in(0)

    def optimizer_flags(self) -> dict[str, bool]:
        return {"fused": True, "capturable": self.wants_graph} if self.choice.name == "adam" else {}

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        stages, flags = range(1, self.stages + 1), self.optimizer_flags()
        return [
            self.choice.build(self.network.trained_in(n), self.members, **flags) for n in stages
        ]

    def on_train_epoch_start(self) -> None:
        stage = self.stage_in(self.current_epoch)
        if stage != self.stage or not self._examples:
            # What the scalings depend on is frozen within a stage, so a resumed run fits the same.
            frames, self.stage = self.inputs(self._data.training_frames()), stage
            self.network.begin_stage(stage, frames)
            self._examples = self.network.examples(stage, frames, self._mine)
            self._params = self.network.trained_in(stage)
            self._rates = frames.new_tensor([member.lr for member in self.members])[:, None, None]

    def on_train_start(self) -> None:
        if self.wants_graph and self.choice.replayable:
            self._replay = Replay(self._iterate)

    def training_step(self, batch: Tensor | slice, batch_idx: int) -> None:
        if self._replay is None:
            self._iterate(batch)
        else:
            self._replay(*[batch] if isinstance(batch, Tensor) else [], constants=self.stage)
        # Lightning counts steps in its wrapper of the optimiser, which a replay does not call.
        steps = self.trainer.fit_loop.epoch_loop.manual_optimization.optim_step_progress
        steps.increment_ready()
        steps.increment_completed()

    def _iterate(self, batch: Tensor | slice = ALL) -> None:
        inputs, targets = (tensor[..., batch] for tensor in self._examples)

        def closure() -> Tensor:
            loss, gradients = self.network.gradients(self.stage, inputs, targets, self._mine)
            if self._mine != ALL:
                loss, *gradients = self._from_all_ranks([loss, *gradients])
            for param, gradient in zip(self._params, gradients, strict=True):
                param.grad = gradient.contiguous()
            return loss

        optimizer: Any = self.trainer.optimizers[self.stage - 1]
        with self.choice.own_rates(self._params, self._rates):
            self._loss = optimizer.step(closure=closure)

    def _from_all_ranks(self, tensors: list[Tensor]) -> list[Tensor]:
        """Join the ranks' members. Each adds its own rows to zeros, which changes no digit."""
        mine = [tensor.reshape(len(tensor), -1) for tensor in tensors]
        sizes = [part.shape[1] for part in mine]
        everyone = mine[0].new_zeros(len(self.members), sum(sizes))
        everyone[self._mine] = torch.cat(mine, dim=1)
        parts = self.trainer.strategy.reduce(everyone, reduce_op="sum").split(sizes, dim=1)
        return [
            part.reshape(-1, *tensor.shape[1:]) for part, tensor in zip(parts, tensors, strict=True)
        ]

    def on_train_epoch_end(self) -> None:
        loss = float(self._loss.mean())
        self.require_finite(loss)
        self.log_dict({"train/loss": loss, "stage": float(self.stage)})

    def validation_step(self, batch: Batch, batch_idx: int) -> None:
        frames, unit = self.inputs(batch.stored), self.network.unit
        name, outputs = self._watched(frames)
        unexplained = ((outputs - frames) / unit).square().mean()
        variance = (frames / unit).var(dim=0, correction=0).mean()
        self.log(name, 1 - unexplained / variance, batch_size=1)

    def test_step(self, batch: Batch, batch_idx: int) -> None:
        """The analyses do the testing, once this has ended."""

    def _watched(self, frames: Tensor) -> tuple[str, Tensor]:
        return self.monitor, self(frames)

    @property
    def _data(self) -> FrameData:
        data = self.trainer.datamodule  # type: ignore[attr-defined]
        require(isinstance(data, FrameData), "An autoencoder trains on frames. Set data=frames.")
        return data
