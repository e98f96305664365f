"""A model that hears whole recordings, and whose layers are sequences of frames."""

import sys
from collections.abc import Collection, Iterator, Sequence, Sized
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torchaudio.functional import resample

from phonecnn.corpus.audio import to_samples
from phonecnn.corpus.level import LEVELS, levelled, read_levelled
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.data.tokens import Tokens
from phonecnn.encoders.base import Encoder, TokenBatch
from phonecnn.errors import require_choice, require_count, require_number
from phonecnn.layers.layer import Layer
from phonecnn.layers.stitching import stitched

_SHORTEST = SAMPLE_RATE // 10
# The filter with which files are resampled. torchaudio's own dulls the top of the band.
_SHARP: dict[str, Any] = {
    "lowpass_filter_width": 24,
    "rolloff": 1.0,
    "resampling_method": "sinc_interp_kaiser",
    "beta": 8.0,
}


@dataclass(frozen=True)
class Chunking:
    """How recordings reach a network. Only pieces that need no padding share a batch.

    A `batch_size` of None leaves it to the encoder.
    """

    piece_seconds: float = 30
    batch_size: int | None = None
    level: str = "relative"

    def __post_init__(self) -> None:
        require_number("piece_seconds", self.piece_seconds, least=1, below=600)
        if self.batch_size is not None:
            require_count("data.batch_size", self.batch_size)
        require_choice("features.level", self.level, LEVELS)


class SequenceEncoder(Encoder):
    """A network on waveforms. `window` is the number of samples that it always takes, if any."""

    costly = takes_waveforms = True
    batch_seconds = 0
    """How much audio a batch holds by default. A user's module may mix the items of a batch."""

    def __init__(
        self,
        network: nn.Module,
        layers: Collection[Layer],
        name: str,
        chunking: Chunking,
        window: int | None = None,
    ) -> None:
        super().__init__(network, layers, name, chunking.level)
        self.window = window
        self.piece = min(to_samples(chunking.piece_seconds), window or sys.maxsize)
        self.batch_size = chunking.batch_size if all(x.batched for x in layers) else 1

    def prepare(self, waveform: Tensor) -> Tensor:
        """Make the network's input of one waveform at `sample_rate`, with a gradient."""
        return waveform

    def inputs(self, waveforms: Sequence[Tensor], rate: int = SAMPLE_RATE) -> Tensor:
        """Make a batch of waveforms at `rate` Hz that are equally long, or fit the `window`."""
        like, shortest = example_tensor(self.network), self._own_samples(_SHORTEST)
        if rate != self.sample_rate:
            waveforms = [resample(x, rate, self.sample_rate, **_SHARP) for x in waveforms]
        padded = [nn.functional.pad(x, (0, max(shortest - len(x), 0))) for x in waveforms]
        return torch.stack([self.prepare(each.to(like.device)) for each in padded]).to(like)

    def frames(self, waveform: Tensor, layer: Layer, rate: int = SAMPLE_RATE) -> Tensor:
        """Give (frames, units) for one piece of audio, without the frames of any padding."""
        return self._frames(waveform, [layer], rate)[layer.name]

    def recording_pieces(
        self, waveform: np.ndarray, layers: Sequence[Layer], rate: int = SAMPLE_RATE
    ) -> Iterator[dict[str, Tensor]]:
        samples, known = torch.from_numpy(waveform), self.known.values()
        return stitched(partial(self._frames, rate=rate), samples, self.piece, layers, known, rate)

    def _frames(self, waveform: Tensor, layers: Sequence[Layer], rate: int) -> dict[str, Tensor]:
        found, heard = self.run(self.inputs([waveform], rate), layers), _heard(waveform, rate)
        return {
            layer.name: layer.frames(found[layer.name])[0, : layer.timing.frames_in(heard)]
            for layer in layers
            if layer.timing
        }

    def batches(self, tokens: Tokens, chosen: np.ndarray) -> Iterator[TokenBatch]:
        pieces = self._pieces(tokens, chosen)
        window = self.window and self._own_samples(self.window)
        for length, alike in groupby(pieces, lambda piece: window or len(piece[0])):
            size = self.batch_size or max(self.batch_seconds * self.sample_rate // length, 1)
            while batch := list(islice(alike, size)):
                waveforms, spans = zip(*batch, strict=True)
                yield self._batch(waveforms, spans, self.sample_rate)

    def batch_of(self, waveform: np.ndarray, spans: np.ndarray) -> TokenBatch:
        return self._batch([levelled(waveform, self.level)], [spans], SAMPLE_RATE)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"piece": self.piece}

    def _pieces(self, tokens: Tokens, chosen: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Give the samples of each piece that holds chosen tokens, and their spans in it."""
        for utterance, piece, own in tokens.by_piece(chosen, self.piece):
            start, stop = self._own_samples(piece.start), self._own_samples(piece.end)
            waveform = read_levelled(utterance, self.level, start, stop, self.sample_rate)
            yield waveform, tokens.spans[own] - piece.start

    def _batch(
        self, waveforms: Sequence[np.ndarray], spans: Sequence[np.ndarray], rate: int
    ) -> TokenBatch:
        item = np.repeat(np.arange(len(spans)), [len(each) for each in spans])
        samples = np.array([_heard(each, rate) for each in waveforms])
        inputs = self.inputs([torch.from_numpy(each) for each in waveforms], rate)
        return TokenBatch(inputs, item, np.concatenate(spans), samples[item])

    def _own_samples(self, samples: int) -> int:
        """Count at `sample_rate` what is so many samples at 16 kHz."""
        return round(samples * self.sample_rate / SAMPLE_RATE)


def _heard(waveform: Sized, rate: int) -> int:
    """Give the length of a piece as the network gets it, in samples at 16 kHz."""
    return max(len(waveform) * SAMPLE_RATE // rate, _SHORTEST)


def example_tensor(network: nn.Module) -> Tensor:
    """Give a tensor with the network's device and floating type."""
    tensors = (*network.parameters(), *network.buffers())
    return next((each.detach() for each in tensors if each.is_floating_point()), torch.zeros(()))


def standardised(waveform: Tensor) -> Tensor:
    """Give a waveform a mean of 0 and a variance of 1, as wav2vec 2.0's extractor does."""
    return (waveform - waveform.mean()) / (waveform.var(correction=0) + 1e-7).sqrt()
