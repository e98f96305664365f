"""The models that phonecnn trains, which see tokens just as their data modules store them."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from phonecnn.data.tokens import Tokens
from phonecnn.encoders.base import LOGITS, Encoder, Pass, Vectors
from phonecnn.layers.capture import capturing
from phonecnn.layers.lesions import shape_keeping
from phonecnn.layers.timing import Timing, pool
from phonecnn.layers.view import list_layers
from phonecnn.models.autoencoders.base import Autoencoder
from phonecnn.models.autoencoders.stacks import LAYERS
from phonecnn.models.classifier import Classifier

_BATCH = 256


class ClassifierEncoder(Encoder):
    """By default the layers are the ReLUs. A convolutional one is pooled in time alone.

    A word may lie anywhere in its clip, so there all frames are averaged.
    """

    classifies = True

    def __init__(
        self, name: str, model: Classifier, pooling: str, layers: Sequence[str] | None = None
    ) -> None:
        self.name, self.model, self.network, self.pooling = name, model, model.network, pooling
        self.level = model.front_end.settings.level
        listed = list_layers(model.network, model.input_shape)
        names = [layer.name for layer in listed]
        self.listed = {layer.name: layer for layer in listed if names.count(layer.name) == 1}
        self.layers = {layer: f"output of {layer}" for layer in self.listed}
        self.choose_layers(layers or [x.name for x in self.listed.values() if x.kind == "relu"])
        blank = next(model.parameters()).new_zeros(1, *model.input_shape)
        parts = [part for part, _ in model.network.named_children()]
        with torch.no_grad():
            same = shape_keeping(model.network, parts, lambda: model.network(blank))
        self.removable = {part: part for part in same}
        self.notes = ["In a convolutional layer, each channel counts once for each frequency."]

    def passes(self, tokens: Tokens, chosen: np.ndarray) -> Iterator[tuple[int, Pass]]:
        for start in range(0, len(chosen), _BATCH):
            own = chosen[start : start + _BATCH]
            inputs = self.model.inputs(tokens.store.take(tokens.rows[own, 0]))
            yield len(own), partial(self._vectors, inputs, tokens.spans[own])

    def hear(self, waveform: np.ndarray, spans: np.ndarray) -> Vectors:
        stored = self.model.stored_form(self.model.front_end.levelled(waveform), spans)
        return self._vectors(self.model.inputs(stored), spans)

    @torch.no_grad()
    def _vectors(self, inputs: Tensor, spans: np.ndarray) -> Vectors:
        with capturing(self.network, self.layers) as found:
            found[LOGITS] = self.network(inputs)
        pooled = {k: self._pooled(k, x, spans) if x.ndim == 4 else x for k, x in found.items()}
        return {name: values.flatten(1).float().cpu() for name, values in pooled.items()}

    def _pooled(self, layer: str, values: Tensor, spans: np.ndarray) -> Tensor:
        fields, frames = self.listed[layer].fields, values.shape[-1]
        if frames == 1 or fields is None or self.model.classes.phone_set == "words":
            return values.mean(-1)
        hop, window = self.model.front_end.hop, self.model.front_end.settings.window
        timing = Timing(fields[1].centre(0) * hop + window / 2, fields[1].stride * hop)
        origins = np.array([self.model.locate(*span)[:1] for span in spans.tolist()])
        first, end = timing.select(spans - origins, frames, self.pooling).T[..., None]
        inside = values.new_tensor((first <= np.arange(frames)) & (np.arange(frames) < end))
        return torch.einsum("nurf,nf->nur", values, inside / inside.sum(1, keepdim=True))


class AutoencoderEncoder(Encoder):
    """The layers of an autoencoder's first member."""

    def __init__(
        self, name: str, model: Autoencoder, pooling: str, layers: Sequence[str] | None = None
    ) -> None:
        self.name, self.model, self.network, self.pooling = name, model, model.network, pooling
        self.level = model.front_end.settings.level
        self.layers = {layer: f"output of {layer}" for layer in LAYERS}
        self.choose_layers(layers)
        self.removable = {}
        self.notes = [f"The layers are those of run {model.members[0].number} alone."]

    def passes(self, tokens: Tokens, chosen: np.ndarray) -> Iterator[tuple[int, Pass]]:
        for start in range(0, len(chosen), _BATCH):
            rows = tokens.rows[chosen[start : start + _BATCH]]
            frames = tokens.store.take(np.concatenate([np.arange(*each) for each in rows]))
            ends = np.cumsum(rows[:, 1] - rows[:, 0])
            spans = np.stack([np.append(0, ends[:-1]), ends], axis=1)
            ranges = Timing(0.5, 1).select(spans, len(frames), self.pooling)
            yield len(rows), partial(self._vectors, self.model.inputs(frames), ranges)

    @torch.no_grad()
    def _vectors(self, frames: Tensor, ranges: np.ndarray) -> Vectors:
        with capturing(self.network, self.layers) as found:
            self.network(frames)
        return {layer: pool(found[layer][0], ranges) for layer in self.layers}
