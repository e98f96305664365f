"""The flags and the help that all commands share."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from phonecnn.run.commands.tuning import tune_process
from phonecnn.run.config.arguments import Arguments
from phonecnn.run.exits import ending_cleanly

_INFO = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]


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
    parser.add_argument(
        "-c", "--cfg", choices=["job", "hydra", "all"], help="show the config, and run nothing"
    )
    parser.add_argument("-p", "--package", help="with --cfg, show only this block")
    parser.add_argument(
        "-i", "--info", nargs="?", const="all", choices=_INFO, help="show how Hydra composes it"
    )
    parser.add_argument("-cd", "--config-dir", type=Path, help="a folder of your own configs")
    parser.add_argument("-cn", "--config-name", help="a primary config in that folder")
    flags = parser.parse_intermixed_args()
    if flags.package and not flags.cfg:
        parser.error("--package needs --cfg")
    arguments = Arguments(
        flags.overrides,
        multirun=flags.multirun,
        show_config=flags.cfg,
        config_dir=flags.config_dir,
        config_name=flags.config_name,
        info=flags.info,
        package=flags.package,
    )
    tune_process()
    with ending_cleanly():
        run(arguments)
