"""Fine-tuned weights, from a state dict in a file."""

from collections import Counter
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from phonecnn.corpus.account import some
from phonecnn.errors import UserError, require, require_file

# Only training uses it, and many checkpoints leave it out.
UNUSED = "masked_spec_embed"


def load_weights(network: nn.Module, path: str | Path, prefix: str = "") -> None:
    """Load the tensors whose keys start with `prefix`. Heads that the network lacks are ignored."""
    stored = _read(Path(path))
    prefix = prefix and prefix.removesuffix(".") + "."
    own = {key.removeprefix(prefix): x for key, x in stored.items() if key.startswith(prefix)}
    try:
        missing, unexpected = network.load_state_dict(own, strict=False)
    except RuntimeError as error:
        reason = str(error).splitlines()[1].strip()
        raise UserError(f"{path} does not fit the model: {reason} Check source.") from None
    missing = [key for key in missing if key != UNUSED]
    if missing:
        ends = (
            key.removesuffix(x) for key in stored for x in missing if f".{key}".endswith(f".{x}")
        )
        others = [each for each, _ in Counter(ends).most_common(1) if each != prefix]
        advice = f"Give weights_prefix={others[0] or 'null'}" if others else "Check source."
        raise UserError(
            f"{path} lacks {len(missing)} of the model's tensors, such as "
            f"{some((prefix + key for key in missing), 2)}. It has {some(stored, 2)}. {advice}"
        )
    parts = dict(network.named_children())
    inside = [key for key in unexpected if key.partition(".")[0] in parts]
    require(
        not inside,
        f"{path} has weights inside the model that it has no place for: {some(inside, 3)}. Name "
        "the model that was fine-tuned as source, and merge any adapters into it.",
    )


def read_saved(path: Path) -> object:
    """Give all that a file of weights holds, without running any code."""
    require_file("weights", path)
    try:
        return (
            load_file(path)
            if path.suffix == ".safetensors"
            else torch.load(path, map_location="cpu", weights_only=True)
        )
    except Exception as error:
        raise UserError(
            f"{path} is damaged, or holds more than tensors and plain values "
            f"({type(error).__name__}). Save it with torch.save(model.state_dict(), path)."
        ) from error


def _read(path: Path) -> dict[str, Tensor]:
    stored = read_saved(path)
    for key in ("state_dict", "model_state_dict", "model"):
        if isinstance(stored, dict) and isinstance(stored.get(key), dict):
            stored = stored[key]
    if not isinstance(stored, dict):
        raise UserError(f"{path} holds no state dict. Save model.state_dict().")
    return {str(key): values for key, values in stored.items() if isinstance(values, Tensor)}
