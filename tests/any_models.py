"""Tiny models of every family, and the command that analyses them."""

import json

import numpy as np
import pytest
import torch
from torch import nn

from phonecnn.report import writing
from phonecnn.run.config.arguments import Arguments
from phonecnn.run.sweep.running import run_command
from phonecnn.subject.probing import probe_layer
from tests.commands import QUICK, SMALL_CORPUS

WITH_FRONT = (
    *("wav2vec2", "stable", "hubert", "wavlm"),
    *("data2vec-audio", "unispeech-sat", "wav2vec2-conformer"),
)
TRANSFORMERS = (*WITH_FRONT, "wav2vec2-bert", "whisper", "parakeet_ctc")
CODECS = ("encodec", "dac", "mimi")
FAMILIES = (*TRANSFORMERS, *CODECS)
LAYERS_ONLY = ["analyses.units=null", "analyses.lens=null", "analyses.recordings=null"]
BRIEF = [
    "ask=all",
    "analyses.ablation.draws=2",
    "analyses.units.cards=2",
    "analyses.units.top=1",
    "analyses.continua.voices=1",
    "analyses.recordings.sentences=1",
    "analyses.dictionary.steps=5",
    "analyses.dictionary.cards=6",
    "analyses.dictionary.switch_off=1",
    "analyses.dictionary.tape_seconds=5",
]
OWN = ["+source._target_=tests.any_models.Net", "layers=[conv,block,rnn]", "frame_rate=100"]


@pytest.fixture
def blank_figures(monkeypatch):
    """Save the time that drawing takes, in tests that look at no figure."""

    def touch(folder, figure, *_):
        for path in writing.figure_paths(folder, figure):
            path.parent.mkdir(exist_ok=True)
            path.touch()

    monkeypatch.setattr(writing, "write_figure", touch)


def analyze(output, *overrides, multirun=False, corpus=SMALL_CORPUS):
    """Run the analyze command in this process. A later override replaces an earlier one."""
    typed = [*corpus, *QUICK, *overrides, f"output_dir={output}"]
    run_command("analyze", Arguments(typed, multirun))
    return output


def batch_vectors(encoder, tokens, layer):
    batches = encoder.batches(tokens, np.arange(len(tokens)))
    return [encoder.vectors(batch, [encoder.layer(layer)])[layer] for batch in batches]


def hear(encoder, waveform, spans, pooling="middle_third", **options):
    return encoder.vectors(encoder.batch_of(waveform, spans), encoder.usual, pooling, **options)


def save_tiny(family, folder, seed=0, blocks=2, **changes):
    """Save a model with random weights and the family's true kernels and strides."""
    import transformers

    torch.manual_seed(seed)
    kind, settings, extractor = _tiny(family, blocks, transformers)
    config = transformers.AutoConfig.for_model(kind, **settings | changes)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    extractor.save_pretrained(folder)
    return folder


def save_recogniser(family, folder, blank=0.0, **changes):
    """Save a tiny model with a random CTC head over a few letters, and a bias for the `blank`."""
    import transformers

    torch.manual_seed(0)
    symbols = ["<pad>", "<s>", "</s>", "<unk>", "|", *"ABDEGIKOPSTZ"]
    kind, settings, extractor = _tiny(family, 2, transformers)
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(symbols), **settings | changes)
    model = transformers.AutoModelForCTC.from_config(config)
    model.lm_head.bias.data[0] += blank
    model.save_pretrained(folder)
    extractor.save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps({x: k for k, x in enumerate(symbols)}))
    transformers.Wav2Vec2CTCTokenizer(folder / "vocab.json").save_pretrained(folder)
    return folder


def _tiny(family, blocks, transformers):
    """Give the `model_type`, the settings of the config, and the feature extractor."""
    sizes = {"hidden_size": 16, "num_hidden_layers": blocks, "intermediate_size": 16}
    sizes |= {"num_attention_heads": 2, "initializer_range": 0.2}
    codebook = {"codebook_size": 4, "codebook_dim": 16}
    if family == "whisper":
        sizes = {"layers": blocks, "attention_heads": 1, "ffn_dim": 16}
        both = {f"{side}_{key}": x for side in ("encoder", "decoder") for key, x in sizes.items()}
        settings = {"d_model": 16, "init_std": 0.2, **both}
        return family, settings, transformers.WhisperFeatureExtractor()
    if family == "wav2vec2-bert":
        return family, sizes, transformers.SeamlessM4TFeatureExtractor()
    if family.startswith("parakeet"):
        sizes |= {"subsampling_conv_channels": 4}
        settings = sizes if family == "parakeet_encoder" else {"encoder_config": sizes}
        try:
            return family, settings, transformers.ParakeetFeatureExtractor()
        except ImportError:
            pytest.skip("This version of transformers needs librosa for Parakeet.")
    if family == "encodec":
        settings = {"hidden_size": 16, "num_filters": 2, **codebook}
        return family, settings, transformers.EncodecFeatureExtractor()
    if family == "dac":
        settings = {"encoder_hidden_size": 2, "decoder_hidden_size": 16, "n_codebooks": 1}
        settings |= {"sampling_rate": 44_100, **codebook}
        return family, settings, transformers.DacFeatureExtractor(sampling_rate=44_100)
    if family == "mimi":
        sizes |= {"num_filters": 2, "num_key_value_heads": 2, "upsample_groups": 16, **codebook}
        sizes |= {"num_quantizers": 2, "vector_quantization_hidden_dimension": 16}
        return (
            family,
            sizes | {"layer_scale_initial_scale": 1.0},
            transformers.EncodecFeatureExtractor(),
        )
    sizes |= {"conv_dim": [8] * 7, "num_conv_pos_embeddings": 4, "num_conv_pos_embedding_groups": 2}
    if family == "stable":
        family = "wav2vec2"
        sizes |= {"do_stable_layer_norm": True, "feat_extract_norm": "layer"}
    return family, sizes, transformers.Wav2Vec2FeatureExtractor()


class Net(nn.Module):
    """A user's model: a spectrogram inside, time on several axes, and a tuple as an output."""

    def __init__(self, width=12):
        super().__init__()
        self.conv = nn.Conv1d(33, width, 3, padding=1)
        self.block = nn.Sequential(nn.Conv1d(width, width, 1), nn.ReLU())
        self.rnn = nn.GRU(width, 8)

    def forward(self, waveforms):
        window = torch.hann_window(64, device=waveforms.device)
        spectrum = torch.stft(waveforms, 64, 160, window=window, return_complex=True)
        hidden = self.block(self.conv((100 * spectrum.abs()).log1p()))
        return self.rnn(hidden.permute(2, 0, 1))[0]


def scores_of(subject, layer):
    """Give a layer's accuracy or R² for each of the subject's targets."""
    probes = probe_layer(subject, layer, subject.targets)
    return {each.target.name: each.score(subject.token_arrays.speaker) for each in probes}
