"""Which layers and units a model needs."""

from dataclasses import dataclass

from phonecnn.analyses.base import Question
from phonecnn.analyses.causes.ablation import ablate_units
from phonecnn.analyses.causes.removal import removable, remove_layers
from phonecnn.analyses.causes.report.ablation import ablation_section
from phonecnn.analyses.causes.report.removal import removal_section
from phonecnn.errors import require_count, require_number
from phonecnn.report.section import Section
from phonecnn.subject.subject import FEWEST_FITTED, Inquiry


@dataclass(frozen=True)
class Ablation(Question):
    """For classifiers. See `ablate_units`."""

    name = "ablation"
    title = "Unit ablation"

    share: float = 0.1
    draws: int = 19
    tokens_per_class: int = 40

    def __post_init__(self) -> None:
        require_number("analyses.ablation.share", self.share, least=0, below=1)
        require_count("analyses.ablation.draws", self.draws)
        require_count("analyses.ablation.tokens_per_class", self.tokens_per_class)

    def ask(self, inquiry: Inquiry) -> list[Section]:
        if not inquiry.encoder.classifies:
            return []
        found = ablate_units(inquiry, self.share, self.draws, self.tokens_per_class)
        return [ablation_section(found, self.draws)]


@dataclass(frozen=True)
class Removal(Question):
    """See `remove_layers`."""

    name = "removal"
    title = "Layer removal"

    max_tokens: int = 1000
    fit_tokens: int = 1000

    def __post_init__(self) -> None:
        require_count("analyses.removal.max_tokens", self.max_tokens, least=10)
        require_count("analyses.removal.fit_tokens", self.fit_tokens, least=FEWEST_FITTED)

    def ask(self, inquiry: Inquiry) -> list[Section]:
        if not removable(inquiry):
            note = "No layer can be skipped, since none gives an output of the shape of its input."
            return [Section(self.name, self.title, 41, notes=[note])]
        return [removal_section(remove_layers(inquiry, self.max_tokens, self.fit_tokens))]
