"""Where a report's files lie, and whether they may be replaced."""

from pathlib import Path

from phonecnn.errors import UserError
from phonecnn.store.own_files import OwnFiles
from phonecnn.store.run_folder import RunFolder
from phonecnn.store.sweep_folder import SweepRecord

DRAWN = ("report.html", "tables", "figures", "audio")
"""What is made of the sections, on every redraw."""
EXPORTED = ("activations", "dictionaries", "frames", "textgrids")
"""What analyses write beside their sections."""


def require_replaceable(folder: Path, names: tuple[str, ...] = (*DRAWN, *EXPORTED)) -> None:
    """Refuse, before any work is done, a folder whose files under these names were changed."""
    own = OwnFiles(folder)
    own.require_unchanged(own.listed(*names))


def holds_a_run(folder: Path) -> bool:
    """Tell whether this is the folder of one of our runs or sweeps."""
    try:
        if SweepRecord.file(folder).exists():
            SweepRecord.read(folder)
        else:
            RunFolder(folder).read_config()
    except UserError:
        return False
    return True


def holds_users_files(folder: Path) -> bool:
    """Tell whether any file that lies where a report's would is not as we left it."""
    own, places = OwnFiles(folder), [folder / name for name in (*DRAWN, *EXPORTED)]
    paths = [*places, *(path for place in places for path in place.rglob("[!.]*"))]
    return not all(own.is_free(path) for path in paths if path.is_file())
