"""Other voices, tempos and microphones, drawn for a whole batch of spectrograms on its device."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from phonecnn.errors import require_number

_COSINES = 4


@dataclass(frozen=True)
class SpectralAugmentation:
    """Distortions drawn for each item, from torch's random state. A setting of 0 turns one off.

    Frequencies are scaled by up to exp(±`warp`) (Jaitly & Hinton 2013) and time by up to
    exp(±`stretch`). A smooth curve over the rows is added: four cosines, each of up to ±`colour`
    standard deviations. Two bands of up to `band_mask` of the rows and one stretch of up to
    `time_mask` of the frames become 0 (Park et al. 2019). Only the stretch touches a marker.
    """

    warp: float = 0.1
    stretch: float = 0.15
    colour: float = 0.15
    band_mask: float = 0.125
    time_mask: float = 0.15

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            require_number(f"model.{name}", value, least=0, below=1)

    def __call__(self, inputs: Tensor, row_centres: Tensor) -> tuple[Tensor, Tensor]:
        """Map inputs (n, channels, rows, frames), whose rows lie at these rising frequencies.

        Also gives the old frame that is nearest to each new one, (n, frames).
        """
        (count, _, rows, frames), device = inputs.shape, inputs.device

        def spread(limit: float, *shape: int) -> Tensor:
            return (2 * torch.rand(count, *shape, device=device) - 1) * limit

        row, frame = torch.arange(rows, device=device), torch.arange(frames, device=device)
        middle = frames // 2
        times = (frame - middle) * spread(self.stretch, 1).exp() + middle
        sound, *marker = (inputs @ _resampling(times, frames).mT[:, None]).unbind(1)
        sources = _row_of(row_centres * spread(self.warp, 1).exp(), row_centres)
        sound = _resampling(sources, rows) @ sound
        orders = torch.arange(_COSINES, device=device)[:, None]
        cosines = torch.cos(orders * (row + 0.5) * math.pi / rows)
        sound = sound + (spread(self.colour, _COSINES) @ cosines)[..., None]
        bands = _kept(count, row, self.band_mask) & _kept(count, row, self.band_mask)
        sound = sound * bands[..., None] * _kept(count, frame, self.time_mask)[:, None]
        return torch.stack([sound, *marker], dim=1), times.round().clamp(0, frames - 1).long()


def _resampling(places: Tensor, cells: int) -> Tensor:
    """Give weights (n, places, cells) that interpolate linearly, and repeat the edges."""
    distance = places.clamp(0, cells - 1)[..., None] - torch.arange(cells, device=places.device)
    return (1 - distance.abs()).clamp(min=0)


def _row_of(frequencies: Tensor, centres: Tensor) -> Tensor:
    """Give the fractional row of each frequency."""
    return ((frequencies[..., None] - centres[:-1]) / centres.diff()).clamp(0, 1).sum(-1)


def _kept(count: int, cell: Tensor, share: float) -> Tensor:
    """Give masks (n, cells) that are False in one run of up to this share of the cells."""
    middle, width = torch.rand(2, count, 1, device=cell.device) * len(cell)
    return (cell + 0.5 - middle).abs() >= width * share / 2
