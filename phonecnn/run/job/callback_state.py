"""What other people's callbacks put in a checkpoint, as values that load without running code."""

from collections import deque
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import numpy as np
import torch

_PLAIN = (type(None), bool, int, float, str, bytes, torch.Tensor, torch.nn.Parameter)


def plain_state(value: Any) -> Any:
    """Give arrays as tensors and paths as text. Raise `TypeError` for what has no plain form."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, np.generic):
        return plain_state(value.item())
    if isinstance(value, np.ndarray):
        return torch.from_numpy(value.copy())
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, Mapping):
        return {plain_state(key): plain_state(each) for key, each in value.items()}
    for kinds, plain in ((tuple, tuple), (set, set), (list | deque, list)):
        if isinstance(value, kinds):
            return plain(map(plain_state, value))
    raise TypeError(f"it holds a {type(value).__name__}")
