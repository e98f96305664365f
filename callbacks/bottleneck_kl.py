"""How far apart a layer holds the phones, epoch by epoch."""

from dataclasses import replace
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor

from phonecnn.analysis.phone_kl import PhoneKL, PhoneSample, class_means, class_pairs, draw_sample
from phonecnn.errors import require, require_choice, require_count
from phonecnn.layers.capture import capturing, evaluating
from phonecnn.layers.view import list_layers
from phonecnn.models.autoencoder import Autoencoder
from phonecnn.report.section import Section
from phonecnn.report.sections.kl import KLResults, kl_section, too_few_frames_section

from .base import Analysis, Subject


class BottleneckKL(Analysis):
    """Follows `layer`: by default the codes in training, or a classifier's last hidden layer.

    Each phone gives between `min_frames` and `frames` items of the `split` speakers, the same ones
    throughout. A convolutional layer is averaged over time. See `PhoneKL` for the other settings.
    """

    name = "kl"
    title = "Separation of phones"

    def __init__(
        self,
        layer: str | None = None,
        split: str = "train",
        frames: int = 500,
        min_frames: int = 100,
        components: int = 3,
        covariance: str = "full",
        max_width: int = 16,
        em_steps: int = 30,
        every_n_epochs: int | None = 1,
        after_fit: bool = True,
    ) -> None:
        super().__init__(every_n_epochs, after_fit)
        require_choice("callbacks.kl.split", split, ("train", "val", "test"))
        require_choice("callbacks.kl.covariance", covariance, ("full", "diagonal"))
        require_count("callbacks.kl.components", components)
        require_count("callbacks.kl.max_width", max_width)
        require_count("callbacks.kl.em_steps", em_steps)
        require_count("callbacks.kl.frames", frames, least=2 * components)
        require_count("callbacks.kl.min_frames", min_frames, least=2 * components)
        self.layer, self.split, self.limits = layer, split, (frames, min(min_frames, frames))
        self.measure = PhoneKL(components, covariance == "diagonal", max_width, em_steps)
        self._drawn: tuple[object, PhoneSample] | None = None

    def check(self, subject: Subject) -> None:
        self._codes(subject, self._layer(subject.model), torch.zeros(1, dtype=torch.long))

    def on_train_batch_start(self, trainer: pl.Trainer, pl_module: Any, *_: Any) -> None:
        """Record where each stage starts, since much of its change is over within one epoch."""
        seen = self.history and self.history[-1]["stage"] == getattr(pl_module, "stage", 1)
        if not seen and self.every_n_epochs and trainer.is_global_zero and not self.error:
            with self._guarded(pl_module):
                start = self.observe(self._subject(trainer, pl_module, self.split))
                self.history.append({"epoch": trainer.current_epoch, **start})

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        super().on_train_epoch_end(trainer, pl_module)
        if self.history and self.history[-1]["epoch"] == trainer.current_epoch + 1:
            for name, values in self.history[-1]["kl"].items():
                pl_module.log(f"kl/{name}", float(np.mean(values)), rank_zero_only=True)

    def observe(self, subject: Subject) -> dict[str, Any]:
        sample, layer = self._sample(subject), self._layer(subject.model)
        kl = {}
        if len(sample.phones) > 1:
            pairs = class_pairs(sample.phones, _classes(subject))
            matrix = self.measure.between(self._codes(subject, layer, sample.frames)).cpu()
            kl = dict(zip(pairs, class_means(matrix, pairs).T.tolist(), strict=True))
        return {"stage": getattr(subject.model, "stage", 1), "layer": layer, "kl": kl}

    def analyse(self, subject: Subject) -> list[Section]:
        sample, model = self._sample(subject), subject.model
        if len(sample.phones) < 2:
            return [too_few_frames_section(sample, subject.data.unit)]
        layer = self._layer(model)
        floors = {
            name: self.measure.floor(self._codes(subject, name, sample.halves), sample.halves_used)
            for name in {layer, *(row["layer"] for row in self.history)}
        }
        inputs = model.inputs(subject.items.read(sample.frames.flatten().numpy()))
        numbers = [member.number for member in model.members] if hasattr(model, "members") else [0]
        results = KLResults(
            sample=sample,
            class_of=_classes(subject),
            members=numbers,
            layer=layer,
            stage=getattr(model, "stage", 1),
            matrix=self.measure.between(self._codes(subject, layer, sample.frames)).cpu(),
            floors={name: floor.cpu() for name, floor in floors.items()},
            input_matrix=self.measure.between(inputs.reshape(1, *sample.frames.shape, -1))[0].cpu(),
            input_width=inputs[0].numel(),
            history=self.history,
        )
        return [kl_section(results, self.measure, self.split, subject.data.unit)]

    def _subject(self, trainer: Any, model: pl.LightningModule, split: str) -> Subject:
        subject = replace(super()._subject(trainer, model, split), split=self.split)
        require(len(subject.items), f"There are no {self.split} speakers. Set callbacks.kl.split.")
        return subject

    def _layer(self, model: Any) -> str:
        if self.layer or isinstance(model, Autoencoder):
            return self.layer or model.code_layer
        layers = list_layers(model.network, model.input_shape)
        return [layer.name for layer in layers if layer.kind == "relu"][-1]

    def _sample(self, subject: Subject) -> PhoneSample:
        items, data = subject.items, subject.data
        if self._drawn is None or self._drawn[0] is not items:
            phones = [label for label in data.classes.labels if _is_phone(label, subject)]
            place = np.array([phones.index(x) if x in phones else -1 for x in data.classes.labels])
            tokens = items.utterance * (items.spans.max() + 1) + items.spans[:, 0]
            sample = draw_sample(place[items.label], tokens, phones, data.seed, *self.limits)
            self._drawn = items, sample
        return self._drawn[1]

    @torch.no_grad()
    def _codes(self, subject: Subject, layer: str, chosen: Tensor) -> Tensor:
        """Give (members, *chosen.shape, units)."""
        model, (unique, back) = subject.model, chosen.unique(return_inverse=True)
        if isinstance(model, Autoencoder):
            return model.codes(subject.items.read(unique.numpy()), layer)[:, back]
        parts = []
        with evaluating(model), capturing(model.network, [layer]) as outputs:
            for chunk in unique.split(512):
                model(subject.items.read(chunk.numpy()))
                values = outputs[layer]
                parts.append((values.mean(dim=-1) if values.ndim == 4 else values).flatten(1))
        return torch.cat(parts)[None, back]


def _is_phone(label: str, subject: Subject) -> bool:
    """Silences and closures are not compared."""
    phone = subject.data.classes.phones[label]
    return phone is None or phone.kind != "neither"


def _classes(subject: Subject) -> dict[str, str | None]:
    described = subject.data.classes.phones
    return {label: phone.broad_class if phone else None for label, phone in described.items()}
