"""How a process ends: with a message and an exit code, instead of a traceback."""

import io
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from phonecnn.errors import UserError

STOPPED = 128 + signal.SIGTERM


@contextmanager
def ending_cleanly() -> Iterator[None]:
    """Exit non-zero, with a message, on a user's mistake, a file error or a signal."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal may lack phonetic symbols.
    before = signal.signal(signal.SIGTERM, _stop)
    try:
        yield
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    finally:
        signal.signal(signal.SIGTERM, before)


def _stop(number: int, frame: FrameType | None) -> None:
    raise SystemExit(STOPPED)
