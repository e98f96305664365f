"""What analyses need of a model, whatever its family."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.data.items import Items
from phonecnn.data.tokens import Tokens
from phonecnn.encoders.heads import Head
from phonecnn.errors import UserError, require
from phonecnn.features.front_end import FrontEnd
from phonecnn.layers.hooks import SKIP, AnyEdit, run_network
from phonecnn.layers.layer import Layer, layer_names
from phonecnn.layers.timing import pool
from phonecnn.layers.untrained import untrained_copy
from phonecnn.models.autoencoders.base import Autoencoder
from phonecnn.models.base import SpeechModel
from phonecnn.seeding import derive_seed
from phonecnn.stats.device import CPU

Vectors = dict[str, Tensor]
"""By layer, (tokens, units) as float32 on the CPU."""
Edits = Mapping[str, AnyEdit]
"""By the name of a layer, a function of its frames, or `SKIP`."""


@dataclass(frozen=True)
class TokenBatch:
    """The `inputs` of one pass, and the tokens that lie in them.

    A token is the samples `spans` (n, 2) of the input `item` (n,). Where inputs are padded,
    `samples` (n,) says how much of each token's input is audio.
    """

    inputs: Tensor
    item: np.ndarray
    spans: np.ndarray
    samples: np.ndarray | None = None

    def places(self, layer: Layer, frames: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give the item, the frame and the token's place in the batch, for every token's frames."""
        count = np.full(len(self.item), frames)
        ranges = np.stack([0 * count, count], axis=1)
        if layer.timing:
            if self.samples is not None:
                count = layer.timing.frames_in(self.samples).clip(max=frames)
            ranges = layer.timing.select(self.spans, count, "whole")
        token = np.repeat(np.arange(len(ranges)), ranges[:, 1] - ranges[:, 0])
        return self.item[token], np.concatenate([np.arange(*each) for each in ranges]), token


class Encoder:
    """A network with named layers, which hears recordings at a `features.level`.

    Analyses ask these attributes what a model can do, and never its class.
    """

    output: Layer | None = None
    """The logits of the corpus's classes, if the model gives any."""
    model: SpeechModel | None = None
    """The model that phonecnn trained, which has then heard all but the test speakers."""
    ensemble: Autoencoder | None = None
    """Independent runs that each rebuild their input frame by frame."""
    takes_waveforms = False
    """Whether it hears whole recordings, with a gradient back to their samples."""
    sample_rate = SAMPLE_RATE
    """The rate at which it hears. Spans and frames' times still count samples at 16 kHz."""
    costly = False
    """Whether its vectors are worth caching, and its passes worth saving."""
    stage = 1
    """The stage of training that it is in."""
    longest = np.inf
    """The most samples that a token may have."""
    stages: Sequence[str] = ()
    """Modules that run in turn and never change their inputs, so their outputs can be reused."""
    drawn: int | None = None
    """The seed of its weights, if it is an untrained copy."""
    notes: Sequence[str] = ()
    caveats: Sequence[str] = ()
    """What limits every finding about it."""

    def __init__(
        self,
        network: nn.Module,
        layers: Collection[Layer] = (),
        name: str = "",
        level: str = "relative",
    ) -> None:
        self.network, self.name, self.level = network, name, level
        self.known = {layer.name: layer for layer in layers}
        """Every layer that can be read."""
        self.layers = self.known
        """Those that are analysed, in the order that they run."""
        self.removable: dict[str, Layer] = {}
        """The blocks that can be skipped."""
        self.edits: list[tuple[Layer, AnyEdit]] = []

    @property
    def has_frames(self) -> bool:
        """Tell whether it gives frames for a whole recording, and not one segment at a time."""
        return bool(self.takes_waveforms or self.ensemble)

    @property
    def public_name(self) -> str:
        """Leave out the name of a folder, which follows in brackets."""
        return self.name.partition(" (")[0]

    @property
    def device(self) -> torch.device:
        tensors = chain(self.network.parameters(), self.network.buffers())
        return next((each.device for each in tensors), CPU)

    @property
    def gpu_or_cpu(self) -> torch.device:
        """Give the device for statistics, which need float64: its own, if that is CUDA's."""
        return self.device if self.device.type == "cuda" else CPU

    @property
    def depths(self) -> list[float] | None:
        """Give each layer's place in the whole network, up to 1 at its end, if that is known."""
        return None

    @property
    def code_layer(self) -> str:
        """Name the layer that an analysis of one layer takes by default."""
        return list(self.layers)[-1]

    @property
    def usual(self) -> list[Layer]:
        """Give what one pass reads: the layers that are analysed, and any output."""
        return [*self.layers.values(), *filter(None, [self.output])]

    @property
    def head(self) -> Head | str:
        """Give what makes the model's own output, or else a sentence that says why nothing does."""
        return "The model has no output of its own that phonecnn can read."

    @property
    def lens_layers(self) -> list[str]:
        """Name the layers that have the shape of the one that the `head` reads."""
        return []

    def as_last(self, layer: str, values: Tensor) -> Tensor:
        """Give the tensor of one of `lens_layers` as the `head` would get it, were it the last."""
        return values

    def layer(self, name: str | int | Layer) -> Layer:
        return name if isinstance(name, Layer) else self.known[layer_names([name], self.known)[0]]

    def choose_layers(self, names: Sequence[Any] | None) -> None:
        if names is not None:
            self.layers = {name: self.known[name] for name in layer_names(names, self.known)}

    def batches(self, tokens: Tokens, chosen: np.ndarray) -> Iterator[TokenBatch]:
        """Cover the chosen tokens, which are rising indices, in order."""
        raise NotImplementedError

    def batch_of(self, waveform: np.ndarray, spans: np.ndarray) -> TokenBatch:
        """Give the spans (n, 2) of a short recording that is not in the corpus."""
        raise NotImplementedError

    def recording_frames(
        self, waveform: np.ndarray, layer: Layer, rate: int = SAMPLE_RATE
    ) -> Tensor:
        """Give a layer's (frames, units) for a whole recording that is at the right `level`.

        Read it at `sample_rate`, and give that as its `rate`, for the model to hear all it can.
        """
        pieces = self.recording_pieces(waveform, [layer], rate)
        return torch.cat([piece[layer.name] for piece in pieces])

    def recording_pieces(
        self, waveform: np.ndarray, layers: Sequence[Layer], rate: int = SAMPLE_RATE
    ) -> Iterator[dict[str, Tensor]]:
        """Give `recording_frames` of several layers bit by bit, each bit by the layer's name."""
        raise UserError(
            f"{self.name} takes one segment at a time, so it has no frames of a whole recording. "
            "Use activations."
        )

    def as_convnet(self, training: Items, names: Sequence[str] | None) -> "Convnet | None":
        """Give it as a network on spectrograms, with the named convolutions or all of them."""
        return None

    def run(
        self,
        inputs: Tensor,
        read: Collection[str | Layer],
        edits: Edits | None = None,
        outputs: dict[str, Any] | None = None,
    ) -> dict[str, Tensor]:
        """Give the tensors of the layers in `read`, and compute nothing after the last.

        Calls on the same inputs may share a dict of `outputs`. Each then runs only the stages after
        its first edit.
        """
        changes = [*self.edits, *self._located(edits or {})]
        layers = [self.layer(each) for each in read]
        reusable = [
            stage
            for stage in (self._stages_before(changes) if outputs is not None else ())
            if not any(layer.module.startswith(f"{stage}.") for layer in layers)
        ]
        return run_network(self.network, inputs, layers, changes, reusable, outputs)

    @torch.no_grad()
    def vectors(
        self,
        batch: TokenBatch,
        read: Collection[Layer],
        pooling: str | Sequence[str] = "middle_third",
        edits: Edits | None = None,
        outputs: dict[str, Any] | None = None,
    ) -> Vectors:
        """Give each token's vector: the mean of the frames that `Timing.select` chooses for it.

        A layer without a `timing` is averaged over all its frames. The vectors of several poolings
        stand side by side.
        """
        found, vectors = self.run(batch.inputs, read, edits, outputs), {}
        poolings = [pooling] if isinstance(pooling, str) else pooling
        for layer in read:
            frames = layer.frames(found[layer.name])
            count: Any = frames.shape[1]
            if layer.timing is None:
                means = frames.mean(1)[torch.from_numpy(batch.item)].float().cpu()
                vectors[layer.name] = means.repeat(1, len(poolings))
                continue
            if batch.samples is not None:
                count = layer.timing.frames_in(batch.samples).clip(max=count)
            ranges = [layer.timing.select(batch.spans, count, each) for each in poolings]
            vectors[layer.name] = torch.cat([pool(frames, batch.item, x) for x in ranges], dim=1)
        return vectors

    def untrained(self, seed: int) -> Self:
        """A copy of an untrained copy is another draw, and so can be its control."""
        twin = copy(self)
        twin.drawn = seed if self.drawn is None else derive_seed(seed, "untrained", self.drawn)
        twin.name, twin.network = f"untrained {self.name}", self._untrained_network(twin.drawn)
        return twin

    def edited(self, edits: Edits) -> Self:
        twin = copy(self)
        twin.name, twin.edits = f"edited {self.name}", [*self.edits, *self._located(edits)]
        return twin

    def describe(self) -> dict[str, Any]:
        """Give plain values that change whenever the vectors would, unless it is edited."""
        return {"weights": weights_digest(self.network), "level": self.level}

    def behaviour(self, tokens: Tokens) -> str:
        """Hash what it does on these tokens, if `describe` cannot know all its settings."""
        return ""

    def feeds(self, layer: Layer, later: Layer) -> bool:
        """Say whether a later layer's values depend on this one's."""
        return True

    @torch.no_grad()
    def _changes(self, inputs: Tensor, layer: Layer, later: Layer) -> bool:
        """Try whether one layer feeds another. A user's may lie on parallel branches."""
        trials: list[Edits] = [{}, {layer.name: lambda frames: (frames <= 0).to(frames)}]
        intact, changed = (self.run(inputs.clone(), [later], each)[later.name] for each in trials)
        return layer == later or not torch.equal(intact, changed)

    def _untrained_network(self, seed: int) -> nn.Module:
        return untrained_copy(self.network, seed)

    def _located(self, edits: Edits) -> list[tuple[Layer, AnyEdit]]:
        require(
            not (edits and self.ensemble),
            "An autoencoder computes all its layers at once, so they cannot be edited.",
        )
        require(isinstance(edits, Mapping), "Give the edits as a dict, by the name of their layer.")
        found: list[tuple[Layer, AnyEdit]] = []
        for name, edit in edits.items():
            require(
                callable(edit) or (edit == SKIP and str(name) in self.removable),
                f"The edit of {name!r} must be a function of its frames, or {SKIP!r} for one of "
                f"the blocks that can be skipped: {', '.join(self.removable) or 'there is none'}.",
            )
            found.append((self.layer(name) if callable(edit) else self.removable[str(name)], edit))
        return found

    def _stages_before(self, edits: list[tuple[Layer, AnyEdit]]) -> Sequence[str]:
        ends = [
            self.stages.index(layer.module) + (not layer.before)
            if layer.module in self.stages
            else 0
            for layer, _ in edits
        ]
        return self.stages[: min(ends, default=None)]


@dataclass(frozen=True)
class Convnet:
    """A network whose inputs are (n, channels, rows, frames), with a spectrogram as channel 0.

    `layers` are its convolutions and hidden dense layers, and `front_end` knows the axes. `read`
    gives the inputs for some of a split's items. See `Classifier` for `locate` and `own_frames`.
    `note` says how the pictures come about, if the spectrogram is not the network's own.
    """

    encoder: Encoder
    layers: list[Layer]
    front_end: FrontEnd
    read: Callable[[Items, np.ndarray], Tensor]
    locate: Callable[[int, int], tuple[int, int, int]]
    own_frames: Callable[[Tensor], Tensor | None]
    note: str = ""


def weights_digest(network: nn.Module) -> str:
    total = hashlib.sha256()
    for name, values in network.state_dict().items():
        # That vector hides frames in training. Checkpoints often lack it, and then it is random.
        if isinstance(values, Tensor) and not name.endswith("masked_spec_embed"):
            total.update(name.encode())
            total.update(values.cpu().contiguous().flatten().view(torch.uint8).numpy().data)
    return total.hexdigest()
