"""The version of the format of run folders and checkpoints."""

from pathlib import Path

from phonecnn.errors import require

FORMAT_VERSION = 2


def require_readable(version: object, path: Path) -> None:
    """Refuse a file that another program, or a later phonecnn, wrote."""
    require(version is not None, f"{path} is damaged, or was not written by phonecnn.")
    require(
        version in range(1, FORMAT_VERSION + 1),
        f"{path} has format version {version}, and this phonecnn reads versions up to "
        f"{FORMAT_VERSION}. Upgrade phonecnn.",
    )
