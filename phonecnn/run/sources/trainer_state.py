"""What the Trainer of transformers writes about its training, beside a checkpoint's weights."""

import json
from pathlib import Path
from typing import Any

from phonecnn.errors import UserError, require

_WEIGHTS = ("model.safetensors", "pytorch_model.bin")


def trainer_state(checkpoint: Path) -> dict[str, Any]:
    """Give the `trainer_state.json` of a checkpoint's folder, or nothing if it has none."""
    folder = checkpoint.parent if checkpoint.name in _WEIGHTS else checkpoint
    file = folder / "trainer_state.json"
    if not file.is_file():
        return {}
    try:
        state = json.loads(file.read_bytes())
    except ValueError:
        raise UserError(f"{file} is damaged. Restore it, or leave out its checkpoint.") from None
    require(isinstance(state, dict), f"{file} is not a Trainer's state. Remove it.")
    return dict(state)


def logged_losses(checkpoint: Path) -> dict[int, str]:
    """Give the training loss at each step that was logged, as text so that NaN equals itself."""
    entries = trainer_state(checkpoint).get("log_history", [])
    return {each["step"]: repr(each["loss"]) for each in entries if {"step", "loss"} <= each.keys()}
