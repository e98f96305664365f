"""How far apart a layer holds the phones, epoch by epoch."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor

from phonecnn.analyses.kl.pair_accuracy import Labelled
from phonecnn.analyses.kl.phone_kl import PhoneKL
from phonecnn.analyses.kl.report.section import METRICS, KLResults, class_metrics, kl_section
from phonecnn.analyses.kl.separation import FLOORS, Codes, Separation
from phonecnn.encoders.trained import ClassifierEncoder
from phonecnn.errors import require, require_choice, require_count
from phonecnn.layers.item_codes import item_codes
from phonecnn.layers.view import list_layers
from phonecnn.models.autoencoders.base import Autoencoder
from phonecnn.report.section import Section

from .base import Analysis, Subject

_CHUNK = 512


class BottleneckKL(Analysis):
    """Follows `layer`: by default the codes in training, or a classifier's last hidden layer.

    Each phone gives between `min_frames` and `frames` items, the same ones throughout. For the KL
    they are those of the `split` speakers: by default the training speakers for an autoencoder, and
    the test speakers for a classifier, which may have learned the training labels by heart. A
    convolutional layer is averaged over the phone's middle third. See `Separation` and `PhoneKL`.
    """

    name = "kl"
    title = "Separation of phones"

    def __init__(
        self,
        layer: str | None = None,
        split: str | None = None,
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
        if split is not None:
            require_choice("callbacks.kl.split", split, ("train", "val", "test"))
        require_choice("callbacks.kl.covariance", covariance, ("full", "diagonal"))
        require_count("callbacks.kl.components", components)
        require_count("callbacks.kl.max_width", max_width)
        require_count("callbacks.kl.em_steps", em_steps)
        require_count("callbacks.kl.frames", frames, least=2 * components)
        require_count("callbacks.kl.min_frames", min_frames, least=2 * components)
        self.layer, self.split, self.limits = layer, split, (frames, min(min_frames, frames))
        self.measure = PhoneKL(components, covariance == "diagonal", max_width, em_steps)
        self._drawn: tuple[object, Separation] | None = None

    def check(self, subject: Subject) -> None:
        _codes(subject, self._layer(subject.model), subject.split, np.zeros(1, dtype=int))

    def on_train_batch_start(self, trainer: pl.Trainer, pl_module: Any, *_: Any) -> None:
        """Record where each stage starts, since much of its change is over within one epoch."""
        seen = self.history and self.history[-1]["stage"] == getattr(pl_module, "stage", 1)
        if not seen and self.every_n_epochs and trainer.is_global_zero and not self.error:
            with self._guarded(pl_module):
                start = self.observe(self._subject(trainer, pl_module, "train"))
                self.history.append({"epoch": trainer.current_epoch, **start})

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        super().on_train_epoch_end(trainer, pl_module)
        if self.history and self.history[-1]["epoch"] == trainer.current_epoch + 1:
            # The accuracy is the test speakers', and nobody should steer training by it.
            logged = class_metrics(self.history[-1], {key: METRICS[key] for key in FLOORS})
            pl_module.log_dict(logged, rank_zero_only=True)

    def observe(self, subject: Subject) -> dict[str, Any]:
        layer = self._layer(subject.model)
        seen = self._separation(subject).observe(partial(_codes, subject, layer))
        return {"stage": getattr(subject.model, "stage", 1), "layer": layer, **seen.record}

    def analyse(self, subject: Subject) -> list[Section]:
        separation, model = self._separation(subject), subject.model
        layer = self._layer(model)
        numbers = [member.number for member in model.members] if hasattr(model, "members") else [0]
        results = KLResults(
            separation=separation,
            members=numbers,
            layer=layer,
            stage=getattr(model, "stage", 1),
            tested=separation.observe(partial(_codes, subject, layer)),
            of_input=separation.observe(partial(_inputs, subject)),
            history=self.history,
        )
        return [kl_section(results, subject.data.unit)]

    def _subject(self, trainer: Any, model: pl.LightningModule, split: str) -> Subject:
        own = self.split or ("train" if isinstance(model, Autoencoder) else "test")
        subject = replace(super()._subject(trainer, model, split), split=own)
        require(len(subject.items), f"There are no {own} speakers. Set callbacks.kl.split.")
        return subject

    def _layer(self, model: Any) -> str:
        if self.layer or isinstance(model, Autoencoder):
            return self.layer or model.code_layer
        layers = list_layers(model.network, model.input_shape)
        return [layer.name for layer in layers if layer.kind == "relu"][-1]

    def _separation(self, subject: Subject) -> Separation:
        data = subject.data
        if self._drawn is None or self._drawn[0] is not subject.items:
            class_of = _compared(subject)
            phones = list(class_of)
            place = np.array([phones.index(x) if x in phones else -1 for x in data.classes.labels])
            splits = {
                name: Labelled(
                    phone=place[items.label],
                    token=items.utterance * (items.spans.max(initial=0) + 1) + items.spans[:, 0],
                    speaker=items.speaker,
                )
                for name, items in data.items.items()
            }
            made = Separation(splits, subject.split, class_of, self.measure, self.limits, data.seed)
            self._drawn = subject.items, made
        return self._drawn[1]


def _compared(subject: Subject) -> dict[str, str | None]:
    """Give each label's broad class. Silences and closures are not compared."""
    classes = subject.data.classes
    described = {label: classes.phones[label] for label in classes.labels}
    return {
        label: phone.broad_class if phone else None
        for label, phone in described.items()
        if phone is None or phone.kind != "neither"
    }


@torch.no_grad()
def _codes(subject: Subject, layer: str, split: str, chosen: np.ndarray) -> Codes:
    model, items = subject.model, subject.data.items[split]
    if isinstance(model, Autoencoder):
        sums = model.pre_activations(items.read(chosen), layer)
        return Codes(sums, model.network.activate(layer, sums))
    pooled = partial(ClassifierEncoder("", model, "middle_third")._pooled)
    parts = [
        item_codes(model, layer, items.read(chunk), items.spans[chunk], pooled)
        for chunk in np.split(chosen, range(_CHUNK, len(chosen), _CHUNK))
    ]
    return Codes(*(torch.cat(each)[None] for each in zip(*parts, strict=True)))


def _inputs(subject: Subject, split: str, chosen: np.ndarray) -> Codes:
    values: Tensor = subject.model.inputs(subject.data.items[split].read(chosen)).flatten(1)
    return Codes(values[None], values[None])
