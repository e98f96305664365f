"""One vector for each item from a layer of a classifier, before and after its ReLU."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from phonecnn.layers.capture import evaluating, find_layer
from phonecnn.layers.fields import Field
from phonecnn.layers.taps import Tap, tapping
from phonecnn.layers.timing import Timing
from phonecnn.layers.view import list_layers


def item_codes(
    model: Any, name: str, stored: Tensor, spans: Any, pooled: Callable[..., Tensor]
) -> list[Tensor]:
    """Give a layer's pre-activations and outputs, each (items, units)."""
    network = model.network
    find_layer(network, name)
    layers = list_layers(network, model.input_shape)
    layer = [each for each in layers if f"{each.name}.".startswith(f"{name}.")][-1]
    taps = {
        "before": Tap(layer.name, Timing(0, 1), before=layer.kind == "relu"),
        "after": Tap(layer.name, Timing(0, 1)),
    }
    with evaluating(network), tapping(network, taps) as found:
        network(model.inputs(stored))
    return [(pooled(layer.name, x, spans) if x.ndim == 4 else x).flatten(1) for x in found.values()]


def own_positions(own: Tensor, field: Field, positions: int) -> Tensor:
    """Mark the positions, (n, positions), centred on the `own` frames, or else the nearest."""
    frames = torch.arange(own.shape[1], device=own.device)
    centres = field.centre(0) + field.stride * torch.arange(positions, device=own.device)
    distance = (centres[:, None] - frames).abs().where(own[:, None], torch.inf).amin(2)
    return distance <= distance.amin(1, keepdim=True).clamp(min=0.5)
