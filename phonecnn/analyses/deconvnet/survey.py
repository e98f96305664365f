"""One pass over the items, which keeps what every analysis of the units needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from phonecnn.analyses.deconvnet.spectrograms import Spectrograms
from phonecnn.encoders.base import Encoder
from phonecnn.errors import require
from phonecnn.layers.layer import Layer
from phonecnn.layers.units import own_positions


@dataclass(frozen=True)
class Tops:
    """A layer's strongest inputs, each (units, k), the strongest first.

    An input's `value` is the unit's largest output over all positions, before any ReLU, and
    `position` says where that is, as an index into the flattened rows and frames.
    """

    value: np.ndarray
    item: np.ndarray
    position: np.ndarray


@dataclass(frozen=True)
class Survey:
    """What a pass keeps. `responses` (sampled items, units) are the largest outputs, after a ReLU.

    `averages` holds the mean input of each of the `classes` that occur, and `intensity` the mean
    of its inputs' maxima.
    """

    tops: dict[str, Tops]
    responses: dict[str, np.ndarray]
    classes: np.ndarray
    averages: Tensor
    intensity: np.ndarray


@torch.no_grad()
def survey(encoder: Encoder, layers: Sequence[Layer], given: Spectrograms, top: int) -> Survey:
    """Run all the items, and keep each convolutional unit's `top` ones."""
    classes, label, counts = np.unique(given.labels, return_inverse=True, return_counts=True)
    responses = {x.name: np.empty((len(given.sampled), x.units), np.float32) for x in layers}
    tops: dict[str, Tops] = {}
    sums, peaks = torch.zeros(()), np.zeros(len(classes))
    for items, inputs, own in given.batches(np.arange(len(label))):
        _, sampled, rows = np.intersect1d(items, given.sampled, return_indices=True)
        for layer, outputs in unit_outputs(encoder, layers, inputs, own):
            found = outputs.max(2)
            value, position = found.values.float().cpu().numpy(), found.indices.cpu().numpy()
            require(np.isfinite(value).all(), f"The outputs of {layer.name} are not finite.")
            chosen = value[sampled]
            responses[layer.name][rows] = chosen.clip(0) if layer.rectified else chosen
            if layer.fields:
                new = Tops(value.T, np.broadcast_to(items, value.T.shape), position.T)
                tops[layer.name] = _strongest(tops.get(layer.name), new, top)
        plain = inputs.cpu().double()
        sums = sums if sums.ndim else plain.new_zeros(len(classes), *plain.shape[1:])
        sums.index_add_(0, torch.from_numpy(label[items]), plain)
        np.add.at(peaks, label[items], plain[:, 0].amax((1, 2)).numpy())
    averages = (sums / torch.from_numpy(counts).view(-1, 1, 1, 1)).to(inputs)
    return Survey(tops, responses, classes, averages, peaks / counts)


def unit_outputs(
    encoder: Encoder, layers: Sequence[Layer], inputs: Tensor, own: Tensor | None
) -> Iterator[tuple[Layer, Tensor]]:
    """Give each layer's (n, units, positions), with -inf at those outside the `own` frames."""
    found = encoder.run(inputs, layers)
    for layer in layers:
        outputs = found[layer.name]
        if own is not None and layer.fields:
            kept = own_positions(own, layer.fields[1], outputs.shape[3])
            outputs = outputs.where(kept[:, None, None], -torch.inf)
        yield layer, outputs.reshape(len(outputs), layer.units, -1)


def unit_range(averages: Tensor) -> Tensor:
    """Scale each average input's spectrogram to 0..1, as Kemper's experiment 2 does."""
    scaled = averages.clone()
    scaled[:, 0] -= scaled[:, 0].amin((1, 2), keepdim=True)
    scaled[:, 0] /= scaled[:, 0].amax((1, 2), keepdim=True).clamp(min=1e-12)
    return scaled


def _strongest(earlier: Tops | None, new: Tops, count: int) -> Tops:
    parts = [vars(each).values() for each in (earlier, new) if each]
    joined = [np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True)]
    order = np.argsort(-joined[0], axis=1, kind="stable")[:, :count]
    return Tops(*(np.take_along_axis(each, order, axis=1) for each in joined))
