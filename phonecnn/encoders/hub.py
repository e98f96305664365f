"""The encoder of a published model of any of `hub_families`, through transformers."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

from torch import Tensor, nn

from phonecnn.corpus.account import some
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.encoders.base import TokenBatch, Vectors
from phonecnn.encoders.heads import Head
from phonecnn.encoders.hub_families import FAMILIES, Step, Transformer
from phonecnn.encoders.hub_loading import Loaded, Release, has_adapters, load_head, load_model
from phonecnn.encoders.sequence import Chunking, SequenceEncoder
from phonecnn.encoders.weights import UNUSED, load_weights
from phonecnn.errors import UserError, require
from phonecnn.layers.fields import Field
from phonecnn.layers.layer import Layer
from phonecnn.layers.timing import Timing
from phonecnn.seeding import seeded

_FRONT_DEPTH = 0.5
_AS_PUBLISHED = Release()
_OTHER_WEIGHTS = (
    "The file in weights is loaded into the encoder alone, which the published head may not fit. "
    "Give the whole model's folder as the source."
)


class HubEncoder(SequenceEncoder):
    """Layer 0 is the input of the first transformer block, and layer k the output of block k.

    The last block's layer has had any final layer norm. The convolutions in front of a transformer,
    and a codec's residual units, are analysed only if they are named. `fields` holds what each
    layer hears through its convolutions alone, in samples at `sample_rate`.
    """

    network: Any
    batch_seconds = 30

    def __init__(self, name: str, loaded: Loaded, chunking: Chunking, release: Release) -> None:
        model, self.extractor, self.release = loaded.model, loaded.extractor, release
        self.config, self.architecture, self.commit = model.config, type(model), loaded.commit
        self.family = FAMILIES[model.config.model_type]
        self.sample_rate = self.extractor.sampling_rate
        network = self.family.part(model)
        self.layout = layout = self.family.layout(network, self.extractor)
        self.fields: dict[str, Field] = {}
        front = [self._step_layer(step) for step in layout.front]
        states, blocks = self._block_layers(network, layout.transformer)
        back = [self._step_layer(step) for step in layout.back]
        window = layout.window and layout.window * SAMPLE_RATE // self.sample_rate
        super().__init__(network.eval(), [*front, *states, *back], name, chunking, window)
        if layout.transformer:
            self.stages = [*layout.transformer.stem, *(block.module for block in blocks)]
            self.stages += filter(None, [layout.transformer.norm])
            self._blocks, self._usual = blocks, [x.name for x in (*states, *back)]
        else:
            self._blocks = [self.known[step.name] for step in layout.front if step.skippable]
            self._usual = [name for name in self.known if not name.startswith("res")]
        self.choose_layers(None)
        self._states = states
        self.open_head: Callable[[], Head | str] = lambda: "The model has no output of its own."

    @property
    def head(self) -> Head | str:
        return self.open_head() if self.drawn is None else "An untrained copy has no head."

    @property
    def lens_layers(self) -> list[str]:
        return [layer.name for layer in self._states]

    def as_last(self, layer: str, values: Tensor) -> Tensor:
        """The last layer alone has had any final layer norm."""
        norm = self.layout.transformer and self.layout.transformer.norm
        is_last = layer == self._states[-1].name
        return self.network.get_submodule(norm)(values) if norm and not is_last else values

    @property
    def depths(self) -> list[float]:
        """The convolutions in front of a transformer lie below 0, however many blocks it has."""
        names, front = list(self.known), len(self.layout.front) if self.layout.transformer else 0
        places = [names.index(layer) - front for layer in self.layers]
        last = len(names) - front - 1
        return [x / last if x >= 0 else _FRONT_DEPTH * x / front for x in places]

    def choose_layers(self, names: Sequence[Any] | None) -> None:
        """Blocks beyond the last layer that is read cannot be skipped: nothing would notice."""
        super().choose_layers(self._usual if names is None else names)
        order = list(self.known)
        reached = order[: order.index(self.code_layer) + 1]
        self.removable = {block.name: block for block in self._blocks if block.name in reached}
        self.notes = [*self._notes_on_layers(), *self._notes_on_model()]

    def prepare(self, waveform: Tensor) -> Tensor:
        return self.family.prepare(self.extractor, waveform)

    def vectors(
        self, batch: TokenBatch, read: Collection[Layer], *more: Any, **options: Any
    ) -> Vectors:
        """A caller may hold the layers of the trained model, whose frames have other times."""
        timed = [replace(x, timing=self.known.get(x.name, x).timing) for x in read]
        return super().vectors(batch, timed, *more, **options)

    def untrained(self, seed: int) -> Self:
        """Only training makes a causal frame heed its own step, and not all its field alike."""
        twin = super().untrained(seed)
        twin.known = {
            name: replace(layer, timing=self._timing(self.fields[name], own_step=False))
            for name, layer in self.known.items()
        }
        twin.layers = {name: twin.known[name] for name in self.layers}
        return twin

    def describe(self) -> dict[str, Any]:
        config, extractor = self.config.to_json_string(use_diff=True), self.extractor
        described = {"config": config, "input": extractor.to_json_string()}
        return super().describe() | described | self.release.chosen

    def _untrained_network(self, seed: int) -> nn.Module:
        """transformers keeps its rules in the constructor, and not in `reset_parameters`."""
        network, device = self.network, next(self.network.parameters()).device
        with seeded(seed, "untrained"):
            if hasattr(network, "config"):
                return type(network)(network.config).to(device).eval()
            return self.family.part(self.architecture(self.config)).to(device).eval()

    def _timing(self, field: Field, own_step: bool) -> Timing:
        """Put a frame in the middle of its field, or of the last step of time that it hears."""
        centre = field.start + field.size - (field.stride if own_step else field.size) / 2
        return Timing(*(x * SAMPLE_RATE / self.sample_rate for x in (centre, field.stride)))

    def _step_layer(self, step: Step) -> Layer:
        self.fields[step.name] = step.field
        timing = self._timing(step.field, own_step=self.layout.causal)
        return Layer(step.name, step.module, shape=(step.units,), time_axis=2, timing=timing)

    def _block_layers(
        self, network: nn.Module, transformer: Transformer | None
    ) -> tuple[list[Layer], list[Layer]]:
        """Give the hidden states, and the blocks themselves."""
        if transformer is None:
            return [], []
        count = len(list(network.get_submodule(transformer.blocks).children()))
        self.fields |= {str(k): transformer.field for k in range(count + 1)}
        width = getattr(network, "config", self.config).hidden_size
        timing = self._timing(transformer.field, own_step=self.layout.causal)
        layer = partial(Layer, shape=(width,), time_axis=1, timing=timing)
        blocks = [layer(str(k + 1), f"{transformer.blocks}.{k}") for k in range(count)]
        last = layer(str(count), transformer.norm or blocks[-1].module)
        return [layer("0", blocks[0].module, before=True), *blocks[:-1], last], blocks

    def _notes_on_layers(self) -> list[str]:
        notes, steps = [], (*self.layout.front, *self.layout.back)
        if transformer := self.layout.transformer:
            norm = (
                f"Layer {len(self._blocks)} alone has also had the encoder's final layer norm."
                if transformer.norm
                else "This encoder has no layer norm after its last block."
            )
            notes.append(
                "Layer 0 is the input of the first transformer block, and layer k is the output of "
                f"block k. {norm}"
            )
        if "latent" in self.layers:
            notes.append("The layer latent is what the quantiser gets.")
        ms = 1000 / self.sample_rate
        if reaches := [
            f"{step.name}, {step.field.size * ms:.4g} ms every {step.field.stride * ms:.3g} ms"
            for step in steps
            if step.name in self.layers
        ]:
            notes.append(f"Through the convolutions alone, a frame hears: {'; '.join(reaches)}.")
        if self.layout.causal:
            notes.append(
                "The model is causal, so a frame's time is the middle of the last step that it "
                "hears. In the untrained copy it is the middle of all that its convolutions hear."
            )
        return notes

    def _notes_on_model(self) -> list[str]:
        notes = []
        if self.sample_rate != SAMPLE_RATE:
            notes.append(
                f"The model hears each file at {self.sample_rate / 1000:g} kHz, resampled from the "
                "file's own rate. The log-mel control, the units' maps and the synthetic stimuli "
                "have nothing above 8 kHz, and neither has a file at 16 kHz."
            )
        if self.release.language:
            notes.append(f"It has its adapters for the language {self.release.language}.")
        elif has_adapters(self.config):
            notes.append(
                "It has the adapters that are stored with its weights, which in MMS's recognisers "
                "are those for English. language= chooses others."
            )
        if self.commit:
            notes.append(f"The model is that of commit {self.commit} on the hub.")
        return notes


def open_hub_model(
    name: str,
    chunking: Chunking,
    weights: str | None = None,
    prefix: str = "",
    release: Release = _AS_PUBLISHED,
) -> HubEncoder:
    """Load a model by its name on the Hugging Face hub, or from a folder."""
    require(
        not (weights and release.language),
        "weights would replace the adapters that language chooses. Give one of the two.",
    )
    loaded, folder = load_model(name, release), Path(name)
    title = (loaded.model.config.model_type if folder.is_dir() else name) + release.suffix
    if folder.is_dir():
        title += f" ({folder.name})"
    if weights is not None:
        title += f" (with {Path(weights).name})"
    encoder = HubEncoder(title, loaded, chunking, release)
    if weights is not None:
        load_weights(encoder.network, weights, prefix)
        encoder.open_head = lambda: _OTHER_WEIGHTS
    elif missing := _missing(loaded, encoder.network):
        raise UserError(
            f"hf:{name} lacks {len(missing)} of the encoder's tensors, such as {some(missing, 2)}. "
            "If its keys have a wrapper's prefix, give the file as weights, with weights_prefix."
        )
    elif encoder.lens_layers:
        last = encoder.layer(encoder.lens_layers[-1])
        encoder.open_head = cache(partial(load_head, name, release, encoder.config, last))
    return encoder


def _missing(loaded: Loaded, network: nn.Module) -> list[str]:
    """Name the tensors that the files lack, other than those of heads and decoders."""
    inside = {id(tensor) for tensor in network.state_dict(keep_vars=True).values()}
    tensors = loaded.model.state_dict(keep_vars=True)
    return sorted(x for x in loaded.missing if id(tensors.get(x)) in inside and x != UNUSED)
