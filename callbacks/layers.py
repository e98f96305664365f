"""The layer profile, as a callback that follows every epoch."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, fields, replace
from typing import Any

from phonecnn.analyses.profile.analysis import LayerProfile
from phonecnn.analyses.profile.probing import Profile
from phonecnn.subject.options import ProbeSettings
from phonecnn.subject.subject import Subject

from .analyze import Named


@dataclass(frozen=True)
class ChosenProfile(LayerProfile):
    """The profile with its own `layers`, `targets` and `method`, which train.yaml lacks.

    Each that is None stays as the subject has it.
    """

    layers: Sequence[str] | None = None
    targets: Sequence[str] | None = None
    method: str | None = None

    def __post_init__(self) -> None:
        LayerProfile(**{each.name: getattr(self, each.name) for each in fields(LayerProfile)})
        self._probing(ProbeSettings())

    def check(self, subject: Subject) -> None:
        super().check(self._chosen(subject))

    def compute(self, subject: Subject) -> Profile:
        return super().compute(self._chosen(subject))

    def describe(self, subject: Subject) -> str:
        return super().describe(self._chosen(subject))

    def observe(self, subject: Subject) -> dict[str, Any]:
        return super().observe(self._chosen(subject))

    def controls(self, subject: Subject) -> dict[str, Any]:
        return super().controls(self._chosen(subject))

    def _probing(self, usual: ProbeSettings) -> ProbeSettings:
        targets = usual.targets if self.targets is None else self.targets
        return replace(usual, targets=targets, method=self.method or usual.method)

    def _chosen(self, subject: Subject) -> Subject:
        encoder = copy(subject.encoder)
        encoder.choose_layers(self.layers)
        return replace(subject, encoder=encoder, probing=self._probing(subject.probing))


class Layers(Named):
    kind = ChosenProfile

    def __init__(self, *, every_n_epochs: int | None = 1, **options: Any) -> None:
        super().__init__(every_n_epochs=every_n_epochs, **options)
