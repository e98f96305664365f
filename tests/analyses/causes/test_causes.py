"""Ablation, removal and the listening experiment, on networks whose answers are planted."""

from collections import OrderedDict

import numpy as np
import pytest
import torch
from torch import nn

from calibration.made_subjects import MadeEncoder
from phonecnn.analyses.causes.ablation import ablate_units
from phonecnn.analyses.causes.removal import remove_layers
from phonecnn.analyses.causes.report.ablation import ablation_section
from phonecnn.analyses.causes.report.removal import removal_section
from phonecnn.analyses.continua.listening import listen, voice_onset, vowel_path
from phonecnn.analyses.continua.report.synthetic import continua_section
from phonecnn.data.tokens import TokenData, Tokens
from phonecnn.encoders.base import TokenBatch
from phonecnn.encoders.log_mel import log_mel_encoder
from phonecnn.subject.subject import Subject


@pytest.fixture(scope="module")
def data():
    held_out = [f"voice0{number}" for number in range(1, 6)]
    data = TokenData(synthetic_speakers=8, synthetic_utterances=4, test_speakers=held_out)
    data.setup()
    return data


def planted(data, early, late):
    """A classifier that is given each token's class, and needs one layer for each group."""
    tokens, labels = Tokens.of(data), data.classes.labels
    count = len(labels)

    def layer(gains):
        linear = nn.Linear(count, count, bias=False)
        linear.weight.data = torch.diag(torch.tensor(gains, dtype=torch.float32))
        return linear

    first, second = ([-1 if label in group else 1 for label in labels] for group in (early, late))
    layers = {"first": layer(first), "second": layer(second), "relu": nn.ReLU()}
    network = nn.Sequential(OrderedDict(layers))
    rows = torch.eye(count)[tokens.label] * torch.tensor(first) * torch.tensor(second)
    encoder = MadeEncoder(["relu"], ["first", "second"], network, rows, classifies=True)
    return Subject(encoder, data)


BACK, FRONT = ("uw", "ow"), ("iy", "ih")


@pytest.mark.parametrize(("early", "late", "sign"), [(BACK, FRONT, 1), (FRONT, BACK, -1)])
def test_removal_finds_which_vowels_need_which_layer(data, early, late, sign):
    found = remove_layers(planted(data, early, late), ["first", "second"], most=10_000)
    needs_first, needs_second = ("back vowels", "front vowels")[::sign]
    assert found.intact["all"].value == 1
    assert found.falls["first"][needs_first].value > 0.2 < found.falls["second"][needs_second].value
    assert found.falls["first"][needs_second].value == found.falls["second"][needs_first].value == 0
    order = found.claims["back vowels", "front vowels"]
    assert order.contrast == (sign, sign, sign) and found.costly == ["first", "second"]
    assert order.halves == (["first"], ["second"])
    assert order.verdict == ("supported" if sign > 0 else "contradicted")
    assert "not shown to lose" in found.claims["front consonants", "back consonants"]


def test_a_layer_that_every_phone_needs_gives_a_note_and_no_verdict(data):
    found = remove_layers(
        planted(data, data.classes.labels, FRONT), ["first", "second"], most=10_000
    )
    section = removal_section(found)
    assert len(section.findings) == 1 and "removal_claims" not in [x.name for x in section.tables]
    assert section.notes[1] == (
        "No valid result on whether back vowels need earlier layers than front vowels: under two "
        "layers leave both groups 25% of their accuracy."
    )


def test_ablating_a_phones_own_unit_costs_it_all_and_random_ones_little(data):
    subject = planted(data, (), ())
    # A bias that only the mean of a unit falls short of.
    subject.encoder.network.append(nn.Threshold(0.5, 0))
    result = ablate_units(subject, ["relu"], share=0.01, draws=9, per_class=20)
    (layer,) = result.layers
    found = {x.phone: x for x in layer.phones}
    for phone in ("iy", "s", "t"):
        assert found[phone].units == [data.classes.labels.index(phone)]
        assert found[phone].fall == 1 and found[phone].random_fall < 0.3
        assert found[phone].excess.value > 0.7 and found[phone].excess.low > 0.5
    assert ablation_section(result, 9).findings[0].startswith("Classes need the units")


def hearing(data, answers):
    """Listen with a classifier that gives these answers to the five steps."""
    subject, labels = planted(data, (), ()), data.classes.labels

    def batch_of(waveform, spans):
        step = int(np.diff(spans)[0, 0]) // 160
        return TokenBatch(
            torch.eye(len(labels))[[labels.index(answers[step])]], np.zeros(1, int), spans
        )

    subject.encoder.batch_of = batch_of
    return listen(subject, voice_onset(("b", "p"), [5, 15, 25, 35, 45], 2, closure=False))


def test_the_boundary_is_where_the_judge_changes_its_mind(data):
    heard = hearing(data, "bbbpp")
    assert heard.boundary == 30 and heard.answers == list("bbbpp")
    assert heard.discrimination["relu"] == pytest.approx([0, 0, 90, 0])
    assert continua_section([heard], "it", []).metrics == {"continua/vot/boundary": 30}


@pytest.mark.parametrize(
    ("answers", "why"),
    [
        ("vbptt", "hears the ends as v and t"),
        ("ppbbb", "hears the ends as p and b"),
        ("bbfpp", "hears f between the ends"),
        ("bpbpp", "goes back and forth between the ends"),
    ],
)
def test_a_continuum_that_is_not_heard_as_meant_has_no_result(data, answers, why):
    section = continua_section([hearing(data, answers)], "it", [])
    assert not (section.findings or section.metrics or section.figures)
    assert section.notes[1] == f"No valid result from b to p: the model {why}."


def test_a_probe_of_the_spectrum_hears_the_vowels_change_midway(data):
    subject = Subject(log_mel_encoder(), data)
    assert 25 <= listen(subject, vowel_path(("ih", "eh"), 5, voices=5)).boundary <= 75
    through = listen(subject, vowel_path(("iy", "eh"), 5, voices=5))
    assert through.boundary is None and "ih" in through.answers
