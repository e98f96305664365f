"""A model that hears whole recordings, and whose layers are sequences of frames."""

import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from phonecnn.corpus.audio import to_samples
from phonecnn.corpus.level import LEVELS, levelled, read_levelled
from phonecnn.corpus.pieces import cut_at_pauses
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.data.tokens import Tokens
from phonecnn.encoders.base import Encoder, TokenBatch
from phonecnn.errors import require_choice, require_count, require_number
from phonecnn.layers.layer import Layer
from phonecnn.layers.stitching import stitched

_SHORTEST = SAMPLE_RATE // 10


@dataclass(frozen=True)
class Chunking:
    """How recordings reach a network. Only pieces that need no padding share a batch."""

    piece_seconds: float = 30
    batch_size: int = 1
    level: str = "relative"

    def __post_init__(self) -> None:
        require_number("piece_seconds", self.piece_seconds, least=1, below=600)
        require_count("data.batch_size", self.batch_size)
        require_choice("features.level", self.level, LEVELS)


class SequenceEncoder(Encoder):
    """A network on waveforms. `window` is the number of samples that it always takes, if any."""

    costly = takes_waveforms = True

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
        """Make the network's input of one waveform (samples,), in a way that has a gradient."""
        return waveform

    def inputs(self, waveforms: Sequence[Tensor]) -> Tensor:
        like = example_tensor(self.network)
        padded = [nn.functional.pad(x, (0, max(_SHORTEST - len(x), 0))) for x in waveforms]
        return torch.stack([self.prepare(each.to(like.device)) for each in padded]).to(like)

    def frames(self, waveform: Tensor, layer: Layer) -> Tensor:
        """Give (frames, units) for one piece of audio, without the frames of any padding."""
        return self._frames(waveform, [layer])[layer.name]

    def recording_pieces(
        self, waveform: np.ndarray, layers: Sequence[Layer]
    ) -> Iterator[dict[str, Tensor]]:
        samples, known = torch.from_numpy(waveform), self.known.values()
        return stitched(self._frames, samples, self.piece, layers, known)

    def _frames(self, waveform: Tensor, layers: Sequence[Layer]) -> dict[str, Tensor]:
        found, heard = self.run(self.inputs([waveform]), layers), max(len(waveform), _SHORTEST)
        return {
            layer.name: layer.frames(found[layer.name])[0, : layer.timing.frames_in(heard)]
            for layer in layers
            if layer.timing
        }

    def batches(self, tokens: Tokens, chosen: np.ndarray) -> Iterator[TokenBatch]:
        pieces = self._pieces(tokens, chosen)
        for _, alike in groupby(pieces, lambda piece: self.window or len(piece[0])):
            while batch := list(islice(alike, self.batch_size)):
                yield self._batch(*zip(*batch, strict=True))

    def batch_of(self, waveform: np.ndarray, spans: np.ndarray) -> TokenBatch:
        return self._batch([levelled(waveform, self.level)], [spans])

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"piece": self.piece}

    def _pieces(self, tokens: Tokens, chosen: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Give the samples of each piece that holds chosen tokens, and their spans in it."""
        for utterance, own in tokens.by_utterance(chosen):
            pieces, spans = cut_at_pauses(utterance, self.piece), tokens.spans[own]
            bounds = np.searchsorted(spans[:, 0], [0, *(piece.until for piece in pieces)])
            for piece, first, end in zip(pieces, bounds, bounds[1:], strict=False):
                if first < end:
                    waveform = read_levelled(utterance, self.level, piece.start, piece.end)
                    yield waveform, spans[first:end] - piece.start

    def _batch(self, waveforms: Sequence[np.ndarray], spans: Sequence[np.ndarray]) -> TokenBatch:
        item = np.repeat(np.arange(len(spans)), [len(each) for each in spans])
        samples = np.array([max(len(each), _SHORTEST) for each in waveforms])
        inputs = self.inputs([torch.from_numpy(each) for each in waveforms])
        return TokenBatch(inputs, item, np.concatenate(spans), samples[item])


def example_tensor(network: nn.Module) -> Tensor:
    """Give a tensor with the network's device and floating type."""
    tensors = (*network.parameters(), *network.buffers())
    return next((each.detach() for each in tensors if each.is_floating_point()), torch.zeros(()))


def standardised(waveform: Tensor) -> Tensor:
    """Give a waveform a mean of 0 and a variance of 1, as wav2vec 2.0's extractor does."""
    return (waveform - waveform.mean()) / (waveform.var(correction=0) + 1e-7).sqrt()
