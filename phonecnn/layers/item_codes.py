"""One vector for each item from a layer of a classifier, before and after its ReLU."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn

from phonecnn.layers.capture import evaluating, find_layer
from phonecnn.layers.fields import Field
from phonecnn.layers.taps import Tap, tapping
from phonecnn.layers.timing import Timing
from phonecnn.layers.view import list_layers


def item_codes(
    network: nn.Module,
    input_shape: tuple[int, ...],
    name: str,
    batches: Iterable[Tensor],
    own_frames: Callable[[Tensor], Tensor | None],
) -> tuple[Tensor, Tensor]:
    """Give a layer's pre-activations and outputs, each (items, units). Without a ReLU they agree.

    A block stands for its last layer. A convolutional layer is averaged over time: over all of it,
    or over the positions centred in the frames that `own_frames` marks in the inputs.
    """
    find_layer(network, name)
    layers = list_layers(network, input_shape)
    layer = [each for each in layers if f"{each.name}.".startswith(f"{name}.")][-1]
    taps = {
        "before": Tap(layer.name, Timing(0, 1), before=layer.kind == "relu"),
        "after": Tap(layer.name, Timing(0, 1)),
    }
    parts: dict[str, list[Tensor]] = {key: [] for key in taps}
    for inputs in batches:
        with evaluating(network), tapping(network, taps) as found:
            network(inputs)
        own = own_frames(inputs)
        for key, values in found.items():
            if layer.fields:
                values = values.mean(-1) if own is None else _own_mean(values, own, layer.fields[1])
            parts[key].append(values.flatten(1))
    return torch.cat(parts["before"]), torch.cat(parts["after"])


def own_positions(own: Tensor, field: Field, positions: int) -> Tensor:
    """Mark the positions, (n, positions), centred on the `own` frames, or else the nearest."""
    frames = torch.arange(own.shape[1], device=own.device)
    centres = field.centre(0) + field.stride * torch.arange(positions, device=own.device)
    distance = (centres[:, None] - frames).abs().where(own[:, None], torch.inf).amin(2)
    return distance <= distance.amin(1, keepdim=True).clamp(min=0.5)


def _own_mean(values: Tensor, own: Tensor, field: Field) -> Tensor:
    inside = own_positions(own, field, values.shape[-1]).to(values)
    return torch.einsum("nurf,nf->nur", values, inside / inside.sum(dim=1, keepdim=True))
