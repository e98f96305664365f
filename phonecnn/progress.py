"""The console, and progress bars for long work."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

T = TypeVar("T")

# Labels and paths are users' text, so nothing in them is markup, and no line is broken.
console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def progress_bar() -> Progress:
    """Make a bar that a terminal shows while it runs, and a log file shows once it has ended."""
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=console,
        refresh_per_second=4,
    )


def track(work: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Iterate over `work` with a progress bar."""
    with progress_bar() as bar:
        yield from bar.track(work, total=total, description=description)
