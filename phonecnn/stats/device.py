"""Arrays on their way to the device on which a statistic is computed."""

import numpy as np
import torch
from torch import Tensor

CPU = torch.device("cpu")


def on_device(array: np.ndarray, device: torch.device, dtype: type | None = None) -> Tensor:
    """Give a tensor that may share the array's memory, unless that is read-only."""
    return torch.from_numpy(np.require(array, dtype, ["C", "W"])).to(device)
