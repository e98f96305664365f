"""A model that hears whole recordings, and whose layers are sequences of frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from phonecnn.corpus.audio import to_samples
from phonecnn.corpus.level import LEVELS, levelled, read_levelled
from phonecnn.corpus.pieces import Piece, cut_at_pauses
from phonecnn.corpus.records import SAMPLE_RATE, Utterance
from phonecnn.data.tokens import Tokens
from phonecnn.encoders.base import Encoder, Pass, Vectors
from phonecnn.errors import require, require_choice, require_count, require_number
from phonecnn.layers.taps import Tap, tapping
from phonecnn.layers.timing import POOLINGS, pool

_SHORTEST = SAMPLE_RATE // 10


@dataclass(frozen=True)
class Hearing:
    """How recordings reach a network. Only pieces that need no padding share a batch."""

    pooling: str = "middle_third"
    piece_seconds: float = 30
    batch_size: int = 1
    level: str = "relative"

    def __post_init__(self) -> None:
        require_choice("pooling", self.pooling, POOLINGS)
        require_number("piece_seconds", self.piece_seconds, least=1, below=600)
        require_count("data.batch_size", self.batch_size)
        require_choice("features.level", self.level, LEVELS)


class SequenceEncoder(Encoder):
    """`window` is the number of samples that the network always takes, if there is one."""

    costly = True
    window: int | None = None

    def __init__(
        self, name: str, network: nn.Module, taps: dict[str, Tap], hearing: Hearing
    ) -> None:
        self.name, self.network, self.taps, self.hearing = name, network, taps, hearing
        self.layers = {layer: str(tap) for layer, tap in taps.items()}
        self.level, self.removable = hearing.level, {}

    def inputs(self, waveform: Tensor) -> Tensor:
        """Make the network's input of one waveform (samples,), in a way that has a gradient."""
        return waveform

    def require_count(self, layer: str, frames: int, samples: int) -> None:
        hop = self.taps[layer].timing.hop
        require(
            abs(frames * hop - samples) <= max(SAMPLE_RATE / 2, 2 * hop),
            f"The layer {layer!r} gave {frames} frames for {samples / SAMPLE_RATE:.2f} s of audio, "
            f"which is not {SAMPLE_RATE / hop:g} a second. If the model takes only short inputs, "
            "lower piece_seconds.",
        )

    def frames(self, waveforms: Sequence[Tensor], layers: Sequence[str]) -> list[Vectors]:
        """Give each waveform's (frames, units) by layer, without the frames of any padding."""
        like = example_tensor(self.network)
        padded = [nn.functional.pad(x, (0, max(_SHORTEST - len(x), 0))) for x in waveforms]
        batch = torch.stack([self.inputs(waveform.to(like.device)) for waveform in padded])
        with tapping(self.network, {layer: self.taps[layer] for layer in layers}) as found:
            self.network(batch.to(like))
        results: list[Vectors] = [{} for _ in waveforms]
        for layer in layers:
            for item, waveform in enumerate(padded):
                values, (first, hop) = (
                    self.taps[layer].frames(found[layer], item),
                    self.taps[layer].timing,
                )
                self.require_count(layer, len(values), self.window or len(waveform))
                results[item][layer] = values[: max(int((len(waveform) - first) // hop), 0) + 1]
        return results

    def pieces(self, tokens: Tokens, chosen: np.ndarray) -> Iterator[tuple[Utterance, Piece, Any]]:
        """Give each piece that holds chosen tokens, with their spans in it."""
        longest = to_samples(self.hearing.piece_seconds)
        for utterance, own in tokens.by_utterance(chosen):
            pieces = cut_at_pauses(utterance, min(longest, self.window or longest))
            spans = tokens.spans[own]
            bounds = np.searchsorted(spans[:, 0], [0, *(piece.until for piece in pieces)])
            for piece, first, end in zip(pieces, bounds, bounds[1:], strict=False):
                if first < end:
                    yield utterance, piece, spans[first:end] - piece.start

    def passes(self, tokens: Tokens, chosen: np.ndarray) -> Iterator[tuple[int, Pass]]:
        together = all(tap.batched for tap in self.taps.values())
        pieces = self.pieces(tokens, chosen)
        for _, alike in groupby(pieces, lambda each: self.window or each[1].end - each[1].start):
            while batch := list(islice(alike, self.hearing.batch_size if together else 1)):
                waveforms = [
                    read_levelled(each, self.level, piece.start, piece.end)
                    for each, piece, _ in batch
                ]
                spans = [spans for *_, spans in batch]
                yield sum(map(len, spans)), partial(self._pooled, waveforms, spans)

    def hear(self, waveform: np.ndarray, spans: np.ndarray) -> Vectors:
        return self._pooled([levelled(waveform, self.level)], [spans])

    def describe(self) -> dict[str, Any]:
        timings = {layer: list(self.taps[layer].timing) for layer in self.layers}
        hearing = {"pooling": self.hearing.pooling, "piece": float(self.hearing.piece_seconds)}
        return super().describe() | hearing | {"level": self.level, "timings": timings}

    @torch.no_grad()
    def _pooled(self, waveforms: list[np.ndarray], spans: list[np.ndarray]) -> Vectors:
        found = self.frames([torch.from_numpy(each) for each in waveforms], list(self.layers))
        vectors = {}
        for layer in self.layers:
            select = partial(self.taps[layer].timing.select, pooling=self.hearing.pooling)
            pairs = zip((each[layer] for each in found), spans, strict=True)
            vectors[layer] = torch.cat([pool(x, select(own, len(x))) for x, own in pairs])
        return vectors


def example_tensor(network: nn.Module) -> Tensor:
    """Give a tensor with the network's device and floating type."""
    tensors = (*network.parameters(), *network.buffers())
    return next((each.detach() for each in tensors if each.is_floating_point()), torch.zeros(()))


def standardised(waveform: Tensor) -> Tensor:
    """Give a waveform a mean of 0 and a variance of 1, as wav2vec 2.0's extractor does."""
    return (waveform - waveform.mean()) / (waveform.var(correction=0) + 1e-7).sqrt()
