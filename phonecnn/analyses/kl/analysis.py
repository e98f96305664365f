"""How far apart one layer holds the phones, at the end or epoch by epoch."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch

from phonecnn.analyses.base import Analysis, Rows
from phonecnn.analyses.kl.pair_accuracy import Labelled
from phonecnn.analyses.kl.phone_kl import PhoneKL
from phonecnn.analyses.kl.report.section import METRICS, class_metrics, kl_section
from phonecnn.analyses.kl.results import KLResults, weigh_evidence
from phonecnn.analyses.kl.separation import FLOORS, Codes, Separation, screened
from phonecnn.counts import counted
from phonecnn.errors import require, require_choice, require_count
from phonecnn.report.section import Section
from phonecnn.subject.subject import Subject


@dataclass(frozen=True)
class PhoneSeparation(Analysis[KLResults]):
    """The KL and held-out accuracy of `layer`: by default the model's codes, or its last layer.

    Each phone gives between `min_frames` and `frames` items, the same ones throughout. For the KL
    they are those of the `split` speakers: by default the training speakers, but the test speakers
    for a classifier, which may know the training labels by heart. An item is a token, or an
    autoencoder's frame. See `Separation` and `PhoneKL`.
    """

    name = "kl"
    title = "Separation of phones"

    layer: str | None = None
    split: str | None = None
    frames: int = 500
    min_frames: int = 100
    components: int = 3
    covariance: str = "full"
    max_width: int = 16
    em_steps: int = 30

    def __post_init__(self) -> None:
        if self.split is not None:
            require_choice("callbacks.kl.split", self.split, ("train", "val", "test"))
        require_choice("callbacks.kl.covariance", self.covariance, ("full", "diagonal"))
        for option in ("components", "max_width", "em_steps"):
            require_count(f"callbacks.kl.{option}", getattr(self, option))
        for option in ("frames", "min_frames"):
            require_count(f"callbacks.kl.{option}", getattr(self, option), 2 * self.components)

    def unsupported(self, subject: Subject) -> str | None:
        layer = subject.encoder.layer(self._layer(subject))
        if layer.kind == "relu" and any(x.module == layer.module for x, _ in subject.encoder.edits):
            return f"The KL reads {layer.name} before its ReLU. Edit an earlier layer instead."
        return None

    def check(self, subject: Subject) -> None:
        split = self._split(subject)
        require(
            subject.data.items[split], f"There are no {split} speakers. Set callbacks.kl.split."
        )

    def observe(self, subject: Subject) -> dict[str, Any]:
        layer = self._layer(subject)
        seen = self._separation(subject).observe(partial(_codes, _whole(subject), layer))
        return {"stage": subject.encoder.stage, "layer": layer, **seen.record}

    def curves(self, row: dict[str, Any]) -> dict[str, float]:
        """The accuracy is the test speakers', and nobody should steer training by it."""
        return class_metrics(screened(row), {key: METRICS[key] for key in FLOORS})

    def compute(self, subject: Subject) -> KLResults:
        separation, layer = self._separation(subject), self._layer(subject)
        ensemble, whole = subject.encoder.ensemble, _whole(subject)
        return KLResults(
            separation=separation,
            members=[member.number for member in ensemble.members] if ensemble else [0],
            layer=layer,
            stage=subject.encoder.stage,
            tested=separation.observe(partial(_codes, whole, layer)),
            of_input=separation.observe(partial(_inputs, whole)),
            unit=subject.data.unit,
        )

    def describe(self, subject: Subject) -> str:
        return (
            "The separation of phones (after ten Bosch & Boves 2018) was the variational KL "
            "(Hershey & Olsen 2007) between mixtures of up to "
            f"{counted(self.components, 'Gaussian')} with {self.covariance} covariances, and the "
            "held-out accuracy of one Gaussian per phone."
        )

    def sections(self, result: KLResults, history: Rows = ()) -> list[Section]:
        return [kl_section(result, weigh_evidence(result, history))]

    def _layer(self, subject: Subject) -> str:
        return subject.encoder.code_layer if self.layer is None else str(self.layer)

    def _split(self, subject: Subject) -> str:
        return self.split or ("test" if subject.encoder.output else "train")

    def _separation(self, subject: Subject) -> Separation:
        """Silences and closures are not compared."""
        data, labels = subject.data, subject.data.classes.labels
        class_of = {
            label: phone.broad_class if phone else None
            for label, phone in data.classes.phones.items()
            if label in labels and (phone is None or phone.kind != "neither")
        }
        place = np.array([list(class_of).index(x) if x in class_of else -1 for x in labels])
        splits = {
            name: Labelled(
                phone=place[items.label],
                token=items.utterance * (items.spans.max(initial=0) + 1) + items.spans[:, 0],
                speaker=items.speaker,
            )
            for name, items in data.items.items()
        }
        diagonal = self.covariance == "diagonal"
        limits = self.frames, min(self.min_frames, self.frames)
        measure = PhoneKL(self.components, diagonal, self.max_width, self.em_steps)
        return Separation(splits, self._split(subject), class_of, measure, limits, data.seed)


def _whole(subject: Subject) -> Subject:
    """The held-out accuracy is always that of the test speakers."""
    return replace(subject, split="test")


@torch.no_grad()
def _codes(subject: Subject, name: str, split: str, chosen: np.ndarray) -> Codes:
    if ensemble := subject.encoder.ensemble:
        sums = ensemble.pre_activations(subject.data.items[split].read(chosen), name)
        return Codes(sums, ensemble.network.activate(name, sums))
    layers = [subject.encoder.layer(name)]
    if layers[0].kind == "relu":
        layers.insert(0, replace(layers[0], name=f"before {name}", before=True))
    found = subject.vectors(np.flatnonzero(subject.token_arrays.split == split)[chosen], layers)
    return Codes(torch.from_numpy(found[0])[None], torch.from_numpy(found[-1])[None])


def _inputs(subject: Subject, split: str, chosen: np.ndarray) -> Codes:
    """Give what our own model takes, and for any other the log-mel control."""
    if model := subject.encoder.model:
        values = model.inputs(subject.data.items[split].read(chosen)).flatten(1)
    else:
        values = torch.from_numpy(subject.log_mel[subject.token_arrays.split == split][chosen])
    return Codes(values[None], values[None])
