"""Which cells of the spectrogram drive a unit, in a network that takes waveforms."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from phonecnn.corpus.level import read_levelled
from phonecnn.corpus.records import SAMPLE_RATE, Utterance
from phonecnn.encoders.sequence import SequenceEncoder
from phonecnn.errors import UserError
from phonecnn.layers.modes import cudnn_flags
from phonecnn.layers.rules import LEAST_SIGN_AGREEMENT, ReluRule

HOP = 80
METHODS = {"guided": "guided backprop × input", "gradient": "gradient × input"}
_WINDOW = 320
_HEARD, _SHOWN = SAMPLE_RATE * 3 // 4, SAMPLE_RATE // 8


@dataclass(frozen=True)
class Attribution:
    """What drives a unit in the audio `samples`, of which the token is the `span`.

    `levels` in dB and `effect` are (frequencies, frames). `effect` is the change in the unit per
    relative change in a cell's magnitude. `part` is the audio of the cells that raise the unit.
    Both are None, like `rule`, if the network passes no gradient.
    """

    samples: np.ndarray
    span: tuple[int, int]
    levels: np.ndarray
    rule: str | None
    effect: np.ndarray | None
    part: np.ndarray | None


def attribute(
    encoder: SequenceEncoder,
    name: str,
    unit: int,
    utterance: Utterance,
    start: int,
    end: int,
    pooling: str = "middle_third",
) -> Attribution:
    """Explain a unit's pooled response to a token, heard with 0.75 s of audio on each side.

    The rule is guided backprop if plain ReLUs are all that the layer depends on and its map has
    the gradient's signs, and else the gradient.
    """
    layer = encoder.layer(name)
    timing = layer.timing
    assert timing
    middle, hop = (start + end) // 2, timing.hop
    start, end = max(start, middle - _HEARD), min(end, middle + _HEARD)
    first = round(max(start - _HEARD, 0) // hop * hop)
    audio = read_levelled(utterance, encoder.level, first, end + _HEARD)
    window, span = torch.hann_window(_WINDOW), np.array([[start, end]]) - first
    spectrum = torch.stft(
        torch.from_numpy(audio),
        _WINDOW,
        HOP,
        window=window,
        pad_mode="constant",
        return_complex=True,
    )

    def sound(gains: Tensor) -> Tensor:
        return torch.istft(spectrum * gains, _WINDOW, HOP, window=window, length=len(audio))

    def effect_by(rule: str) -> Tensor | None:
        gains = torch.ones(spectrum.shape, requires_grad=True)
        with torch.enable_grad(), cudnn_flags(enabled=False):
            with ReluRule(rule) as relus:
                frames = encoder.frames(sound(gains), layer)
            chosen = timing.select(span, len(frames), pooling)
            response = frames[slice(*chosen[0]), unit].mean()
            if not response.requires_grad:
                return None
            relus.require_applied(response)
            return torch.autograd.grad(response, gains, allow_unused=True)[0]

    rule, effect = "gradient", effect_by("gradient")
    if effect is not None and any(isinstance(x, nn.ReLU) for x in encoder.network.modules()):
        with suppress(UserError):
            guided = effect_by("guided")
            if guided is not None and _cosine(guided, effect) > LEAST_SIGN_AGREEMENT:
                rule, effect = "guided", guided
    left = max(start - first - _SHOWN, 0) // HOP
    frames = slice(left, (end - first + _SHOWN) // HOP + 1)
    samples, inside = slice(left * HOP, frames.stop * HOP), span[0] - left * HOP
    levels = 20 * (spectrum.abs()[:, frames] + 1e-5).log10().numpy()
    shown = audio[samples], (int(inside[0]), int(inside[1])), levels.clip(levels.max() - 70)
    if effect is None or not effect.isfinite().all():
        return Attribution(*shown, None, None, None)
    raising = effect.clamp(min=0)
    part = sound((raising / level_of_half(raising[:, frames].numpy())).clamp(max=1)).numpy()
    return Attribution(*shown, rule, effect[:, frames].numpy(), part[samples])


def _cosine(one: Tensor, other: Tensor) -> float:
    return float((one * other).sum() / (one.norm() * other.norm()))


def level_of_half(effect: np.ndarray) -> float:
    """Give the magnitude from which on the cells hold half of the whole effect."""
    ordered = np.sort(np.abs(effect), axis=None)
    return max(float(ordered[np.searchsorted(ordered.cumsum(), ordered.sum() / 2)]), 1e-30)
