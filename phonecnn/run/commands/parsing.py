"""The flags and the help that all commands share."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from phonecnn.run.config.arguments import Arguments
from phonecnn.run.exits import ending_cleanly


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
