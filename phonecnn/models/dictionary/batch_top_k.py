"""The loss of a BatchTopK sparse autoencoder (Bussmann et al. 2024), and its gradients.

Only the encoder's product is dense. All else is done on the activations that are kept.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, normalize

from phonecnn.models.dense import dense_outputs

_SLACK = 0.9
_FIRST_GAIN = 0.1  # At 1, the first rebuilt frames are far too long.
_REVIVED_AT = 1.5
_WITH_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"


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
        self._room = torch.empty(0)

    @torch.no_grad()
    def keep(self, frames: Tensor) -> Kept:
        """Give the batch's k x n largest activations, as far as they are positive.

        The last batch's cut spares a search of all of them, unless too few lie near it.
        """
        values, wanted = self._activations(frames).flatten(), self.k * len(frames)
        places = _above(values, _SLACK * float(self.cut))
        if len(places) < wanted:
            places = _above(values, 0)
        kept = values.index_select(0, places)
        if len(places) < wanted:
            self.cut.zero_()
        else:
            self.cut.copy_(kept.kthvalue(len(kept) - wanted + 1).values)
        chosen = (kept >= self.cut).nonzero()[:, 0]
        places, size = places.index_select(0, chosen), len(self.decoder)
        return Kept(places // size, places % size, kept.index_select(0, chosen))

    def _activations(self, frames: Tensor) -> Tensor:
        """Write into the last batch's memory, which a CPU would otherwise map anew."""
        if _WITH_AVX512:
            return dense_outputs(self.encoder, frames)
        self._room = self._room.to(frames).resize_(len(frames), len(self.decoder))
        return torch.addmm(self.encoder.bias, frames, self.encoder.weight.T, out=self._room)

    @torch.no_grad()
    def revive(self, features: Tensor, frames: Tensor, errors: Tensor) -> None:
        """Point each of these features at what one of the worst rebuilt frames lacks.

        It then just passes the cut in that frame.
        """
        features = features[: len(frames) // 2]
        worst = errors.square().sum(1).topk(len(features)).indices
        directions, wanted = normalize(-errors[worst]), _REVIVED_AT * self.cut
        reached = (directions * frames[worst]).sum(1, keepdim=True)
        self.decoder[features], self.encoder.bias[features] = directions, 0
        self.encoder.weight[features] = directions * (wanted / reached.clamp(min=wanted + 1e-9))

    def set_gradients(self, frames: Tensor) -> tuple[Kept, Tensor]:
        """Set those of the mean squared error, and give each frame's error (n, units).

        The decoder's has no part along its own rows, whose length is fixed.
        """
        kept, decoder = self.keep(frames), self.decoder.detach()
        with torch.enable_grad():
            value = kept.value.detach().requires_grad_()
            rebuilt = _sums(decoder, kept.feature, value, kept.frame, len(frames))
        error = (rebuilt.detach() - frames).add_(self.offset.detach())
        slope = error * (2 / error.numel())
        (of_value,) = torch.autograd.grad(rebuilt, value, slope)
        feature, order = kept.feature.sort(stable=True)
        frame, value, of_value = (
            x.index_select(0, order) for x in (kept.frame, kept.value, of_value)
        )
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


def _above(values: Tensor, level: float) -> Tensor:
    """Give the places of values over a level. On a CPU, NumPy takes a third of the time."""
    if values.is_cpu:
        return torch.from_numpy(np.flatnonzero(values.numpy() > level))
    return (values > level).nonzero()[:, 0]


def _starts(groups: Tensor, count: int) -> Tensor:
    """Give where each of the rising `groups` starts, and where the last ends."""
    return torch.searchsorted(groups, torch.arange(count + 1, device=groups.device))


def _sums(rows: Tensor, taken: Tensor, weights: Tensor, groups: Tensor, count: int) -> Tensor:
    """Sum the `taken` rows by their weights, within each of `count` rising groups."""
    starts = _starts(groups, count)[:-1]
    return embedding_bag(taken, rows, starts, mode="sum", per_sample_weights=weights)
