"""Find out what a speech network has learned, and whether to trust the answer."""

from importlib import import_module
from pathlib import Path
from typing import Any

__version__ = "0.1.0"

# In a checkout, conf/ and callbacks/ stand beside this package. In a wheel they are inside it.
if not (Path(__file__).parent / "callbacks").is_dir():
    __path__.append(str(Path(__file__).parent.parent))

_PUBLIC = {
    "UserError": "phonecnn.errors",
    "analyze": "phonecnn.run.api",
    "load": "phonecnn.models.loading",
    "read_corpus": "phonecnn.corpus.reading",
}
__all__ = ["UserError", "analyze", "load", "read_corpus"]


def __getattr__(name: str) -> Any:
    """Import a public name on first use, so that importing the package does not import torch."""
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name]), name)
