"""Squared error and its gradient for batches of tiny networks, without autograd.

These networks do so little arithmetic that autograd's bookkeeping and temporary tensors would
take half of the time.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from phonecnn.models.autoencoders.members import Affine

Penalty = Callable[[Tensor], tuple[Tensor, Tensor]]
# On a CPU, members go in blocks of about this many frames in all. Larger tensors leave the cache,
# and are handed back to the system and fetched again at every step, which doubles the time.
_BLOCK_FRAMES = 1 << 16


def backpropagate(
    layers: Sequence[Affine],
    inputs: Tensor,
    targets: Tensor,
    *,
    logistic: bool = False,
    penalty: Penalty | None = None,
) -> tuple[Tensor, list[Affine]]:
    """Each member's mean squared error, (members,), and its gradient for each layer.

    Every layer but the last is followed by tanh, or by the logistic function. `inputs` and
    `targets` are (members or 1, units, frames). `penalty` takes the mean activations of the last
    hidden layer, (members, units, 1), and gives a term to add to the loss and its derivative.
    """
    members, block = len(layers[0].weight), max(1, _BLOCK_FRAMES // inputs.shape[-1])
    inputs, targets = inputs.expand(members, -1, -1), targets.expand(members, -1, -1)
    if members <= block or inputs.device.type != "cpu":
        return _block(layers, inputs, targets, logistic, penalty)
    losses, gradients = [], []
    for start in range(0, members, block):
        own = slice(start, start + block)
        part = [layer.of(own) for layer in layers]
        loss, gradient = _block(part, inputs[own], targets[own], logistic, penalty)
        losses.append(loss)
        gradients.append(gradient)
    return torch.cat(losses), [Affine.joined(parts) for parts in zip(*gradients, strict=True)]


def _block(
    layers: Sequence[Affine],
    inputs: Tensor,
    targets: Tensor,
    logistic: bool,
    penalty: Penalty | None,
) -> tuple[Tensor, list[Affine]]:
    *hidden, last = layers
    values = [inputs]
    for layer in hidden:
        values.append(layer(values[-1]).sigmoid_() if logistic else _tanh_layer(layer, values[-1]))
    signal = (last.bias - targets).baddbmm_(last.weight, values[-1])
    _, outputs, frames = signal.shape
    loss = torch.linalg.vector_norm(signal.flatten(1), dim=1).square() / (outputs * frames)

    # The signal is carried without this factor, which is cheaper to apply to the weights.
    factor = 2 / (outputs * frames)
    through = torch.ops.aten.sigmoid_backward if logistic else torch.ops.aten.tanh_backward
    gradients = []
    for layer in reversed(layers):
        below = values.pop()
        weight, bias = torch.bmm(signal, below.mT), signal.sum(dim=-1, keepdim=True)
        gradients.append(Affine(weight.mul_(factor), bias.mul_(factor)))
        if values:
            signal = torch.bmm(layer.weight.mT, signal)
            if penalty is not None and layer is last:
                term, slope = penalty(below.mean(dim=-1, keepdim=True))
                loss += term
                signal += slope / (frames * factor)
            through.grad_input(signal, below, grad_input=signal)
    return loss, gradients[::-1]


def _tanh_layer(layer: Affine, values: Tensor) -> Tensor:
    if values.device.type != "cpu":
        return layer(values).tanh_()
    # tanh z = 2 sigmoid(2 z) - 1, which a CPU computes in less than half of the time.
    half = torch.baddbmm(layer.bias, layer.weight, values, beta=2, alpha=2).sigmoid_()
    return torch.add(half.new_full((), -1), half, alpha=2, out=half)
