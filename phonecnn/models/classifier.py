"""Training, validating and using a classifier of phones or words."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.utils.hooks import RemovableHandle

from phonecnn.data.augmentation import Augmentation
from phonecnn.data.batches import Batch
from phonecnn.data.classes import Classes
from phonecnn.errors import require
from phonecnn.features.front_end import FrontEnd
from phonecnn.layers.modes import evaluating
from phonecnn.layers.untrained import snapshot
from phonecnn.models.base import SpeechModel
from phonecnn.models.contract import answers, require_contract
from phonecnn.models.forms import FORMS, form_of
from phonecnn.models.new_audio import Audio, as_spans, as_waveform, require_length
from phonecnn.models.optim.replay import Replay
from phonecnn.models.tally import Tally
from phonecnn.models.wide_filters import train_channels_last

_INTERVALS_AT_ONCE = 512


class Classifier(SpeechModel):
    """A subclass sets `network`, which gives a logit per class, and configures an optimiser.

    See docs/own-models.md for a user's subclass. One of ours whose step `Replay` can record has a
    `cuda_graph` setting.
    """

    kind = "classifier"
    monitor = "val/balanced_accuracy"
    takes: ClassVar[tuple[str, ...]] = tuple(FORMS)

    def __init__(
        self,
        front_end: FrontEnd,
        classes: Classes,
        seed: int = 0,
        settings: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(front_end, classes, seed, settings or {})
        form = FORMS[self.takes[0]] if len(self.takes) == 1 else form_of(front_end, classes)
        self.form = form(front_end)
        self.clip_augmentation: Augmentation | None = None
        self._tallies: dict[str, Tally] = {}
        self._layout_hooks: list[RemovableHandle] = []

    @property
    def input_shape(self) -> tuple[int, ...]:
        """Give the channels, rows and frames of one input."""
        return self.form.channels, *self.front_end.shape

    def complete(self) -> None:
        require_contract(self)
        self._answers = partial(answers, snapshot(self.network), self.input_shape)

    def inputs(self, stored: Tensor) -> Tensor:
        return self.form.inputs(stored.to(self.device))

    def fitting_inputs(self, stored: Tensor) -> Tensor:
        """Give `inputs`, in training after any augmentation of the data module's."""
        augment = self.clip_augmentation if self.training else None
        return self.inputs(augment(stored) if augment else stored)

    def fitting_logits(self, stored: Tensor) -> Tensor:
        """Give the logits for training and validation, which may be augmented or take a short cut.

        The test and the analyses always use `network` itself.
        """
        return self.network(self.fitting_inputs(stored))

    def summed_loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Give the loss that training lowers, summed over the items."""
        return cross_entropy(logits, labels, reduction="sum")

    def on_train_start(self) -> None:
        self._tallies["train"] = Tally(self.classes.fold, self.device)
        if augmentation := getattr(self.trainer.datamodule, "augmentation", None):  # type: ignore[attr-defined]
            self.clip_augmentation = augmentation.to(self.device)
        if self.wants_graph:
            self._replay = Replay(self._whole_step)
        if self.is_users and self.device.type == "cpu":
            self._layout_hooks += train_channels_last(self.network)

    def on_train_end(self) -> None:
        super().on_train_end()
        while self._layout_hooks:
            self._layout_hooks.pop().remove()

    def on_validation_start(self) -> None:
        self._tallies["val"] = Tally(self.classes.fold, self.device)
        # Each rank has kept its own batch statistics, and the checkpoint holds those of rank 0.
        if self.trainer.world_size > 1:
            for buffer in self.network.buffers():
                torch.distributed.broadcast(buffer, src=0)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        if self.is_users:
            checkpoint["phonecnn"]["answers"] = self._answers(checkpoint["state_dict"])

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor | None:
        if self._replay is None:
            return self._step("train", self.fitting_logits(batch.stored), batch) * batch.weight
        rates = tuple(group["lr"] for group in self.trainer.optimizers[0].param_groups)
        self._replay(batch.stored, batch.labels, constants=rates)
        return None

    def _whole_step(self, stored: Tensor, labels: Tensor) -> None:
        optimizer, batch = self.trainer.optimizers[0], Batch(stored, labels, 1 / len(labels))
        optimizer.zero_grad()
        (self._step("train", self.fitting_logits(stored), batch) * batch.weight).backward()
        optimizer.step()

    def optimizer_step(
        self, epoch: int, batch_idx: int, optimizer: Any, optimizer_closure: Any = None
    ) -> None:
        if self._replay is None:
            optimizer.step(closure=optimizer_closure)
        else:
            optimizer_closure()

    def optimizer_zero_grad(self, epoch: int, batch_idx: int, optimizer: Any) -> None:
        if self._replay is None:
            optimizer.zero_grad()

    def validation_step(self, batch: Batch, batch_idx: int) -> None:
        self._step("val", self.fitting_logits(batch.stored), batch)

    def test_step(self, batch: Batch, batch_idx: int) -> Tensor:
        return self(batch.stored)

    def _step(self, split: str, logits: Tensor, batch: Batch) -> Tensor:
        loss = self.summed_loss(logits, batch.labels)
        self._tallies[split].add(loss, logits, batch.labels)
        return loss

    def on_train_epoch_end(self) -> None:
        self._log_epoch("train")
        logged = self.trainer.callback_metrics
        for each in self._plateaus():
            if each.monitor in logged and (self.current_epoch + 1) % each.frequency == 0:
                each.scheduler.step(logged[each.monitor])

    def lr_scheduler_step(self, scheduler: Any, metric: Any) -> None:
        if all(scheduler is not each.scheduler for each in self._plateaus()):
            super().lr_scheduler_step(scheduler, metric)

    def _plateaus(self) -> list[Any]:
        """Lightning would step these after the checkpoint, so that a resumed run lacks a step."""
        configs = self.trainer.lr_scheduler_configs if self.automatic_optimization else []
        return [each for each in configs if each.reduce_on_plateau and each.interval == "epoch"]

    def on_validation_epoch_end(self) -> None:
        self._log_epoch("val")

    def _log_epoch(self, split: str) -> None:
        # The ranks share the training items, while each of them has all the validation items.
        pooled = self.trainer.strategy if split == "train" else None
        values = self._tallies[split].finish(pooled)
        if values:  # A user's own step may tally nothing.
            self.require_finite(values["loss"])
        self.log_dict({f"{split}/{name}": value for name, value in values.items()})

    def label(
        self, audio: Audio, sample_rate: int | None = None, *, prior_corrected: bool = False
    ) -> str:
        """Label one segment, given as a file or as mono float samples with their rate.

        The answer is the strongest output, folded to the labels that are scored. At a relative
        level, how loud a phone was in its recording is guessed, while `label_intervals` knows it.
        """
        logits = self._logits_of_whole(audio, sample_rate)
        return self._decide(logits, prior_corrected)[0]

    def probabilities(self, audio: Audio, sample_rate: int | None = None) -> dict[str, float]:
        """Give the probability of each output for one segment, before any folding or prior."""
        values = self._logits_of_whole(audio, sample_rate)[0].softmax(0).tolist()
        return dict(zip(self.classes.labels, values, strict=True))

    def label_intervals(
        self,
        audio: Audio,
        intervals: Sequence[tuple[float, float]],
        sample_rate: int | None = None,
        *,
        prior_corrected: bool = False,
    ) -> list[str | None]:
        """Label each (start, end), in seconds, of a recording.

        One that is longer than the model takes gets None, just as the test leaves it out.
        """
        waveform = as_waveform(audio, sample_rate)
        spans = as_spans(intervals, len(waveform))
        self.front_end.require_level(waveform, spans)
        cut = self.form.cutter(waveform, spans)
        short = spans[:, 1] - spans[:, 0] <= self.front_end.longest
        fitting = np.flatnonzero(short | self.form.has_context)
        labels: list[str | None] = [None] * len(spans)
        for start in range(0, len(fitting), _INTERVALS_AT_ONCE):
            chosen = fitting[start : start + _INTERVALS_AT_ONCE]
            decided = self._decide(self._logits(cut(spans[chosen])), prior_corrected)
            for index, label in zip(chosen, decided, strict=True):
                labels[index] = label
        return labels

    def _logits_of_whole(self, audio: Audio, sample_rate: int | None) -> Tensor:
        require(
            not self.form.has_context,
            f"{self.kind} cannot label a segment that is cut from its context. Give the whole "
            "recording and the segment's times to label_intervals.",
        )
        waveform = as_waveform(audio, sample_rate)
        require_length(len(waveform), self.front_end.longest)
        waveform = self.front_end.levelled_segment(waveform)
        return self._logits(self.form.stored(waveform, np.array([[0, len(waveform)]])))

    def _logits(self, stored: Tensor) -> Tensor:
        with evaluating(self), torch.no_grad():
            return self(stored).cpu()

    def _decide(self, logits: Tensor, prior_corrected: bool) -> list[str]:
        scores = logits.numpy() + (self.classes.log_prior if prior_corrected else 0)
        return [self.classes.scored_as[index] for index in scores.argmax(1)]
