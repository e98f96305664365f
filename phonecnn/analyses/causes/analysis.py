"""Which layers and units a model needs."""

from collections.abc import Sequence
from dataclasses import dataclass

from phonecnn.analyses.base import Analysis, Rows
from phonecnn.analyses.causes.ablation import Ablation, ablate_units
from phonecnn.analyses.causes.removal import Removal, remove_layers
from phonecnn.analyses.causes.report.ablation import ablation_section
from phonecnn.analyses.causes.report.removal import removal_section
from phonecnn.errors import require_count, require_number
from phonecnn.layers.layer import layer_names
from phonecnn.report.section import Section
from phonecnn.subject.probing import FEWEST_FITTED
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
        if not (subject.encoder.output or len(subject.layers) > 1):
            return "The model gives no classes, and has no later layer whose probe could judge."
        return None

    def check(self, subject: Subject) -> None:
        self._candidates(subject)

    def compute(self, subject: Subject) -> Ablation:
        layers = self._candidates(subject)
        if self.layers is None and not subject.encoder.output:
            layers = [subject.best_layer(layers)]
        return ablate_units(subject, layers, self.share, self.draws, self.tokens_per_class)

    def sections(self, result: Ablation, history: Rows = ()) -> list[Section]:
        return [ablation_section(result, self.draws)]

    def _candidates(self, subject: Subject) -> list[str]:
        known = subject.layers if subject.encoder.output else subject.layers[:-1]
        return layer_names(self.layers, known, "analyses.ablation.layers")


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
        if subject.encoder.removable:
            return None
        return "No layer can be skipped, since none gives an output of the shape of its input."

    def check(self, subject: Subject) -> None:
        self._skipped(subject)

    def compute(self, subject: Subject) -> Removal:
        return remove_layers(subject, self._skipped(subject), self.max_tokens, self.fit_tokens)

    def sections(self, result: Removal, history: Rows = ()) -> list[Section]:
        return [removal_section(result)]

    def _skipped(self, subject: Subject) -> list[str]:
        return layer_names(self.layers, subject.encoder.removable, "analyses.removal.layers")
