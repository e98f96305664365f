"""A dictionary's activations on many frames, as a sparse matrix."""

from dataclasses import replace

import numpy as np
import torch
from scipy import sparse

from phonecnn.analyses.dictionary.fitted import Dictionary
from phonecnn.subject.stored_frames import StoredFrames


def sparse_codes(
    dictionary: Dictionary, frames: StoredFrames, chosen: np.ndarray, device: torch.device
) -> sparse.csr_array:
    """Give (chosen frames, features)."""
    near = replace(dictionary, encoder=dictionary.encoder.to(device))
    parts = [sparse.csr_array((0, len(dictionary)), dtype=np.float32)]
    for _, block in frames.blocks(chosen, len(dictionary)):
        values = near.encode(block.to(device))
        frame, feature = values.nonzero().T
        value, frame, feature = (x.cpu().numpy() for x in (values[frame, feature], frame, feature))
        places = frame.astype(np.int32), feature.astype(np.int32)
        parts.append(sparse.csr_array((value, places), shape=tuple(values.shape)))
    return sparse.vstack(parts, format="csr")
