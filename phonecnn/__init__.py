"""Find out what a speech network has learned, and whether to trust the answer."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# In a checkout, conf/ and callbacks/ stand beside this package. In a wheel they are inside it.
if not (Path(__file__).parent / "callbacks").is_dir():
    __path__.append(str(Path(__file__).parent.parent))

_HOMES = {
    "analyses.base": ["Analysis"],
    "analyses.dictionary.fitted": ["Dictionary"],
    "corpus.reading": ["read_corpus"],
    "errors": ["UserError"],
    "models.classifier": ["Classifier"],
    "models.loading": ["load"],
    "report.section": ["Figure", "Section", "Table"],
    "run.api": ["analyze", "open", "train"],
    "run.results": ["Results"],
    "subject.editing": ["direction", "eraser", "transcribe"],
    "subject.subject": ["Subject"],
}

if TYPE_CHECKING:
    from phonecnn.analyses.base import Analysis as Analysis
    from phonecnn.analyses.dictionary.fitted import Dictionary as Dictionary
    from phonecnn.corpus.reading import read_corpus as read_corpus
    from phonecnn.errors import UserError as UserError
    from phonecnn.models.classifier import Classifier as Classifier
    from phonecnn.models.loading import load as load
    from phonecnn.report.section import Figure as Figure
    from phonecnn.report.section import Section as Section
    from phonecnn.report.section import Table as Table
    from phonecnn.run.api import analyze as analyze
    from phonecnn.run.api import open as open
    from phonecnn.run.api import train as train
    from phonecnn.run.results import Results as Results
    from phonecnn.subject.editing import direction as direction
    from phonecnn.subject.editing import eraser as eraser
    from phonecnn.subject.editing import transcribe as transcribe
    from phonecnn.subject.subject import Subject as Subject
else:
    # Without `open`, which a star import would put in the place of Python's.
    __all__ = [name for names in _HOMES.values() for name in names if name != "open"]

    def __getattr__(name: str) -> Any:
        """Import a public name on first use, so that importing the package needs no torch."""
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"phonecnn.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*globals(), *__all__, "open"]
