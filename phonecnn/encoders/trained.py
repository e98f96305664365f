"""The models that phonecnn trains, which see tokens just as their data modules store them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self, cast

import numpy as np
import torch
from torch import Tensor, nn

from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.data.items import Items
from phonecnn.data.tokens import Tokens
from phonecnn.encoders.base import Convnet, Encoder, TokenBatch
from phonecnn.encoders.heads import ClassHead, Head
from phonecnn.layers.hooks import skippable
from phonecnn.layers.layer import Layer
from phonecnn.layers.timing import Timing
from phonecnn.layers.tracing import list_layers
from phonecnn.layers.units import unit_layers
from phonecnn.models.autoencoders.base import Autoencoder
from phonecnn.models.autoencoders.stacks import LAYERS, Stack
from phonecnn.models.classifier import Classifier

_BATCH = 256


class ClassifierEncoder(Encoder):
    """A classifier, whose layers are by default its ReLUs. `listed` has all its modules."""

    model: Classifier
    notes = ("In a convolutional layer, each channel counts once for each frequency.",)

    def __init__(self, model: Classifier) -> None:
        self.model, self.longest, network = model, model.front_end.longest, model.network
        self.listed = self._list_layers()
        runs = Counter(layer.name for layer in self.listed)
        layers = [self._timed(layer) for layer in self.listed if runs[layer.name] == 1]
        super().__init__(network, layers, model.kind, model.front_end.settings.level)
        self.output = Layer("(logits)", "")
        self._hidden = self._usual_names() or [*self.known]
        self.choose_layers(self._hidden)
        blank = next(network.parameters()).new_zeros(1, *model.input_shape)
        parts = [Layer(name, name) for name in self._blocks(network)]
        with torch.no_grad():
            self.removable = skippable(network, blank, parts)

    @property
    def code_layer(self) -> str:
        return self._hidden[-1]

    @property
    def head(self) -> Head:
        assert self.output
        return ClassHead(self.output, self.model.classes.scored_as)

    def layer(self, name: str | int | Layer) -> Layer:
        """A block that is no layer itself stands for its last layer."""
        inside = [x for x in self.known if isinstance(name, str) and x.startswith(f"{name}.")]
        return super().layer(inside[-1] if inside and name not in self.known else name)

    def batches(self, tokens: Tokens, chosen: np.ndarray) -> Iterator[TokenBatch]:
        for start in range(0, len(chosen), _BATCH):
            own = chosen[start : start + _BATCH]
            yield self._batch(tokens.store.take(tokens.rows[own, 0]), tokens.spans[own])

    def batch_of(self, waveform: np.ndarray, spans: np.ndarray) -> TokenBatch:
        stored = self.model.form.stored(self.model.front_end.levelled(waveform), spans)
        return self._batch(stored, spans)

    def as_convnet(self, training: Items, names: Sequence[str] | None) -> Convnet:
        model = self.model
        return Convnet(
            encoder=self,
            layers=unit_layers(self.network, model.input_shape, names, self.listed),
            front_end=model.front_end,
            read=lambda items, chosen: self._inputs(items.read(chosen)),
            locate=model.form.locate,
            own_frames=model.form.own_frames,
        )

    def _list_layers(self) -> list[Layer]:
        return list_layers(self.model.network, self.model.input_shape)

    def _blocks(self, module: nn.Module) -> Iterator[str]:
        return (name for name, _ in module.named_children())

    def _usual_names(self) -> list[str]:
        return [layer.name for layer in self.known.values() if layer.kind == "relu"]

    def _inputs(self, stored: Tensor) -> Tensor:
        return self.model.inputs(stored).to(next(self.network.parameters()).dtype)

    def _batch(self, stored: Tensor, spans: np.ndarray) -> TokenBatch:
        origins = np.array([self.model.form.locate(*span)[:1] for span in spans.tolist()])
        return TokenBatch(self._inputs(stored), np.arange(len(spans)), spans - origins)

    def _timed(self, layer: Layer) -> Layer:
        """A word may lie anywhere in its clip, so there a layer gets no timing."""
        if layer.fields is None or self.model.form.name == "clips":
            return layer
        field, front_end = layer.fields[1], self.model.front_end
        first = field.centre(0) * front_end.hop + front_end.settings.window / 2
        return replace(layer, timing=Timing(first, field.stride * front_end.hop))


class AutoencoderEncoder(Encoder):
    """The layers of an autoencoder's first run."""

    model: Autoencoder

    def __init__(self, model: Autoencoder) -> None:
        self.model = self.ensemble = model
        self.timing = Timing(model.front_end.settings.window / 2, model.front_end.hop)
        layers = [Layer(name, name, time_axis=1, timing=self.timing) for name in LAYERS]
        super().__init__(model.network, layers, model.kind, model.front_end.settings.level)
        self.stage = model.stage
        self.notes = [f"The layers are those of run {model.members[0].number} alone."]

    @property
    def code_layer(self) -> str:
        return self.model.code_layer

    def batches(self, tokens: Tokens, chosen: np.ndarray) -> Iterator[TokenBatch]:
        """Join the tokens' stored frames as if they were one recording."""
        for start in range(0, len(chosen), _BATCH):
            rows = tokens.rows[chosen[start : start + _BATCH]]
            frames = tokens.store.take(np.concatenate([np.arange(*each) for each in rows]))
            ends = np.cumsum(rows[:, 1] - rows[:, 0])
            edges = np.stack([np.append(0, ends[:-1]), ends], axis=1) - 0.5
            spans = self.timing.first + edges * self.timing.hop
            yield TokenBatch(self.model.inputs(frames), np.zeros(len(rows), np.int64), spans)

    def untrained(self, seed: int) -> Self:
        twin = super().untrained(seed)
        twin.model = twin.ensemble = self.model.at_start()
        twin.model.network, twin.model.stage = cast(Stack, twin.network), self.stage
        return twin

    def recording_pieces(
        self, waveform: np.ndarray, layers: Sequence[Layer], rate: int = SAMPLE_RATE
    ) -> Iterator[dict[str, Tensor]]:
        inputs = self.model.inputs(self.model.frames(waveform, rate))
        yield {name: values[0] for name, values in self.run(inputs, layers).items()}
