"""wav2vec 2.0, HuBERT, WavLM and Whisper's encoder, through transformers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from phonecnn.corpus.account import some
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.encoders.sequence import Chunking, SequenceEncoder, standardised
from phonecnn.encoders.weights import UNUSED, load_weights
from phonecnn.errors import UserError, require
from phonecnn.layers.fields import Field
from phonecnn.layers.layer import Layer
from phonecnn.layers.timing import Timing
from phonecnn.seeding import seeded

FAMILIES = ("wav2vec2", "hubert", "wavlm", "whisper")


class HubEncoder(SequenceEncoder):
    """Layer 0 is the input of the first transformer block, and layer k the output of block k.

    The last layer is always the encoder's output, so it has had any final layer norm.
    """

    network: Any

    def __init__(self, name: str, network: Any, extractor: Any, chunking: Chunking) -> None:
        config, self.extractor = network.config, extractor
        if config.model_type == "whisper":
            window, inside, normed = extractor.n_samples, "", True
            # Its STFT and both convolutions are padded alike on both sides.
            timing, stem = Timing(0, 2 * extractor.hop_length), ["conv1", "conv2"]
        else:
            window, inside, normed, field = None, "encoder.", config.do_stable_layer_norm, Field()
            for kernel, stride in zip(config.conv_kernel, config.conv_stride, strict=True):
                field = field.through(kernel, stride)
            timing = Timing(field.size / 2, field.stride)
            stem = ["feature_extractor", "encoder.pos_conv_embed"]
        count = len(network.get_submodule(f"{inside}layers"))
        blocks = [f"{inside}layers.{index}" for index in range(count)]
        ends = [*blocks[:-1], f"{inside}layer_norm" if normed else blocks[-1]]
        layer = partial(Layer, shape=(config.hidden_size,), time_axis=1, timing=timing)
        layers = [layer("0", blocks[0], before=True)]
        layers += [layer(str(number), module) for number, module in enumerate(ends, 1)]
        super().__init__(network.eval(), layers, name, chunking, window)
        self.removable = {str(k): layer(str(k), block) for k, block in enumerate(blocks, 1)}
        self.stages = [*stem, *blocks]
        norm = (
            f"Layer {count} alone has also had the encoder's final layer norm."
            if normed
            else "This encoder has no layer norm after its last block."
        )
        self.notes = [
            "Layer 0 is the input of the first transformer block, and layer k is the output of "
            f"block k. {norm}"
        ]

    @property
    def depths(self) -> list[float]:
        return [int(layer) / (len(self.known) - 1) for layer in self.layers]

    def choose_layers(self, names: Sequence[Any] | None) -> None:
        """Blocks beyond the last layer that is read cannot be skipped: nothing would notice."""
        super().choose_layers(names)
        self.removable = dict(islice(self.removable.items(), int(self.code_layer)))

    def prepare(self, waveform: Tensor) -> Tensor:
        """Do in torch what the model's own feature extractor does, so that it has a gradient."""
        extractor = self.extractor
        if self.window is None:
            return standardised(waveform) if extractor.do_normalize else waveform
        padded = nn.functional.pad(waveform, (0, self.window - len(waveform)))
        hann = torch.hann_window(extractor.n_fft, device=padded.device)
        spectrum = torch.stft(
            padded, extractor.n_fft, extractor.hop_length, window=hann, return_complex=True
        )
        power = torch.view_as_real(spectrum[:, :-1]).square().sum(-1)
        bands = (power.new_tensor(extractor.mel_filters.T) @ power).clamp(min=1e-10).log10()
        return (torch.maximum(bands, bands.max().detach() - 8) + 4) / 4

    def describe(self) -> dict[str, Any]:
        config = self.network.config.to_json_string(use_diff=True)
        return super().describe() | {"config": config, "input": self.extractor.to_json_string()}

    def _untrained_network(self, seed: int) -> nn.Module:
        """transformers keeps its rules in the constructor, and not in `reset_parameters`."""
        with seeded(seed, "untrained"):
            return type(self.network)(self.network.config).to(self.network.device).eval()


def open_hub_model(
    name: str, chunking: Chunking, weights: str | None = None, prefix: str = ""
) -> HubEncoder:
    """Load a model by its name on the Hugging Face hub, or from a folder. No code is fetched."""
    with _transformers(name) as library:
        config = library.AutoConfig.from_pretrained(name, trust_remote_code=False)
        require(
            config.model_type in FAMILIES,
            f"hf:{name} is a {config.model_type} model, and the families that load by name are "
            f"{', '.join(FAMILIES)}. Wrap it in an nn.Module, and give that by _target_.",
        )
        extractor = library.AutoFeatureExtractor.from_pretrained(name, trust_remote_code=False)
        model, report = library.AutoModel.from_pretrained(
            name, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
        )
    require(
        extractor.sampling_rate == SAMPLE_RATE,
        f"hf:{name} takes audio at {extractor.sampling_rate} Hz. Choose a model for 16 kHz.",
    )
    network = model.encoder if config.model_type == "whisper" else model
    if weights is not None:
        load_weights(network, weights, prefix)
    else:
        missing = [x for x in report["missing_keys"] if not x.startswith((UNUSED, "decoder."))]
        require(
            not missing,
            f"hf:{name} lacks {len(missing)} of the encoder's tensors, such as {some(missing, 2)}. "
            "If its keys have a wrapper's prefix, give the file as weights, with weights_prefix.",
        )
    title = f"{config.model_type} ({Path(name).name})" if Path(name).is_dir() else name
    if weights is not None:
        title += f" (with {Path(weights).name})"
    return HubEncoder(title, network, extractor, chunking)


@contextmanager
def _transformers(name: str) -> Iterator[Any]:
    try:
        import transformers
    except ImportError:
        raise UserError(
            "A source that starts with hf: needs the transformers extra. Install it with "
            "pip install transformers"
        ) from None
    # Its warnings are about missing heads and weights, which are checked here.
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        with seeded(0, "loading"):
            yield transformers
    except UserError:
        raise
    except Exception as error:
        raise UserError(
            f"hf:{name} does not load. Give a model's name on the hub, or a folder that holds its "
            "config.json, preprocessor_config.json and weights. Code that comes with a model is "
            f"never run. transformers says: {str(error).strip().splitlines()[0]}"
        ) from error
    finally:
        transformers.logging.set_verbosity(verbosity)
