"""The families of models that load by name: where their layers are, and what their frames hear."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

from torch import Tensor, nn

from phonecnn.encoders import hub_inputs
from phonecnn.errors import require
from phonecnn.layers.fields import Field


class Step(NamedTuple):
    """A layer outside the transformer, whose tensor is (items, units, frames).

    `field` is what its convolutions hear, in samples at the model's own rate.
    """

    name: str
    module: str
    units: int
    field: Field
    skippable: bool = False


class Transformer(NamedTuple):
    """The list of `blocks`, the `field` of a frame that enters them, and any final `norm`.

    `stem` names costly modules that run before the blocks and never change their inputs.
    """

    blocks: str
    field: Field
    stem: Sequence[str]
    norm: str | None = None


@dataclass(frozen=True)
class Layout:
    """A network's `front`, `transformer` and `back`, in the order that they run.

    In a `causal` one no frame hears beyond its own step of time. `window` is the number of
    samples that it always takes, if any.
    """

    front: Sequence[Step] = ()
    transformer: Transformer | None = None
    back: Sequence[Step] = ()
    causal: bool = False
    window: int | None = None


@dataclass(frozen=True)
class Family:
    """How to analyse one architecture.

    `part` takes the encoder from transformers' model, `layout` describes that encoder given its
    feature extractor, and `prepare` is one of `hub_inputs`.
    """

    layout: Callable[[Any, Any], Layout]
    prepare: Callable[[Any, Tensor], Tensor]
    part: Callable[[Any], nn.Module] = lambda model: model


def _wav2vec2(network: Any, extractor: Any) -> Layout:
    config, convolutions = network.config, _members(network, "feature_extractor.conv_layers")
    front = _steps(network, {f"conv{k}": module for k, module in enumerate(convolutions, 1)})
    conformer = config.model_type == "wav2vec2-conformer"
    normed = conformer or getattr(config, "do_stable_layer_norm", False)
    stem = ["feature_extractor", "encoder.pos_conv_embed"]
    norm = "encoder.layer_norm" if normed else None
    return Layout(front, Transformer("encoder.layers", front[-1].field, stem, norm))


def _w2v_bert(network: Any, extractor: Any) -> Layout:
    bands = Field(hub_inputs.KALDI_WINDOW, hub_inputs.KALDI_HOP)
    stacked = bands.through(extractor.stride, extractor.stride)
    return Layout(transformer=Transformer("encoder.layers", stacked, ["feature_projection"]))


def _whisper(network: Any, extractor: Any) -> Layout:
    bands = Field().through(extractor.n_fft, extractor.hop_length, extractor.n_fft // 2)
    field = _through([network.conv1, network.conv2], bands)
    transformer = Transformer("layers", field, ["conv1", "conv2"], "layer_norm")
    return Layout(transformer=transformer, window=extractor.n_samples)


def _parakeet(network: Any, extractor: Any) -> Layout:
    bands = Field().through(extractor.win_length, extractor.hop_length, extractor.win_length // 2)
    field = _through(network.subsampling.modules(), bands)
    return Layout(transformer=Transformer("layers", field, ["subsampling"]))


def _encodec(network: Any, extractor: Any) -> Layout:
    *_, lstm, _, last = _members(network, "layers")
    modules = _seanet(network, "layers") | {"lstm": lstm, "latent": last}
    return Layout(_steps(network, modules, network.layers[0]), causal=network.layers[0].causal)


def _dac(network: Any, extractor: Any) -> Layout:
    modules: dict[str, str] = {}
    for k, block in enumerate(_members(network, "block"), 1):
        modules |= {f"res{3 * (k - 1) + unit}": f"{block}.res_unit{unit}" for unit in (1, 2, 3)}
        modules[f"conv{k}"] = f"{block}.conv1"
    return Layout(_steps(network, modules | {"latent": "conv2"}, network.conv1))


def _mimi(network: Any, extractor: Any) -> Layout:
    first, modules = network.encoder.layers[0], _seanet(network, "encoder.layers")
    front = [step for step in _steps(network, modules, first) if not step.skippable]
    field = _through(network.encoder.modules(), Field())
    back = _steps(network, {"latent": "downsample"}, network.encoder)
    transformer = Transformer("encoder_transformer.layers", field, ["encoder"])
    return Layout(front, transformer, back, causal=first.causal)


def _encodec_encoder(model: Any) -> nn.Module:
    config = model.config
    require(
        config.audio_channels == 1 and not config.chunk_length_s and not config.normalize,
        "This EnCodec takes stereo, or codes its input in chunks or at a scale of its own, as the "
        "model for music does. Choose one like facebook/encodec_24khz.",
    )
    return model.encoder


class _MimiEncoder(nn.Module):
    """Mimi up to its quantiser, with the names that the published weights have."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        # Later versions of transformers keep the three parts in a model of their own.
        nested = hasattr(model.encoder, "encoder_seanet")
        holder = model.encoder if nested else model
        self.encoder = holder.encoder_seanet if nested else holder.encoder
        self.encoder_transformer, self.downsample = holder.encoder_transformer, holder.downsample

    def forward(self, samples: Tensor) -> Tensor:
        states = self.encoder_transformer(self.encoder(samples).mT, use_cache=False)[0]
        return self.downsample(states.mT)

    def load_state_dict(self, state_dict: Mapping[str, Any], *more: Any, **options: Any) -> Any:
        """Also take the names that later versions of transformers give the three parts."""
        published = {}
        for key, values in state_dict.items():
            inner = re.sub(r"^encoder\.(?=encoder_|downsample\.)", "", key)
            published[re.sub(r"^encoder_seanet\.", "encoder.", inner)] = values
        return super().load_state_dict(published, *more, **options)


_WAV2VEC2 = Family(_wav2vec2, hub_inputs.plain_samples)
_PARAKEET = Family(_parakeet, hub_inputs.parakeet_bands, attrgetter("encoder"))
FAMILIES = {
    "wav2vec2": _WAV2VEC2,
    "hubert": _WAV2VEC2,
    "wavlm": _WAV2VEC2,
    "data2vec-audio": _WAV2VEC2,
    "unispeech-sat": _WAV2VEC2,
    "wav2vec2-conformer": _WAV2VEC2,
    "wav2vec2-bert": Family(_w2v_bert, hub_inputs.stacked_kaldi_bands),
    "whisper": Family(_whisper, hub_inputs.whisper_bands, attrgetter("encoder")),
    "parakeet_encoder": Family(_parakeet, hub_inputs.parakeet_bands),
    "parakeet_ctc": _PARAKEET,
    "parakeet_rnnt": _PARAKEET,
    "parakeet_tdt": _PARAKEET,
    "encodec": Family(_encodec, hub_inputs.one_channel, _encodec_encoder),
    "dac": Family(_dac, hub_inputs.one_channel, attrgetter("encoder")),
    "mimi": Family(_mimi, hub_inputs.one_channel, _MimiEncoder),
}
"""By the `model_type` in a model's config."""


def _members(network: nn.Module, name: str) -> list[str]:
    return [f"{name}.{key}" for key, _ in network.get_submodule(name).named_children()]


def _seanet(network: nn.Module, layers: str) -> dict[str, str]:
    """Name the residual units and the strided convolutions of EnCodec's or Mimi's front."""
    modules, counts = {}, {"res": 0, "conv": 0}
    for name in _members(network, layers)[1:-1]:
        module = network.get_submodule(name)
        if hasattr(module, "shortcut") or hasattr(module, "conv"):
            kind = "conv" if hasattr(module, "conv") else "res"
            counts[kind] += 1
            modules[f"{kind}{counts[kind]}"] = name
    return modules


def _steps(
    network: nn.Module, modules: dict[str, str], before: nn.Module | None = None
) -> list[Step]:
    """Follow the field through modules that run in turn, after the convolutions in `before`."""
    steps, units = [], 0
    field = _through(before.modules() if before else [], Field())
    for name, module in modules.items():
        parts = list(network.get_submodule(module).modules())
        field = _through(parts, field)
        units = next((x.out_channels for x in parts[::-1] if isinstance(x, nn.Conv1d)), units)
        steps.append(Step(name, module, units, field, name.startswith(("res", "lstm"))))
    return steps


def _through(modules: Iterable[Any], field: Field) -> Field:
    """Give the field after the convolutions among the modules. Time is their first axis."""
    padding = 0
    for module in modules:
        if hasattr(module, "padding_total"):  # EnCodec and Mimi pad for the convolution inside.
            total = int(module.padding_total)
            padding = total if module.causal else total - total // 2
        elif isinstance(module, nn.Conv1d | nn.Conv2d):
            padding += int(module.padding[0])
            field = field.through(
                module.kernel_size[0], module.stride[0], padding, module.dilation[0]
            )
            padding = 0
    return field
