"""A third-layer unit is wired by hand to detect the formants of "ae", at any pitch."""

import numpy as np
import pytest
import torch

from phonecnn.analysis import features
from phonecnn.analysis.projection import uncrop
from phonecnn.analysis.study import Material, Method, study
from phonecnn.analysis.survey import survey, unit_range
from phonecnn.analysis.verdicts import DOUBTFUL, SILENT, SOUND
from phonecnn.corpus.synthesis.sounds import SOUNDS
from phonecnn.corpus.synthesis.speaking import vowel
from phonecnn.corpus.synthesis.voices import Voice
from phonecnn.features.front_end import FrontEnd
from phonecnn.features.settings import FeatureSettings
from phonecnn.layers.units import unit_layers
from phonecnn.models.convnet import convnet
from phonecnn.report.sections.features import _picture_finding
from phonecnn.seeding import seeded

# Without "iy", whose upper formants make the same pattern. A convolution cannot tell where it is.
VOWELS = ["aa", "ae", "ao", "ah", "uw"]
SHAPE = (1, 201, 16)


@pytest.fixture(scope="module")
def material():
    rng, front_end = np.random.default_rng(0), FrontEnd(FeatureSettings(hop=128), 2176)
    labels, speakers = np.tile(np.arange(5), 48), np.repeat(np.arange(6), 40)
    spectrograms, covariates = [], []
    for seed, (label, speaker) in enumerate(zip(labels, speakers, strict=True)):
        voice = Voice(pitch=(95 + 25 * speaker) * rng.uniform(0.92, 1.08))
        formants = np.array(SOUNDS[VOWELS[label]].formants) * rng.uniform(0.97, 1.03, 3)
        wave = vowel(tuple(formants), voice, rng.uniform(0.1, 0.13), seed=seed).wave
        wave = wave * rng.uniform(0.04, 0.06) / wave.std()
        spectrograms.append(front_end.segments(wave, np.array([[0, len(wave)]])))
        covariates.append(np.log([wave.std(), len(wave)]))
    stacked = torch.cat(spectrograms)
    mean, inputs = stacked.mean(0), (stacked - stacked.mean(0))[:, None]
    given = labels, VOWELS, speakers, np.arange(240), mean.numpy(), np.array(covariates)
    return Material(lambda items: inputs[items], *given)


@pytest.fixture(scope="module")
def network():
    """Unit 0 of conv3 wants two peaks about 1000 Hz apart with a valley between. Unit 1 is dead."""
    with seeded(0):
        net = convnet(SHAPE[1:], 5, (2, 3, 2), [(8, None), (6, 1), (4, 1)], (5, 1), (2, 1), [], 0)
    with torch.no_grad():
        for parameter in net.parameters():
            parameter.zero_()
        band = torch.outer(torch.hann_window(10, periodic=False)[1:-1], torch.hann_window(16))
        net.conv1.weight[0, 0], net.conv1.weight[1, 0] = band, -band
        net.conv2.weight[0, 0, 0] = net.conv2.weight[1, 0, 5] = net.conv2.weight[2, 0, 2] = 1
        net.conv3.weight[0, 0, 0] = net.conv3.weight[0, 1, 3] = 1
        net.conv3.weight[0, 2, 1] = -1
        net.conv3.bias[:] = -1
    return net


def studied(network, material):
    return study(network, unit_layers(network, SHAPE), material, Method()).layers


def test_the_planted_unit_has_its_vowel_named_and_passes_the_checks(network, material):
    first, _, third = studied(network, material)
    planted, dead = third.features
    assert [VOWELS[each] for each in third.selectivity.preferred(0)] == ["ae"]
    assert planted.verdict == SOUND and all(planted.passed.values())
    assert {VOWELS[each] for each in material.labels[third.inputs.item]} == {"ae"}
    place = third.layer.fields, third.inputs.targets[0, 1:], SHAPE[1:]
    profile, hz = uncrop(third.inputs.patches[0], *place).sum(1), np.arange(201) * 40
    assert hz[profile[:30].argmax()] == pytest.approx(680, abs=200)
    assert hz[30 + profile[30:].argmax()] == pytest.approx(1680, abs=200)
    assert not profile[(hz > 1000) & (hz < 1400)].any()

    assert dead.verdict == SILENT and len(third.averages.of(1)) == 3
    for row in first.similarity:
        assert row.comparison == "between" or row.trained == pytest.approx((0, 1), abs=1e-5)
        assert 0.4 < row.random.corr < 0.6


@pytest.mark.parametrize("copy", ["input", "magnitude", "spectrogram"])
def test_a_projection_that_copies_its_input_fails(network, material, monkeypatch, copy):
    mean = torch.from_numpy(material.mean)
    draw = {"input": torch.clone, "magnitude": torch.abs, "spectrogram": lambda x: x + mean}[copy]
    monkeypatch.setattr(features, "project", lambda net, layer, inputs, *_: draw(inputs))
    planted = studied(network, material)[2].features[0]
    assert planted.verdict == DOUBTFUL
    assert not planted.passed["weights"] and not planted.passed["input"]


def test_a_projection_that_points_at_random_cells_fails_the_deletion(
    network, material, monkeypatch
):
    monkeypatch.setattr(features, "project", lambda net, layer, x, *_: torch.randn_like(x))
    with seeded(0):
        planted = studied(network, material)[2].features[0]
    assert planted.passed == {"weights": True, "input": True, "deletion": False}


def test_a_blank_projection_is_not_called_a_copy(network, material, monkeypatch):
    monkeypatch.setattr(features, "project", lambda net, layer, x, *_: torch.zeros_like(x))
    (finding,) = _picture_finding(studied(network, material)[2].features[:1])
    assert finding == "Do not believe 1 of the 1 pictures (conv3 · 0): the projection is blank."


def test_the_streaming_pass_matches_one_over_everything(network, material):
    inputs, layers = material.read(np.arange(240)), unit_layers(network, SHAPE)
    seen = survey(network, layers, inputs.split(7), material.labels, 4, material.labels < 2)
    outputs = network[:4](inputs).detach().flatten(2)
    best = outputs.amax(2).topk(4, dim=0)
    np.testing.assert_array_equal(seen.tops["conv2"].item, best.indices.T)
    for unit, items in enumerate(best.indices.T):
        found = outputs[items, unit, seen.tops["conv2"].position[unit]]
        np.testing.assert_allclose(found, best.values[:, unit], rtol=1e-5)
    np.testing.assert_allclose(seen.responses["conv2"], outputs.amax(2)[material.labels < 2], 1e-5)
    own = inputs[material.labels == 3]
    torch.testing.assert_close(seen.averages[3], own.mean(0))
    assert seen.intensity[3] == pytest.approx(own.flatten(1).amax(1).mean())
    assert [float(each) for each in unit_range(seen.averages)[3].aminmax()] == [0, 1]


@pytest.mark.parametrize(("stride", "expected"), [(1, [4, 5]), (4, [4, 4])])
def test_a_loud_neighbour_is_not_taken_for_the_item(stride, expected):
    copy = torch.nn.Conv2d(1, 1, 1, stride=(1, stride), bias=False)
    torch.nn.init.ones_(copy.weight)
    network = torch.nn.Sequential(copy, torch.nn.Flatten())
    inputs = torch.tensor([90.0, 1, 2, 3, 4, 5, 6, 7, 80]).expand(2, 1, 1, 9)
    own = torch.zeros(2, 9, dtype=torch.bool)
    own[0, 3:5] = own[1, 5] = True
    layers = unit_layers(network, (1, 1, 9))
    seen = survey(network, layers, [inputs], np.arange(2), 2, own_frames=lambda _: own)
    assert seen.responses["0"].ravel().tolist() == expected
