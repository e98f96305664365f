"""What every command does: parse its flags, and end with a message instead of a traceback."""

import argparse
import io
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import FrameType

from phonecnn import conf
from phonecnn.errors import UserError

CONF = Path(conf.__file__).parent
STOPPED = 128 + signal.SIGTERM


@dataclass(frozen=True)
class Arguments:
    overrides: list[str]
    multirun: bool = False
    show_config: bool = False
    config_dir: Path | None = None


def command(
    description: str, epilog: Callable[[str], str], run: Callable[[Arguments], None]
) -> None:
    """Parse `sys.argv` and run. `epilog` makes the end of the help from the program's name."""
    name = Path(sys.argv[0]).name
    program = f"python {name}" if name.endswith(".py") else name
    parser = argparse.ArgumentParser(
        prog=program,
        description=description,
        epilog=epilog(program),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("overrides", nargs="*", metavar="option=value", help="Hydra overrides")
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep over a,b,c values")
    parser.add_argument("-c", "--cfg", choices=["job"], help="show the config, and run nothing")
    parser.add_argument("--config-dir", type=Path, help="a folder of your own config groups")
    flags = parser.parse_intermixed_args()
    with ending_cleanly():
        run(Arguments(flags.overrides, flags.multirun, bool(flags.cfg), flags.config_dir))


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
