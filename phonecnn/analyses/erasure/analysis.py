"""Whether a model uses what its layers hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from phonecnn.analyses.base import Analysis, Rows
from phonecnn.analyses.erasure.effects import Erasure, erase
from phonecnn.analyses.erasure.report.section import erasure_section
from phonecnn.errors import require, require_number
from phonecnn.report.section import Section
from phonecnn.subject.concepts import VOICING_PAIRS, Concept, find_concept
from phonecnn.subject.passages import FIT_SECONDS, SECONDS
from phonecnn.subject.subject import Subject

_USUAL = ("phone", VOICING_PAIRS)


@dataclass(frozen=True)
class ConceptErasure(Analysis[Erasure]):
    """Erases `concepts` at each of `layers` or, with `onward`, at every layer from it on.

    The erasers are fitted to `fit_seconds` of some speakers, and judged on `seconds` of others.
    """

    name = "erasure"
    title = "Erasure"

    concepts: Sequence[Any] | None = None
    layers: Sequence[Any] | None = None
    onward: bool = False
    seconds: float = SECONDS
    fit_seconds: float = FIT_SECONDS

    def __post_init__(self) -> None:
        require(
            self.concepts is None or (isinstance(self.concepts, list | tuple) and self.concepts),
            "analyses.erasure.concepts is a list, as in [phone,f0,[p-b,t-d]].",
        )
        require(isinstance(self.onward, bool), "analyses.erasure.onward is true or false.")
        require_number("analyses.erasure.seconds", self.seconds, least=1)
        require_number("analyses.erasure.fit_seconds", self.fit_seconds, least=1)

    def unsupported(self, subject: Subject) -> str | None:
        return head if isinstance(head := subject.encoder.head, str) else None

    def check(self, subject: Subject) -> None:
        subject.layers_to_edit(self.layers, "analyses.erasure.layers")
        self._concepts(subject)

    def compute(self, subject: Subject) -> Erasure:
        layers = subject.layers_to_edit(self.layers, "analyses.erasure.layers")
        followed = (*subject.layers, *subject.encoder.lens_layers, *layers)
        order = [x for x in subject.encoder.known if x in followed]
        places = {x: order[order.index(x) + 1 :] if self.onward else [] for x in layers}
        scored = subject.passages(self.seconds, subject.judged)
        fitting = subject.passages(self.fit_seconds, ~subject.judged)
        return erase(scored, fitting, self._concepts(subject), places, subject.seed)

    def describe(self, subject: Subject) -> str:
        where = "from a layer onwards" if self.onward else "in one layer at a time"
        return (
            f"Concepts were erased {where} with LEACE (Belrose et al. 2023), fitted on other "
            "speakers than were judged, and the change in the model's own output was compared with "
            "that from erasing shuffled labels."
        )

    def sections(self, result: Erasure, history: Rows = ()) -> list[Section]:
        return [erasure_section(result)]

    def _concepts(self, subject: Subject) -> list[Concept]:
        """A usual concept is left out if the fitting speakers lack it, and any other is refused."""
        fitting = subject.passages(self.fit_seconds, ~subject.judged).chosen
        found: dict[str, Concept] = {}
        for asked in self.concepts or _USUAL:
            concept = find_concept(subject, asked)
            varies = concept.varies(fitting)
            require(
                varies or self.concepts is None,
                f"The concept {concept.name!r} does not vary among the tokens that would fit its "
                "eraser. Raise analyses.erasure.fit_seconds, or leave it out.",
            )
            found |= {concept.name: concept} if varies else {}
        return list(found.values())
