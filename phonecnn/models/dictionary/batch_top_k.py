"""The loss of a BatchTopK sparse autoencoder (Bussmann et al. 2024), and its gradients.

Only the encoder's product is dense. All else is done on the activations that are kept.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, normalize

from phonecnn.models.dense import dense_outputs

_SLACK = 0.9
_FIRST_GAIN = 0.3  # At 1, the first rebuilt frames are far too long.


class Kept(NamedTuple):
    """The activations that a batch keeps, in the order of its frames."""

    frame: Tensor
    feature: Tensor
    value: Tensor


class BatchTopK(nn.Module):
    """Rebuilds frames (n, units), centred and scaled, from `k` features each on average.

    The rows of `decoder` have unit length. `cut` is the least activation that was last kept.
    """

    cut: Tensor

    def __init__(self, directions: Tensor, k: int) -> None:
        super().__init__()
        self.k, (size, units) = k, directions.shape
        self.decoder = nn.Parameter(normalize(directions))
        self.encoder = nn.utils.skip_init(nn.Linear, units, size)
        self.encoder.weight = nn.Parameter(_FIRST_GAIN * self.decoder.detach())
        self.encoder.bias = nn.Parameter(torch.zeros(size))
        self.offset = nn.Parameter(torch.zeros(units))
        self.register_buffer("cut", torch.zeros(()))

    @torch.no_grad()
    def keep(self, frames: Tensor) -> Kept:
        """Give the batch's k x n largest activations, as far as they are positive.

        The last batch's cut spares a search of all of them, unless too few lie near it.
        """
        values, wanted = dense_outputs(self.encoder, frames).flatten(), self.k * len(frames)
        places = (values > _SLACK * self.cut).nonzero()[:, 0]
        if len(places) < wanted:
            places = (values > 0).nonzero()[:, 0]
        if len(places) > wanted:
            places = places[values[places].topk(wanted, sorted=False).indices].sort().values
        size, kept = len(self.decoder), values[places]
        self.cut.copy_(kept.min() if len(kept) == wanted else torch.zeros(()))
        return Kept(places // size, places % size, kept)

    def set_gradients(self, frames: Tensor) -> tuple[Kept, Tensor]:
        """Set those of the mean squared error, and give each frame's error (n, units).

        The decoder's has no part along its own rows, whose length is fixed.
        """
        kept, decoder = self.keep(frames), self.decoder.detach()
        with torch.enable_grad():
            value = kept.value.detach().requires_grad_()
            rebuilt = _sums(decoder, kept.feature, value, kept.frame, len(frames))
        error = rebuilt.detach() + self.offset.detach() - frames
        slope = error * (2 / error.numel())
        (of_value,) = torch.autograd.grad(rebuilt, value, slope)
        feature, order = kept.feature.sort(stable=True)
        frame, value, of_value = kept.frame[order], kept.value[order], of_value[order]
        size, by_feature = len(decoder), _starts(feature, len(decoder))
        along = torch.segment_reduce(value * of_value, "sum", offsets=by_feature, initial=0)
        self.decoder.grad = _sums(slope, frame, value, feature, size)
        self.decoder.grad.addcmul_(decoder, along[:, None], value=-1)
        self.encoder.weight.grad = _sums(frames, frame, of_value, feature, size)
        self.encoder.bias.grad = torch.segment_reduce(
            of_value, "sum", offsets=by_feature, initial=0
        )
        self.offset.grad = slope.sum(0)
        return kept, error

    @torch.no_grad()
    def normalise(self) -> None:
        self.decoder.div_(self.decoder.norm(dim=1, keepdim=True))


def _starts(groups: Tensor, count: int) -> Tensor:
    """Give where each of the rising `groups` starts, and where the last ends."""
    return torch.searchsorted(groups, torch.arange(count + 1, device=groups.device))


def _sums(rows: Tensor, taken: Tensor, weights: Tensor, groups: Tensor, count: int) -> Tensor:
    """Sum the `taken` rows by their weights, within each of `count` rising groups."""
    starts = _starts(groups, count)[:-1]
    return embedding_bag(taken, rows, starts, mode="sum", per_sample_weights=weights)
