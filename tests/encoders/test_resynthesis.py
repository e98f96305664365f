"""The deconvnet on a user's network, which takes waveforms and has a front end of its own."""

from collections import OrderedDict

import numpy as np
import pytest
import torch
from torch import nn

import phonecnn
from phonecnn.analyses.deconvnet.analysis import FeatureProjection
from phonecnn.analyses.deconvnet.checks import FLIPPED, OWN, RANDOM_SIGNS
from phonecnn.analyses.deconvnet.projection import field_cells, project, uncrop
from phonecnn.corpus.level import read_levelled
from phonecnn.seeding import seeded

DATA = {"synthetic_speakers": 6, "synthetic_utterances": 1}


class Spectrum(nn.Module):
    """Rows of 125 Hz, with a clamp that no rule covers."""

    def __init__(self, shape):
        super().__init__()
        self.shape = shape

    def forward(self, waveforms):
        spectrum = torch.stft(
            waveforms, 128, 80, window=torch.hann_window(128), return_complex=True
        )
        return self.shape((30 * spectrum.abs()).clamp(min=1e-5).log1p())


def opened(shape=torch.clone, **layers):
    network = nn.Sequential(OrderedDict(front=Spectrum(shape), **layers))
    return phonecnn.open(network, layers=["front"], frame_rate=200, data=DATA)


def convnet_of(subject):
    return subject.encoder.as_convnet(subject.data.items["train"], None)


@pytest.mark.parametrize(
    ("shape", "kind"),
    [(torch.clone, "1d"), (lambda x: x[:, None], "2d"), (lambda x: x.mT[:, None], "time first")],
)
def test_the_network_hears_the_audio_and_a_field_holds_all_of_a_gradient(shape, kind):
    conv, norm = (nn.Conv1d, nn.BatchNorm1d) if kind == "1d" else (nn.Conv2d, nn.BatchNorm2d)
    with seeded(0):
        first, second = conv(65 if kind == "1d" else 1, 2, 5), conv(2, 3, 3, stride=2, dilation=4)
    subject = opened(shape, first=first, norm=norm(2), relu=nn.ReLU(inplace=True), second=second)
    convnet, items = convnet_of(subject), subject.items
    assert [(x.module, x.rectified) for x in convnet.layers] == [("norm", True), ("second", False)]

    inputs, last = convnet.read(items, np.array([12])), convnet.layers[-1]
    origin, _, end = convnet.locate(*items.spans[12].tolist())
    audio = read_levelled(items.utterances[items.utterance[12]], "relative", origin, end)
    np.testing.assert_allclose(
        convnet.encoder.waveforms(inputs)[0, 256:-256], audio[256:-256], atol=1e-4
    )
    assert convnet.encoder.run(inputs, [last])["second"].shape[1:] == last.shape

    for frame in (10, 41, 80):
        target = np.array([[1, 0, frame]])
        picture = project(convnet.encoder, last, inputs, target, "gradient")[0, 0]
        inside = picture[field_cells(last.fields, target[0, 1:], picture.shape)]
        assert inside.count_nonzero() == picture.count_nonzero() > inside.numel() / 2


def test_a_planted_detector_of_hiss_is_named_drawn_in_its_band_and_no_wrong_picture_passes():
    bands, hiss = nn.Conv1d(65, 2, 1, bias=False), nn.Conv1d(2, 1, 5)
    bands.weight.data.zero_()
    bands.weight.data[0, 40:56] = bands.weight.data[1, 2:10] = 0.1
    hiss.weight.data[0] = torch.tensor([[1.0], [-1.0]])
    nn.init.zeros_(hiss.bias)
    subject = opened(bands=bands, relu=nn.ReLU(), hiss=hiss, again=nn.ReLU())
    study = FeatureProjection(layers=["hiss"], top=3).compute(subject)
    (feature,), given = study.features, study.spectrograms
    found = feature.of.inputs
    assert {given.names[label] for label in given.labels[found.item]} <= {"s", "z"}
    picture = uncrop(found.patches[0], feature.of.layer.fields, found.targets[0, 1:], (193, 123))
    hertz, strength = np.arange(193) * 16_000 / 384, picture.sum(1)
    assert strength[(hertz > 4800) & (hertz < 7100)].sum() > 0.9 * np.abs(strength).sum()
    assert feature.pictures[OWN].sign_agreement > 0.5
    assert not feature.holds(FLIPPED) and not feature.holds(RANDOM_SIGNS)


def test_layers_that_the_rule_does_not_reach_are_left_out_unless_they_are_named():
    layers = {
        "a": nn.Conv1d(65, 2, 1),
        "relu": nn.ReLU(),
        "gelu": nn.GELU(),
        "b": nn.Conv1d(2, 2, 1),
    }
    subject = opened(**layers, mean=nn.AdaptiveAvgPool1d(1), head=nn.Conv1d(2, 2, 1))
    convnet = FeatureProjection()._convnet(subject)
    assert [x.name for x in convnet.layers] == ["a"] and convnet.note.endswith("before b.")
    with pytest.raises(phonecnn.UserError, match="uses Gelu"):
        FeatureProjection(layers=["b"]).unsupported(subject)


@pytest.mark.parametrize(("pool", "rectified"), [(nn.MaxPool1d, True), (nn.AvgPool1d, False)])
def test_a_relu_after_max_pooling_rectifies_the_convolution(pool, rectified):
    subject = opened(conv=nn.Conv1d(65, 2, 1), pool=pool(2), relu=nn.ReLU())
    assert (FeatureProjection().unsupported(subject) is None) == rectified
