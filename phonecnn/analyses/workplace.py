"""What a job lends to an analysis."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Workplace:
    """A job's `folder`, what sends values at a step to its loggers, and `earlier` results.

    Those are by name, and only of the analyses that another `builds_on`.
    """

    folder: Path | None = None
    log: Callable[[dict[str, float], int], None] = lambda values, step: None
    earlier: Mapping[str, Any] = field(default_factory=dict)
