"""Time shifts and background noise, drawn for a whole batch on its device."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import pad

from phonecnn.corpus.keywords.fitting import FULL_SCALE


@dataclass(frozen=True)
class Augmentation:
    """The shifts and noise of TensorFlow's `speech_commands` example, from torch's random state.

    `shift` is the largest shift in samples. `noise` holds stretches of int16 noise end to end, and
    `stretches` (k, 2) has for each its first sample and the number of places where a clip fits.
    """

    shift: int
    noise_share: float
    noise_gain: float
    noise: Tensor
    stretches: Tensor

    def to(self, device: torch.device) -> "Augmentation":
        return replace(self, noise=self.noise.to(device), stretches=self.stretches.to(device))

    def __call__(self, clips: Tensor) -> Tensor:
        """Map int16 clips (n, samples) to floats on the same scale, without waiting for a GPU."""
        (count, length), device = clips.shape, clips.device
        if self.shift:
            offsets = torch.randint(2 * self.shift + 1, (count,), device=device)
            shifted = pad(clips, (self.shift, self.shift)).unfold(1, length, 1)
            clips = shifted[torch.arange(count, device=device), offsets]
        waves = clips.float()
        if not (len(self.stretches) and self.noise_share and self.noise_gain):
            return waves
        chosen = torch.randint(len(self.stretches), (count,), device=device)
        first, places = self.stretches[chosen].unbind(1)
        starts = first + torch.randint(2**48, (count,), device=device) % places
        mixed, level = torch.rand(2, count, 1, device=device)
        gain = (mixed < self.noise_share) * level * self.noise_gain
        waves.addcmul_(self.noise.unfold(0, length, 1)[starts].float(), gain)
        return waves.clamp_(-FULL_SCALE, FULL_SCALE)
