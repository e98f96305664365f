"""A quick look at the convolutional features, to be taken again and again during training."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from phonecnn.analyses.deconvnet.projection import crop, project
from phonecnn.analyses.deconvnet.spectrograms import Spectrograms
from phonecnn.analyses.deconvnet.study import selectivity_of
from phonecnn.analyses.deconvnet.survey import survey
from phonecnn.analyses.deconvnet.verdicts import Method
from phonecnn.encoders.base import Encoder
from phonecnn.layers.layer import Layer

FOLLOWED_UNITS = 4


def snapshot(
    encoder: Encoder, layers: Sequence[Layer], given: Spectrograms, method: Method
) -> dict[str, dict[str, Any]]:
    """Give each layer's share of firing units, their median best AUC, and a few projections.

    The `patches` are those of the first units' top inputs, and blank for one that never fires.
    All values are plain or tensors, so that they fit in a checkpoint.
    """
    seen, found = survey(encoder, layers, given, top=1), {}
    for layer in layers:
        assert layer.fields
        tops, units = seen.tops[layer.name], np.arange(min(layer.units, FOLLOWED_UNITS))
        fires = (tops.value[:, 0] > 0) | (not layer.rectified)
        targets = np.stack([units, *np.unravel_index(tops.position[units, 0], layer.shape[1:])], 1)
        maps = project(encoder, layer, given.read(tops.item[units, 0]), targets, method.rule)
        patches = crop(maps[:, 0].cpu().numpy(), layer.fields, targets[:, 1:])
        best = selectivity_of(
            seen.responses[layer.name], given, method, encoder.gpu_or_cpu
        ).best_auc
        found[layer.name] = {
            "firing": float(fires.mean()),
            "auc": float(np.median(best[fires])) if fires.any() else float("nan"),
            "patches": torch.from_numpy(patches * fires[units, None, None]),
        }
    return found
