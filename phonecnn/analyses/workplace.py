"""What a job lends to an analysis that trains."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Workplace:
    """A job's `folder`, and what sends values at a step to its loggers."""

    folder: Path | None = None
    log: Callable[[dict[str, float], int], None] = lambda values, step: None
