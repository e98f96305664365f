"""Checkpoint files: written whole or not at all, and read without running any code."""

import io
import zipfile
from pathlib import Path
from typing import Any

import torch

from phonecnn.errors import UserError, require
from phonecnn.store.atomic import write_bytes
from phonecnn.store.migration import migrate_checkpoint
from phonecnn.store.version import require_readable


def write_checkpoint(checkpoint: dict[str, Any], path: Path) -> None:
    # Through memory, because torch reports a full disk as an error in its zip writer.
    buffer = io.BytesIO()
    torch.save(checkpoint, buffer)
    write_bytes(path, buffer.getvalue())


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Read one of our checkpoints onto the CPU."""
    require(path.is_file(), f"{path} does not exist. Has the run finished an epoch?")
    try:
        # torch stores checksums but does not compare them, so altered weights would load.
        with zipfile.ZipFile(path) as archive:
            if part := archive.testzip():
                raise zipfile.BadZipFile(part)
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:
        raise UserError(
            f"{path} is damaged, or holds more than tensors and plain values "
            f"({type(error).__name__}). Restore it from a copy, or train again in a new output_dir."
        ) from error
    ours = checkpoint.get("phonecnn", {}) if isinstance(checkpoint, dict) else {}
    require_readable(ours.get("format_version"), path)
    return migrate_checkpoint(checkpoint)


def restore_callbacks(callbacks: list[Any], checkpoint: dict[str, Any]) -> None:
    for callback in callbacks:
        if state := checkpoint["callbacks"].get(callback.state_key):
            callback.load_state_dict(state)
