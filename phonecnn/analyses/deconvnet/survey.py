"""One pass over the items, which keeps what every analysis of the units needs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from phonecnn.analyses.deconvnet.spectrograms import OwnFrames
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
    """`responses` (sampled items, units) are each unit's largest output, after its ReLU.

    `averages` holds the mean input of each of the `classes` that occur, and `intensity` the mean
    of its inputs' maxima.
    """

    tops: dict[str, Tops]
    responses: dict[str, np.ndarray]
    classes: np.ndarray
    averages: Tensor
    intensity: np.ndarray


def survey(
    encoder: Encoder,
    layers: Sequence[Layer],
    batches: Iterable[Tensor],
    labels: np.ndarray,
    top: int,
    sampled: np.ndarray | None = None,
    own_frames: OwnFrames | None = None,
) -> Survey:
    """Run the batches, which hold the items in order. Only `sampled` (n,) ones keep responses.

    For inputs that hold context, `own_frames` marks (n, frames) those of the item itself. Units
    are then read only there, or a neighbouring phone's response would get the item's label.
    """
    sampled = np.ones(len(labels), dtype=bool) if sampled is None else sampled
    classes, label, counts = np.unique(labels, return_inverse=True, return_counts=True)
    responses = {x.name: np.empty((sampled.sum(), x.units), dtype=np.float32) for x in layers}
    tops: dict[str, Tops] = {}
    sums, peaks, seen, kept = torch.zeros(()), np.zeros(len(classes)), 0, 0
    with torch.no_grad():
        for inputs in batches:
            items = np.arange(seen, seen + len(inputs))
            rows = slice(kept, kept + sampled[items].sum())
            out = encoder.run(inputs, layers)
            own = own_frames(inputs) if own_frames else None
            for layer in layers:
                found = _at_positions(out[layer.name], layer, own).max(2)
                value, position = found.values.float().cpu().numpy(), found.indices.cpu().numpy()
                require(np.isfinite(value).all(), f"The outputs of {layer.name} are not finite.")
                chosen = value[sampled[items]]
                responses[layer.name][rows] = chosen.clip(0) if layer.rectified else chosen
                if layer.fields:
                    new = Tops(value.T, np.broadcast_to(items, value.T.shape), position.T)
                    tops[layer.name] = _strongest(tops.get(layer.name), new, top)
            plain = inputs.cpu().double()
            sums = sums if seen else plain.new_zeros(len(classes), *plain.shape[1:])
            sums.index_add_(0, torch.from_numpy(label[items]), plain)
            np.add.at(peaks, label[items], plain[:, 0].amax((1, 2)).numpy())
            seen, kept = items[-1] + 1, rows.stop
    assert seen == len(labels)
    averages = (sums / torch.from_numpy(counts).view(-1, 1, 1, 1)).to(inputs)
    return Survey(tops, responses, classes, averages, peaks / counts)


@torch.no_grad()
def batch_responses(
    encoder: Encoder, layers: Sequence[Layer], inputs: Tensor, own: Tensor | None
) -> dict[str, np.ndarray]:
    """Give `Survey.responses` for one batch, and compute nothing after the last of `layers`."""
    out, found = encoder.run(inputs, layers), {}
    for layer in layers:
        values = _at_positions(out[layer.name], layer, own).amax(2).float()
        found[layer.name] = (values.relu() if layer.rectified else values).cpu().numpy()
    return found


def unit_range(averages: Tensor) -> Tensor:
    """Scale each average input's spectrogram to 0..1, as Kemper's experiment 2 does."""
    scaled = averages.clone()
    scaled[:, 0] -= scaled[:, 0].amin((1, 2), keepdim=True)
    scaled[:, 0] /= scaled[:, 0].amax((1, 2), keepdim=True).clamp(min=1e-12)
    return scaled


def _at_positions(outputs: Tensor, layer: Layer, own: Tensor | None) -> Tensor:
    """Give (n, units, positions), with -inf at those that do not belong to the `own` frames."""
    if own is None or layer.fields is None:
        return outputs.reshape(len(outputs), layer.units, -1)
    kept = own_positions(own, layer.fields[1], outputs.shape[3])
    return outputs.where(kept[:, None, None], -torch.inf).flatten(2)


def _strongest(earlier: Tops | None, new: Tops, count: int) -> Tops:
    parts = [vars(each).values() for each in (earlier, new) if each]
    joined = [np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True)]
    order = np.argsort(-joined[0], axis=1, kind="stable")[:, :count]
    return Tops(*(np.take_along_axis(each, order, axis=1) for each in joined))
