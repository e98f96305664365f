from contextlib import nullcontext
from copy import deepcopy

import numpy as np
import pytest
import torch
from torchaudio.transforms import MelSpectrogram

from phonecnn.analyses.deconvnet.projection import project
from phonecnn.analyses.genealogy.filter_angles import angles
from phonecnn.analyses.genealogy.tree import trace_genealogy
from phonecnn.data.clips import ClipData
from phonecnn.encoders.base import Encoder
from phonecnn.errors import UserError
from phonecnn.layers.layer import Layer
from phonecnn.layers.tracing import list_layers
from phonecnn.models.keyword_cnn.model import KeywordCNN


@pytest.fixture(scope="module")
def data():
    data = ClipData(synthetic_speakers=4, synthetic_utterances=1)
    data.setup()
    return data


def build(data, **settings):
    return KeywordCNN(data.front_end, data.classes, **settings)


def test_the_layers_are_the_papers(data):
    model = build(data, n_h=4, n_h2=6)
    layers = {layer.name: layer for layer in list_layers(model.network, model.input_shape)}
    assert (layers["conv1"].shape, layers["conv2"].shape) == ((4, 40, 98), (6, 20, 49))
    assert [field.size for field in layers["conv1"].fields] == [8, 20]
    assert layers["output"].shape == (12,)
    assert model.network.conv1.weight.std().item() == pytest.approx(0.01, rel=0.1)


def test_the_input_is_torchaudios_log_mel(data):
    stored = data.items["train"].read(np.arange(12))
    # torchaudio centres its window in the FFT's frame.
    waves = torch.nn.functional.pad(stored / 32768, (16, 16))
    mel = MelSpectrogram(16000, 512, 480, 160, n_mels=40, center=False)(waves)
    expected = data.front_end.normalise((mel + 1e-6).log())
    torch.testing.assert_close(build(data).inputs(stored), expected, atol=1e-3, rtol=0)


def test_a_first_layer_projection_is_the_filter(data):
    network = build(data).network.eval()
    inputs = torch.randn(1, 1, 40, 98)
    projection = np.asarray(
        project(
            Encoder(network), Layer("conv1", "conv1"), inputs, np.array([[1, 20, 50]]), "guided"
        )
    )
    filter_ = network.conv1.weight[1, 0].detach()
    np.testing.assert_allclose(projection.squeeze()[17:25, 41:61], filter_, atol=1e-7)


def test_untrained_networks_have_no_genealogy(data):
    filters = {
        width: build(data, n_h=width).network.conv1.weight[:, 0].detach().numpy()
        for width in (2, 4, 8, 16, 32)
    }
    assert angles(filters[32], filters[16]).min() > 65
    assert not any(test.significant() for test in trace_genealogy(filters, draws=99).tests.values())


@pytest.mark.parametrize("count", [0, 5])
def test_a_training_step_needs_no_value_from_the_device(data, count, monkeypatch):
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # It has no meta form.
    model = deepcopy(build(data)).to("meta")
    model.clip_augmentation = data.augmentation.to(model.device)
    stored = torch.empty(count, 16000, dtype=torch.int16, device="meta")
    model.fitting_logits(stored).sum().backward()
    assert all(weight.grad is not None for weight in model.parameters())


@pytest.mark.parametrize(
    "setting", [{"n_h": 0}, {"n_h2": 1.5}, {"optimizer": "lion"}, {"kernels": [8, 20]}]
)
def test_bad_settings_are_named(data, setting):
    with pytest.raises(UserError, match=f"model.{next(iter(setting))}"):
        build(data, **setting)
