"""The keyword network's arithmetic in the form that a CPU computes fastest.

Values are laid out as (frames, rows, units, n). With the batch last, every step is a matrix
product or runs along contiguous memory, however few filters there are.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import max_pool2d, pad

from phonecnn.models.keyword_cnn.spectral_convolution import spectral_convolution

_ROWS_OF_A_PRODUCT = 32


def fast_logits(network: Any, inputs: Tensor) -> Tensor:
    """Give what a `keyword_network` gives for inputs (n, 1, rows, frames), with its gradients."""
    first, second, output = network.conv1, network.conv2, network.output
    dropout = network.dropout1.p if network.training else 0
    # Dropout's gain commutes with ReLU and pooling, so the next layer's weights can carry it.
    gain = 1 / (1 - dropout)
    pooled = _FirstBlock.apply(inputs[:, 0].permute(2, 1, 0), first.weight, first.bias, dropout)
    hidden = spectral_convolution(pooled, second.weight * gain, second.bias)
    # Autograd need not know of the mask: the ReLU passes nothing back through a zero.
    drop_(hidden.data, dropout)
    frames, rows, units, _ = hidden.shape
    weight = output.weight.view(-1, units, rows, frames).permute(0, 3, 2, 1).flatten(1)
    return torch.addmm(output.bias[:, None], weight, hidden.relu().flatten(0, 2), alpha=gain).T


def drop_(values: Tensor, share: float) -> None:
    """Zero a share of contiguous values. A half takes one random bit for each, not a number."""
    for part in values.view(-1).split(2**18) if share else ():
        if share == 0.5:
            words = torch.empty(-(-len(part) // 64), dtype=torch.int64).random_(-(2**63), None)
            bits = words.view(torch.uint8) & 2 ** torch.arange(8, dtype=torch.uint8)[:, None]
            part.mul_(bits.clamp_(max=1).view(-1)[: len(part)])
        else:
            part.mul_(torch.rand(len(part)).ge_(share))


class _FirstBlock(torch.autograd.Function):
    """Convolution, dropout, pooling and ReLU of (frames, rows, n). The input gets no gradient.

    Only frequency is unfolded. The patches of a few frames are then one slice of memory, which a
    banded matrix of the filters multiplies, and the product is pooled while it is in the cache.
    """

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor, dropout: float) -> Tensor:
        (units, _, height, width), count = weight.shape, inputs.shape[2]
        frames, rows = (size // 2 * 2 for size in inputs.shape[:2])
        padded = pad(inputs, (0, 0, (height - 1) // 2, height // 2, (width - 1) // 2, width // 2))
        shifted = padded.contiguous().unfold(1, rows, 1)[:, :height]
        patches = shifted.mT.reshape(-1, rows * count)
        step = min(max(_ROWS_OF_A_PRODUCT // units // 2 * 2, 2), 8)
        taps = weight[:, 0].mT.flatten(1)
        banded = torch.cat([pad(taps, (i * height, (step - 1 - i) * height)) for i in range(step)])
        biases = bias.repeat(step)[:, None]

        pooled = inputs.new_empty(frames // 2, rows // 2, units, count)
        ctx.switches = []
        for size, seen, part in _blocks(patches, pooled, step, height, width):
            block = banded[: size * units, : len(seen)] @ seen
            drop_(block.add_(biases[: len(block)]), dropout)
            best, switches = max_pool2d(_image(block, size, count), 2, return_indices=True)
            best = best[0].permute(1, 2, 0).unflatten(1, (units, -1))
            torch.clamp(best.transpose(1, 2), min=0, out=part)
            ctx.switches.append(switches.int())
        ctx.sizes = step, height, width
        ctx.save_for_backward(patches, pooled)
        return pooled

    @staticmethod
    def backward(ctx: Any, signal: Tensor) -> tuple[None, Tensor, Tensor, None]:
        (patches, pooled), (step, height, width) = ctx.saved_tensors, ctx.sizes
        _, rows, units, count = pooled.shape
        banded = signal.new_zeros(step * units, (step + width - 1) * height)
        bias = signal.new_zeros(units)
        for (size, seen, part), above, switches in zip(
            _blocks(patches, pooled, step, height, width),
            signal.split(step // 2),
            ctx.switches,
            strict=True,
        ):
            passed = torch.ops.aten.threshold_backward(above, part, 0).transpose(1, 2).contiguous()
            bias += passed.flatten(2).sum(2).sum(0)
            block = signal.new_empty(size * units, 2 * rows * count)
            image = _image(block, size, count)
            torch.ops.aten.max_pool2d_with_indices_backward(
                *(_image(passed, size // 2, count), image, 2, 2, 0, 1, False, switches.long()),
                grad_input=image,
            )
            banded[: len(block), : len(seen)].addmm_(block, seen.T)
        bands = banded.view(step, units, -1, height)
        taps = torch.stack([bands[i, :, i : i + width] for i in range(step)]).sum(0)
        return None, taps.mT[:, None], bias, None


def _blocks(
    patches: Tensor, pooled: Tensor, step: int, height: int, width: int
) -> Iterator[tuple[int, Tensor, Tensor]]:
    """Give each block's number of frames, the patches that it sees and its part of the output."""
    for number, part in enumerate(pooled.split(step // 2)):
        start, size = number * step, 2 * len(part)
        yield size, patches[start * height : (start + size + width - 1) * height], part


def _image(block: Tensor, frames: int, count: int) -> Tensor:
    """View (frames, units, rows, n) as a channels-last image whose channels are the batch."""
    return block.view(1, frames, -1, count).permute(0, 3, 1, 2)
