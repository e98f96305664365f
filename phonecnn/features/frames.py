"""A recording as single frames, with its mean taken away."""

import numpy as np
import torch
from torch import Tensor

from phonecnn.features.front_end import FrontEnd

_BLOCK = 8192


def centred_frames(front_end: FrontEnd, waveform: np.ndarray, frames: np.ndarray) -> Tensor:
    """Give these frames of a whole recording, (n, rows), minus their own mean."""
    samples = torch.from_numpy(front_end.levelled(waveform))
    windows = samples.unfold(0, front_end.settings.window, front_end.hop)
    blocks = [
        front_end.spectrogram(windows[block].to(front_end.window))[..., 0]
        for block in torch.from_numpy(frames).split(_BLOCK)
    ]
    values = torch.cat(blocks)
    return values - values.mean(dim=0)
