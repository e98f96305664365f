"""Tiny models of every family, and the command that analyses them."""

import numpy as np
import pytest
import torch
from torch import nn

from phonecnn.report import writing
from phonecnn.run.config.arguments import Arguments
from phonecnn.run.sweep.running import run_command
from tests.commands import QUICK, SMALL_CORPUS

FAMILIES = ("wav2vec2", "stable", "hubert", "wavlm", "whisper")
LAYERS_ONLY = ["analyses.units=null"]
BRIEF = [
    "ask=all",
    "analyses.ablation.draws=2",
    "analyses.units.cards=2",
    "analyses.units.top=1",
    "analyses.continua.voices=1",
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


def save_tiny(family, folder, seed=0, blocks=2):
    """Save a model with random weights and the family's true kernels and strides."""
    import transformers

    torch.manual_seed(seed)
    if family == "whisper":
        sizes = {"layers": blocks, "attention_heads": 1, "ffn_dim": 16}
        config = transformers.WhisperConfig(
            d_model=16,
            **{f"{side}_{key}": x for side in ("encoder", "decoder") for key, x in sizes.items()},
            init_std=0.2,
        )
        extractor = transformers.WhisperFeatureExtractor()
    else:
        stable = {"do_stable_layer_norm": True, "feat_extract_norm": "layer"}
        config = transformers.AutoConfig.for_model(
            "wav2vec2" if family == "stable" else family,
            hidden_size=16,
            num_hidden_layers=blocks,
            num_attention_heads=2,
            intermediate_size=16,
            conv_dim=[8] * 7,
            num_conv_pos_embeddings=4,
            num_conv_pos_embedding_groups=2,
            initializer_range=0.2,
            **(stable if family == "stable" else {}),
        )
        extractor = transformers.Wav2Vec2FeatureExtractor()
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    extractor.save_pretrained(folder)
    return folder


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
