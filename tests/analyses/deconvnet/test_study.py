"""A third-layer unit is wired by hand to detect the formants of "ae", at any pitch."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch

from calibration.formant_unit import SHAPE, VOWELS, planted_network, vowels
from phonecnn.analyses.deconvnet import experiments, spectrograms
from phonecnn.analyses.deconvnet.checks import ANOTHER_UNIT, FLIPPED, OWN
from phonecnn.analyses.deconvnet.projection import project, uncrop
from phonecnn.analyses.deconvnet.report.features import _faults_note
from phonecnn.analyses.deconvnet.study import study, untrained_responses
from phonecnn.analyses.deconvnet.survey import survey, unit_range
from phonecnn.analyses.deconvnet.verdicts import DOUBTFUL, SILENT, SOUND, Method
from phonecnn.data.classes import Classes
from phonecnn.encoders.base import Encoder
from phonecnn.features.front_end import FrontEnd
from phonecnn.features.settings import FeatureSettings
from phonecnn.layers.rules import RULES
from phonecnn.layers.units import unit_layers
from phonecnn.layers.untrained import untrained_copy
from phonecnn.models.phone_cnn.model import PhoneCNN
from phonecnn.seeding import seeded


@pytest.fixture(scope="module")
def given():
    return vowels()


@pytest.fixture(scope="module")
def network():
    return planted_network()


def planted_unit(network, given, rule="guided"):
    """Study its pictures alone, with selectivity on next to no items."""
    few = replace(given, sampled=given.sampled[:5], covariates=None)
    return study(
        Encoder(network), unit_layers(network, SHAPE, ["conv3"]), few, Method(rule=rule)
    ).features[0]


def test_the_planted_unit_has_its_vowel_named_and_passes_the_checks(network, given):
    first, _, third = study(Encoder(network), unit_layers(network, SHAPE), given, Method()).layers
    planted, dead = third.features
    assert [VOWELS[each] for each in third.selectivity.preferred(0)] == ["ae"]
    assert planted.verdict == SOUND and planted.learned and all(planted.passed.values())
    assert [kind for kind in planted.pictures if planted.holds(kind)] == [OWN]
    assert ANOTHER_UNIT not in planted.pictures
    assert {VOWELS[each] for each in given.labels[third.inputs.item]} == {"ae"}
    place = third.layer.fields, third.inputs.targets[0, 1:], SHAPE[1:]
    profile, hz = uncrop(third.inputs.patches[0], *place).sum(1), np.arange(201) * 40
    assert hz[profile[:30].argmax()] == pytest.approx(680, abs=200)
    assert hz[30 + profile[30:].argmax()] == pytest.approx(1680, abs=200)
    assert not profile[(hz > 1000) & (hz < 1400)].any()

    strict = replace(third, method=Method(input_rho=0))
    assert strict.features[0].verdict == DOUBTFUL

    assert dead.verdict == SILENT and len(third.averages.of(1)) == 3
    for row in first.similarity:
        assert row.comparison == "between" or row.trained == pytest.approx((0, 1), abs=1e-5)
        assert 0.4 < row.random.corr < 0.6


@pytest.mark.parametrize("copy", ["input", "magnitude", "spectrogram"])
def test_a_projection_that_copies_its_input_fails(network, given, monkeypatch, copy):
    mean = torch.from_numpy(given.mean)
    draw = {"input": torch.clone, "magnitude": torch.abs, "spectrogram": lambda x: x + mean}[copy]
    monkeypatch.setattr(experiments, "project", lambda net, layer, inputs, *_: draw(inputs))
    planted = planted_unit(network, given)
    assert not planted.passed["weights"] and not planted.passed["input"]


def test_a_projection_that_points_at_random_cells_fails_the_deletion(network, given, monkeypatch):
    monkeypatch.setattr(experiments, "project", lambda net, layer, x, *_: torch.randn_like(x))
    with seeded(0):
        planted = planted_unit(network, given)
    assert planted.passed == {"weights": True, "input": True, "deletion": False, "sign": False}


def test_a_blank_projection_is_not_called_a_copy(network, given, monkeypatch):
    monkeypatch.setattr(experiments, "project", lambda net, layer, x, *_: torch.zeros_like(x))
    assert _faults_note([planted_unit(network, given)]) == ["Why pictures fail: blank (1)."]


@pytest.mark.parametrize("rule", RULES)
def test_a_projection_with_flipped_signs_fails_under_every_rule(network, given, monkeypatch, rule):
    monkeypatch.setattr(experiments, "project", lambda *args: -project(*args))
    planted = planted_unit(network, given, rule)
    assert planted.checks.sign_agreement < -0.5 and not planted.picture_holds
    assert planted.holds(FLIPPED)


@pytest.mark.parametrize("rule", RULES)
def test_a_picture_fails_if_another_units_fits_better(network, given, monkeypatch, rule):
    wider, pair = deepcopy(network), network.conv3
    with torch.no_grad():
        wider.conv3.weight[1], wider.conv3.bias[1] = pair.weight[0], pair.bias[0]

    def blurred_for_unit_0(encoder, layer, inputs, targets, rule):
        maps = project(encoder, layer, inputs, targets, rule)
        return maps + 0.5 * maps.roll(3, 2) * torch.from_numpy(targets[:, 0] == 0).view(-1, 1, 1, 1)

    monkeypatch.setattr(experiments, "project", blurred_for_unit_0)
    few = replace(given, sampled=given.sampled[:5], covariates=None)
    layers = unit_layers(wider, SHAPE, ["conv3"])
    blurred, sharp = study(Encoder(wider), layers, few, Method(rule=rule)).features
    assert blurred.checks.sign_agreement > 0.5
    assert blurred.checks.others_agreement == pytest.approx(sharp.checks.sign_agreement, abs=1e-4)
    assert sharp.passed["sign"] and not blurred.passed["sign"]


def test_untrained_units_are_pooled_over_draws_of_which_none_is_the_models_own(given):
    front_end = FrontEnd(FeatureSettings(hop=128), 2176)
    network = PhoneCNN(front_end, Classes.found_in("ab", "other", True), dense=[40]).network
    copies = [untrained_copy(network, seed) for seed in range(16)]
    assert not any(torch.equal(each.conv1.weight, network.conv1.weight) for each in copies)
    layers, few = unit_layers(network, SHAPE), replace(given, sampled=np.array([3, 7]))
    pooled = untrained_responses([*map(Encoder, copies)], layers, few)
    assert [each.shape for each in pooled.values()] == [(2, 128)] * 4
    last = copies[7][:5](given.read(few.sampled)).detach().amax((2, 3))
    np.testing.assert_allclose(pooled["conv2"][:, -16:], last, atol=1e-6)


def test_the_streaming_pass_matches_one_over_everything(network, given, monkeypatch):
    monkeypatch.setattr(spectrograms, "BATCH", 7)
    inputs, layers = given.read(np.arange(240)), unit_layers(network, SHAPE)
    some = replace(given, sampled=np.flatnonzero(given.labels < 2))
    seen = survey(Encoder(network), layers, some, 4)
    outputs = network[:4](inputs).detach().flatten(2)
    best = outputs.amax(2).topk(4, dim=0)
    np.testing.assert_array_equal(seen.tops["conv2"].item, best.indices.T)
    for unit, items in enumerate(best.indices.T):
        found = outputs[items, unit, seen.tops["conv2"].position[unit]]
        np.testing.assert_allclose(found, best.values[:, unit], rtol=1e-5)
    np.testing.assert_allclose(seen.responses["conv2"], outputs.amax(2)[given.labels < 2], 1e-5)
    own = inputs[given.labels == 3]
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
    both = np.arange(2)
    given = spectrograms.Spectrograms(
        lambda items: inputs[items], both, "ab", both, both, mean=None, own_frames=lambda _: own
    )
    seen = survey(Encoder(network), layers, given, 2)
    assert seen.responses["0"].ravel().tolist() == expected
