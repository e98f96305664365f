"""What a model would write from each of its layers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from phonecnn.analyses.base import Analysis, Rows
from phonecnn.analyses.lens.reading import LensErrors, read_layers
from phonecnn.analyses.lens.report import lens_section
from phonecnn.errors import require_count, require_number
from phonecnn.layers.layer import layer_names
from phonecnn.report.estimates import named_layers
from phonecnn.report.section import Section
from phonecnn.subject.subject import Subject


@dataclass(frozen=True)
class Lens(Analysis[LensErrors]):
    """Transcripts from `layers`, on `seconds` of the scored speakers, with some `examples`."""

    name = "lens"
    title = "Lens"

    layers: Sequence[Any] | None = None
    seconds: float = 60
    examples: int = 3

    def __post_init__(self) -> None:
        require_number("analyses.lens.seconds", self.seconds, least=1)
        require_count("analyses.lens.examples", self.examples, least=0)

    def unsupported(self, subject: Subject) -> str | None:
        if isinstance(head := subject.encoder.head, str):
            return head
        if not self._chosen(subject):
            return "None of the layers has the shape of the one that the model's output reads."
        return None

    def compute(self, subject: Subject) -> LensErrors:
        return read_layers(subject.passages(self.seconds), self._chosen(subject), self.examples)

    def describe(self, subject: Subject) -> str:
        return (
            f"The model's own output read {named_layers(self._chosen(subject))} in place of the "
            "last (Langedijk et al. 2024), and the text was compared with the model's final one, "
            f"on about {subject.passages(self.seconds).seconds:.0f} s of speech."
        )

    def sections(self, result: LensErrors, history: Rows = ()) -> list[Section]:
        return [lens_section(result)]

    def _chosen(self, subject: Subject) -> list[str]:
        known = subject.encoder.lens_layers
        if self.layers is None or not known:
            return [name for name in known if name in subject.layers]
        return layer_names(self.layers, known, "analyses.lens.layers")
