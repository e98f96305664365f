"""What every analysis is."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from phonecnn.analyses.workplace import Workplace
from phonecnn.report.section import Section
from phonecnn.subject.subject import Subject

Result = TypeVar("Result")
Rows = Sequence[dict[str, Any]]
"""What `observe` gave during training, each with the `epoch` and `step` reached by then."""


class Analysis(Generic[Result]):
    """A question to a `Subject`. A subclass is a frozen dataclass of its options.

    It needs `compute` and `sections`. The runner gives it a seed, eval mode and full precision.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    covers: ClassVar[tuple[str, ...]] = ()
    """The names of analyses whose tables this one writes itself."""
    builds_on: ClassVar[tuple[str, ...]] = ()
    """The names of analyses that run before it if they run at all, and whose results it gets."""
    spans_training: ClassVar[bool] = False
    """Whether it also observes a training's first and last weights, and several checkpoints."""
    is_shown_at_once: ClassVar[bool] = False
    """Whether a job prints its findings and writes a page before it goes on to the others."""

    @property
    def exports_the_corpus(self) -> bool:
        """Whether `export` writes what a shareable report must not have beside it."""
        return False

    def unsupported(self, subject: Subject) -> str | None:
        """Say in one sentence why it makes no sense for this subject, if so."""
        return None

    def check(self, subject: Subject) -> None:
        """Raise a `UserError` if the options do not fit the subject, before any time is spent."""

    def require_room(self, subject: Subject, folder: Path) -> None:
        """Refuse an export that would not fit, before any analysis has taken its time."""

    def compute(self, subject: Subject) -> Result:
        """Give numbers only."""
        raise NotImplementedError

    def compute_in(self, subject: Subject, workplace: Workplace) -> Result:
        """Compute within a job. An analysis that trains logs there, and resumes from there."""
        return self.compute(subject)

    def sections(self, result: Result, history: Rows = ()) -> list[Section]:
        """Give words and pictures only."""
        raise NotImplementedError

    def describe(self, subject: Subject) -> str:
        """Give its sentences for the Methods of a paper. See `report/references.py` for sources."""
        return ""

    def export(self, result: Result, folder: Path) -> None:
        """Write any files that are no part of a report."""

    def observe(self, subject: Subject) -> dict[str, Any]:
        """Give one moment's tensors and plain values for the history: by default its metrics."""
        sections = self.sections(self.compute(subject))
        return {key: float(x) for section in sections for key, x in section.metrics.items()}

    def controls(self, subject: Subject) -> dict[str, Any]:
        """Give what training does not change, and so only the history's first row holds."""
        return {}

    def continues(self, first: dict[str, Any], row: dict[str, Any]) -> bool:
        """Tell whether a row can join a history, which may have come back from a checkpoint."""
        return True

    def curves(self, row: dict[str, Any]) -> dict[str, float]:
        """Give the values of a row that are logged with the training's own."""
        return {key: x for key, x in row.items() if isinstance(x, float) and key != "epoch"}
