"""Which layers and units a model needs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from phonecnn.analyses.base import Analysis, Rows
from phonecnn.analyses.causes.ablation import Ablation, ablate_units
from phonecnn.analyses.causes.removal import Removal, remove_layers
from phonecnn.analyses.causes.report.ablation import ablation_section
from phonecnn.analyses.causes.report.removal import removal_section
from phonecnn.errors import UserError, require_count, require_number
from phonecnn.layers.layer import layer_names
from phonecnn.report.section import Section
from phonecnn.subject.shortage import FEWEST_FITTED
from phonecnn.subject.subject import Subject


@dataclass(frozen=True)
class UnitAblation(Analysis[Ablation]):
    """The cost of silencing a class's own units. See `ablate_units`.

    A model without classes takes by default the best of the layers before its last, since each
    layer costs `draws` passes and one for each class.
    """

    name = "ablation"
    title = "Unit ablation"

    share: float = 0.1
    draws: int = 19
    tokens_per_class: int = 40
    layers: Sequence[str] | None = None

    def __post_init__(self) -> None:
        require_number("analyses.ablation.share", self.share, least=0, below=1)
        require_count("analyses.ablation.draws", self.draws)
        require_count("analyses.ablation.tokens_per_class", self.tokens_per_class)

    def unsupported(self, subject: Subject) -> str | None:
        if subject.encoder.ensemble:
            return "An autoencoder's layers cannot be edited."
        if not self._candidates(subject):
            if subject.encoder.output:
                return "The model's output does not depend on the outputs of these layers."
            return "The model gives no classes, and has no later layer whose probe could judge."
        return None

    def compute(self, subject: Subject) -> Ablation:
        layers = self._candidates(subject)
        if self.layers is None and not subject.encoder.output:
            layers = [subject.probes.best_layer(layers)]
        return ablate_units(subject, layers, self.share, self.draws, self.tokens_per_class)

    def describe(self, subject: Subject) -> str:
        return (
            f"The {100 * self.share:g}% of a layer's units, rounded and at least one, that most "
            "preferred a class were set to their means, and the fall in its recall was compared "
            f"with {self.draws} random draws."
        )

    def sections(self, result: Ablation, history: Rows = ()) -> list[Section]:
        return [ablation_section(result, self.draws)]

    def _candidates(self, subject: Subject) -> list[str]:
        known = subject.layers if subject.encoder.output else subject.layers[:-1]
        return _judged(subject, self.layers, known, "analyses.ablation.layers")


@dataclass(frozen=True)
class LayerRemoval(Analysis[Removal]):
    """The cost of skipping each of `layers`, by default all that can be. See `remove_layers`."""

    name = "removal"
    title = "Layer removal"

    max_tokens: int = 1000
    fit_tokens: int = 1000
    layers: Sequence[str] | None = None

    def __post_init__(self) -> None:
        require_count("analyses.removal.max_tokens", self.max_tokens, least=10)
        require_count("analyses.removal.fit_tokens", self.fit_tokens, least=FEWEST_FITTED)

    def unsupported(self, subject: Subject) -> str | None:
        if not subject.encoder.removable:
            return "No layer can be skipped, since none gives an output of the shape of its input."
        if not self._skipped(subject):
            return "The last layer, whose probe judges, depends on none that can be skipped."
        return None

    def compute(self, subject: Subject) -> Removal:
        return remove_layers(subject, self._skipped(subject), self.max_tokens, self.fit_tokens)

    def sections(self, result: Removal, history: Rows = ()) -> list[Section]:
        return [removal_section(result)]

    def _skipped(self, subject: Subject) -> list[str]:
        return _judged(subject, self.layers, subject.encoder.removable, "analyses.removal.layers")


def _judged(subject: Subject, named: Any, known: Collection[str], option: str) -> list[str]:
    """Give the named layers, or else all that the judge depends on. Others could cost nothing."""
    encoder, found = subject.encoder, []
    judge = encoder.output or encoder.layer(subject.layers[-1])
    for name in layer_names(named, known, option):
        if encoder.feeds(encoder.removable.get(name) or encoder.layer(name), judge):
            found.append(name)
        elif named:
            raise UserError(f"{judge.name} does not depend on {name}. Take it out of {option}.")
    return found
