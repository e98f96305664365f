"""A user's own `nn.Module`, which takes waveforms (1, samples) at 16 kHz."""

import hashlib
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.data.items import Items
from phonecnn.data.tokens import Tokens
from phonecnn.encoders.base import Convnet
from phonecnn.encoders.own_code import code_digest, response
from phonecnn.encoders.resynthesis import behind_a_spectrogram
from phonecnn.encoders.sequence import Chunking, SequenceEncoder, example_tensor, standardised
from phonecnn.errors import UserError, require, require_number
from phonecnn.layers.hooks import skippable
from phonecnn.layers.layer import Layer, layer_names
from phonecnn.layers.measuring import Gauge, noise

PerLayer = float | Sequence[float] | None


class OwnEncoder(SequenceEncoder):
    """A network on waveforms, of which `layers` name some modules.

    `frame_rate` in Hz, and `first_frame_ms`, are one number or one for each layer. The rate is
    checked against the network, and the first frame's centre is measured unless it is given.
    `normalize` gives each piece of audio a mean of 0 and a variance of 1.
    """

    def __init__(
        self,
        network: nn.Module,
        layers: Sequence[str] | None,
        frame_rate: PerLayer,
        first_frame_ms: PerLayer = None,
        normalize: bool = False,
        chunking: Chunking | None = None,
    ) -> None:
        known = [name for name, _ in network.named_modules() if name]
        require(
            not isinstance(network, torch.jit.ScriptModule),
            "A TorchScript module's layers cannot be read. Give the module that it was made from.",
        )
        require(
            layers is not None, f"Give layers=[..] for your own model. It has: {', '.join(known)}."
        )
        layer_names(layers, known)
        names = [str(name) for name in layers or ()]  # In the order of frame_rate.
        require(frame_rate is not None, "Give frame_rate, the layers' frames per second.")
        require(isinstance(normalize, bool), f"normalize is {normalize!r}. Give true or false.")
        rates = _per_layer("frame_rate", frame_rate, names, least=1)
        firsts = _per_layer("first_frame_ms", first_frame_ms, names, least=-1e4)
        gauge, title = Gauge(network, names, example_tensor(network)), type(network).__name__
        try:
            heard = gauge.run(noise(SAMPLE_RATE))
        except (RuntimeError, TypeError, ValueError, IndexError, AssertionError) as error:
            raise UserError(
                f"{title} fails on a waveform of the shape (1, {SAMPLE_RATE}): {error} Its "
                "forward must take audio at 16 kHz, so put any front end inside it."
            ) from error
        found = gauge.measure(rates, {key: ms * SAMPLE_RATE / 1000 for key, ms in firsts.items()})
        super().__init__(network, found.values(), title, chunking or Chunking())
        self.normalize = normalize
        with torch.no_grad():
            self.removable = skippable(network, noise(SAMPLE_RATE).to(gauge.like), found.values())
        # The weights do not show that the code has changed.
        self.code, self.response = code_digest(network), response(heard)

    def prepare(self, waveform: Tensor) -> Tensor:
        return standardised(waveform) if self.normalize else waveform

    def run(
        self, inputs: Tensor, read: Collection[str | Layer], *more: Any, **options: Any
    ) -> dict[str, Tensor]:
        """Also check the number of frames, since a model may cut a long input short."""
        found, samples = super().run(inputs, read, *more, **options), inputs.shape[-1]
        for layer in map(self.layer, read):
            assert layer.timing and layer.time_axis is not None
            frames, hop = found[layer.name].shape[layer.time_axis], layer.timing.hop
            require(
                abs(frames * hop - samples) <= max(SAMPLE_RATE / 2, 2 * hop),
                f"The layer {layer.name!r} gave {frames} frames for {samples / SAMPLE_RATE:.2f} s "
                f"of audio, which is not {SAMPLE_RATE / hop:g} a second. If the model takes only "
                "short inputs, lower piece_seconds.",
            )
        return found

    def as_convnet(self, training: Items, names: Sequence[str] | None) -> Convnet | None:
        return behind_a_spectrogram(self, training, names)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"normalize": self.normalize, "code": self.code}

    def behaviour(self, tokens: Tokens) -> str:
        """Hash its vectors for a piece of the longest recording, where a window's size shows."""
        longest = tokens.utterance == tokens.utterance[tokens.spans[:, 1].argmax()]
        vectors = self.vectors(next(self.batches(tokens, np.flatnonzero(longest))), self.usual)
        return hashlib.sha256(torch.cat([*vectors.values()], dim=1).numpy().data).hexdigest()

    def feeds(self, layer: Layer, later: Layer) -> bool:
        return self._changes(self.inputs([noise(SAMPLE_RATE)[0]]), layer, later)


def _per_layer(option: str, value: Any, names: list[str], least: float) -> dict[str, float]:
    if value is None:
        return {}
    values = list(value) if isinstance(value, list | tuple) else [value] * len(names)
    require(len(values) == len(names), f"Give {option} as one number, or one for each of layers.")
    for each in values:
        require_number(option, each, least)
    return dict(zip(names, values, strict=True))
