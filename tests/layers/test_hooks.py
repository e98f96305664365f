import pytest
import torch
from torch import nn

from phonecnn.errors import UserError
from phonecnn.layers.hooks import SKIP, run_network, skippable
from phonecnn.layers.layer import Layer

FIRST, SECOND = Layer("0", "0"), Layer("1", "1")


def test_an_in_place_relu_does_not_change_what_was_read():
    network = nn.Sequential(nn.Identity(), nn.ReLU(inplace=True))
    found = run_network(network, torch.tensor([-1.0]), [FIRST, SECOND])
    assert (found["0"].item(), found["1"].item()) == (-1, 0)


def test_nothing_runs_after_the_last_layer_even_where_errors_are_caught():
    class Careful(nn.Sequential):
        def forward(self, x):
            try:
                x = self[0](x)
            except Exception:
                x = None
            return self[1](x)

    assert run_network(Careful(nn.Identity(), nn.Linear(5, 5)), torch.ones(1), [FIRST])["0"] == 1


def test_a_failure_leaves_no_hook_and_each_module_in_its_own_mode():
    network = nn.Sequential(nn.Dropout(), nn.Dropout().eval())
    with pytest.raises(UserError, match="shape that it gets"):
        run_network(network, torch.ones(2, 3), [SECOND], [(FIRST, lambda frames: frames[0])])
    assert [(x.training, len(x._forward_hooks)) for x in network] == [(True, 0), (False, 0)]


@pytest.mark.parametrize(
    ("shape", "axis", "batched"),
    [
        ((2, 3, 4, 5), 3, True),
        ((2, 5, 12), 1, True),
        ((5, 1, 12), 0, False),
        ((1, 3, 5, 4), 2, False),
    ],
)
def test_an_edit_gets_frames_whatever_the_layout_and_leaves_the_original(shape, axis, batched):
    values, layer = torch.rand(shape), Layer("0", "0", time_axis=axis, batched=batched)
    original = values.clone()

    def silence_frame_2(frames):
        assert frames.shape[1:] == (5, 12)
        frames[:, 2] = 0
        return frames

    network = nn.Sequential(nn.Identity(), nn.Identity())
    found = run_network(network, values, [SECOND], [(layer, silence_frame_2)])["1"]
    assert torch.equal(found, original.index_fill(axis, torch.tensor(2), 0))
    assert torch.equal(values, original)


def test_only_a_block_with_weights_that_keeps_its_shape_is_skipped():
    network, inputs = nn.Sequential(nn.Linear(3, 3), nn.ReLU(), nn.Linear(3, 2)), -torch.ones(1, 3)
    assert list(skippable(network, inputs, [FIRST, SECOND, Layer("2", "2")])) == ["0"]
    assert not run_network(network, inputs, [SECOND], [(FIRST, SKIP)])["1"].any()


def test_a_skipped_block_hands_on_its_input_even_if_it_works_in_place():
    network = nn.Sequential(nn.Identity(), nn.ReLU(inplace=True))
    inputs = torch.tensor([[-1.0, 2.0]])
    edits = [(SECOND, SKIP), (Layer("in", "1", before=True), torch.neg)]
    assert run_network(network, inputs, [SECOND], edits[:1])["1"].tolist() == [[-1, 2]]
    assert run_network(network, inputs, [SECOND], edits)["1"].tolist() == [[1, -2]]


def test_a_module_that_changes_itself_for_eval_mode_is_changed_back():
    class Adapter(nn.Identity):
        merged = False

        def train(self, mode=True):
            self.merged = not mode
            return super().train(mode)

    network = nn.Sequential(Adapter(), Adapter().eval())
    run_network(network, torch.ones(1), [FIRST])
    assert [each.merged for each in network] == [False, True]
