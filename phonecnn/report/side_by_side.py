"""Drawing on several cores, since Matplotlib is pure Python and holds one."""

import gc
import multiprocessing
import os
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

_MOST_PROCESSES = 8
_PATIENCE = 10.0
Task = Callable[[], None]


@contextmanager
def side_by_side(tasks: Sequence[Task]) -> Iterator[None]:
    """Run the tasks, which only write files, in forked processes while the block runs.

    This process then takes up those that are left, and repeats any that failed or stalled, so that
    it raises their errors. A task must not use torch, whose threads do not survive a fork.
    """
    with TemporaryDirectory() as name:
        marks, helpers = Path(name), []
        try:
            # Python warns of any fork beside threads. One that fails leaves more for the others.
            with (
                warnings.catch_warnings(action="ignore", category=DeprecationWarning),
                suppress(OSError),
            ):
                for _ in range(min(_spare_cores(), len(tasks) - 1)):
                    helper = multiprocessing.get_context("fork").Process(
                        target=_help, args=(tasks, marks)
                    )
                    helper.start()
                    helpers.append(helper)
            yield
            _take_up(tasks, marks)
            # A helper waits for ever on a lock that another thread held at the fork.
            deadline = time.monotonic() + _PATIENCE
            for helper in helpers:
                helper.join(max(deadline - time.monotonic(), 0))
        finally:
            for helper in helpers:
                helper.kill()
                helper.join()
        for number, task in enumerate(tasks):
            if not (marks / str(number) / "done").exists():
                task()


def _spare_cores() -> int:
    """Heed `OMP_NUM_THREADS`, which jobs that share a machine are given."""
    if sys.platform != "linux" or multiprocessing.current_process().daemon:
        return 0
    threads = os.environ.get("OMP_NUM_THREADS", "")
    limit = int(threads) if threads.isdecimal() else _MOST_PROCESSES
    return min(len(os.sched_getaffinity(0)), limit, _MOST_PROCESSES) - 1


def _help(tasks: Sequence[Task], marks: Path) -> None:
    gc.disable()  # It would finalise objects of the parent, such as its locks.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    with suppress(Exception):
        _take_up(tasks, marks)


def _take_up(tasks: Sequence[Task], marks: Path) -> None:
    for number, task in enumerate(tasks):
        try:
            (marks / str(number)).mkdir()
        except FileExistsError:
            continue
        task()
        (marks / str(number) / "done").touch()
