"""Whether a model follows when one phone is pushed towards another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from phonecnn.analyses.base import Analysis, Rows
from phonecnn.analyses.steering.examples import SteeringResult, with_examples
from phonecnn.analyses.steering.pushing import steer
from phonecnn.analyses.steering.report import steering_section
from phonecnn.errors import require, require_count, require_number
from phonecnn.report.estimates import listed
from phonecnn.report.section import Section
from phonecnn.subject.pairs import Pair, named_pairs, voicing_pairs
from phonecnn.subject.passages import FIT_SECONDS, SECONDS
from phonecnn.subject.subject import Subject


@dataclass(frozen=True)
class Steering(Analysis[SteeringResult]):
    """Pushes the first phone of each of `pairs` towards the second, at `layers` and `strengths`.

    Directions come from `fit_seconds` of some speakers, and tokens from `seconds` of others.
    """

    name = "steering"
    title = "Steering"

    pairs: Sequence[str] | None = None
    layers: Sequence[Any] | None = None
    strengths: Sequence[float] = (1, 2, 4)
    examples: int = 3
    seconds: float = SECONDS
    fit_seconds: float = FIT_SECONDS

    def __post_init__(self) -> None:
        require(
            isinstance(self.strengths, list | tuple) and self.strengths,
            "analyses.steering.strengths is a list, as in [1,2,4].",
        )
        for strength in self.strengths:
            require_number("An entry of analyses.steering.strengths", strength, least=0, below=1000)
        require_count("analyses.steering.examples", self.examples, least=0)
        require_number("analyses.steering.seconds", self.seconds, least=1)
        require_number("analyses.steering.fit_seconds", self.fit_seconds, least=1)

    def unsupported(self, subject: Subject) -> str | None:
        if isinstance(head := subject.encoder.head, str):
            return head
        if not self._pairs(subject):
            return "The classes hold no voicing pairs. Name others in analyses.steering.pairs."
        return None

    def check(self, subject: Subject) -> None:
        subject.layers_to_edit(self.layers, "analyses.steering.layers")

    def compute(self, subject: Subject) -> SteeringResult:
        found = steer(
            scored=subject.passages(self.seconds, subject.judged),
            fitting=subject.passages(self.fit_seconds, ~subject.judged),
            pairs=self._pairs(subject),
            layers=subject.layers_to_edit(self.layers, "analyses.steering.layers"),
            strengths=sorted(set(self.strengths)),
            seed=subject.seed,
        )
        return with_examples(found, subject.token_arrays, self.examples)

    def sections(self, result: SteeringResult, history: Rows = ()) -> list[Section]:
        section = steering_section(result)
        strengths = listed([f"{each:g}" for each in self.strengths], "or")
        method = (
            f"Tokens were steered by adding {strengths} times the difference between two phones' "
            "mean frames, taken from other speakers, and the control added an unrelated difference "
            "of the same length."
        )
        return [replace(section, method=method) if section.findings else section]

    def _pairs(self, subject: Subject) -> list[Pair]:
        if self.pairs is None:
            return voicing_pairs(subject.token_arrays)
        return named_pairs(self.pairs, subject.token_arrays, "analyses.steering.pairs")
