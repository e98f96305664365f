"""What analyses say of a model that is edited or untrained, or whose layers lie side by side."""

import numpy as np
import pytest
import torch
from torch import nn

import phonecnn
from phonecnn.analyses.causes.analysis import LayerRemoval, UnitAblation
from phonecnn.analyses.genealogy.analysis import FirstFilters
from phonecnn.analyses.kl.analysis import PhoneSeparation


@pytest.fixture(scope="module")
def subject(tiny_run):
    return phonecnn.open(tiny_run, trainer={"accelerator": "cpu"})


def test_an_untrained_subject_has_another_draw_as_its_control_and_no_turned_filters(subject):
    blank, layer = subject.untrained(), subject.layers[-1]
    assert np.array_equal(blank.activations(layer), subject.untrained().activations(layer))
    assert not np.allclose(blank.activations(layer), blank.untrained().activations(layer))
    assert FirstFilters().unsupported(blank) and not FirstFilters().unsupported(subject)


def test_the_kl_does_not_pass_over_an_edit_of_its_own_layer(subject):
    first, last = (subject.edited({subject.layers[x]: torch.randn_like}) for x in (0, -1))
    assert "before its ReLU" in PhoneSeparation().unsupported(last)
    assert not PhoneSeparation().unsupported(first)


class Branches(nn.Module):
    def __init__(self):
        super().__init__()
        self.front, self.a, self.b = (
            nn.Conv1d(1, 4, 160, 160),
            nn.Conv1d(4, 4, 1),
            nn.Conv1d(4, 3, 1),
        )

    def forward(self, waveforms):
        frames = self.front(waveforms[:, None])
        return self.a(frames), self.b(frames)


def test_no_cost_is_given_for_a_layer_that_the_judge_does_not_depend_on():
    data = {"synthetic_speakers": 6, "synthetic_utterances": 1}
    parallel, all_three = (
        phonecnn.open(Branches(), layers=layers, frame_rate=100, data=data)
        for layers in (["a", "b"], ["front", "a", "b"])
    )
    assert UnitAblation().unsupported(parallel) and not UnitAblation().unsupported(all_three)
    assert "depends on none" in LayerRemoval().unsupported(all_three)
    with pytest.raises(phonecnn.UserError, match="b does not depend on a"):
        UnitAblation(layers=["a"]).unsupported(all_three)
