"""The fast path, which is the default, computes what plain PyTorch does."""

import pytest
import torch

from phonecnn.models.dense import dense_outputs
from phonecnn.models.phone_cnn.live_units import outputs_from_live_units
from phonecnn.models.phone_cnn.network import convnet
from phonecnn.models.phone_cnn.one_axis import one_axis_logits, sliding_axis
from tests.commands import TINY, assert_same_weights, train


@pytest.mark.parametrize(
    ("kernels", "pool", "axis"),
    [([[8, None], [6, 1]], [5, 1], 2), ([[None, 3], [1, 3]], [1, 2], 3), ([[8, 3]], [2, 2], None)],
)
def test_the_one_axis_form_has_the_same_outputs_and_gradients(kernels, pool, axis):
    torch.manual_seed(0)
    network = convnet((60, 16), 5, [3, 4], kernels, pool, [2, 2], [7], 0).double()
    assert sliding_axis(network, (60, 16)) == axis
    if axis:
        inputs = torch.randn(6, 1, 60, 16).double()
        results = [
            (logits, torch.autograd.grad(logits.square().sum(), network.parameters()))
            for logits in (network(inputs), one_axis_logits(network, inputs, axis))
        ]
        torch.testing.assert_close(*results, rtol=0, atol=1e-12)


@pytest.mark.parametrize("items", [0, 1, 37])
def test_a_dense_layer_has_the_same_outputs_and_gradients(items):
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(19, 7), torch.randn(items, 19, requires_grad=True)
    results = [
        (outputs, torch.autograd.grad(outputs.square().sum(), [inputs, *layer.parameters()]))
        for outputs in (layer(inputs), dense_outputs(layer, inputs))
    ]
    torch.testing.assert_close(*results)


@pytest.mark.parametrize("shift", [0, 0.7, 50], ids=["half", "most", "all"])
def test_leaving_out_the_silent_units_changes_no_output_or_gradient(shift):
    torch.manual_seed(0)
    first, second = torch.nn.Linear(19, 30).double(), torch.nn.Linear(30, 7).double()
    inputs = torch.randn(3, 19).double().requires_grad_()
    results = []
    for dense in (torch.nn.Linear.forward, outputs_from_live_units):
        hidden = (dense(first, (inputs - shift).relu()) - shift / 2).relu()
        outputs = dense(second, hidden)
        weights = [inputs, *first.parameters(), *second.parameters()]
        results.append((outputs, torch.autograd.grad(outputs.sin().sum(), weights)))
    assert not hidden.any(0).all() and hidden.any() == (shift < 50)
    torch.testing.assert_close(*results, rtol=0, atol=1e-12)


def test_a_whole_run_gives_the_same_weights_without_it(tmp_path):
    # A large eps, or Adagrad would blow a gradient's rounding up into a full step.
    runs = [
        train(tmp_path / fast, *TINY, "model.eps=0.1", f"model.fast={fast}")
        for fast in ("true", "false")
    ]
    assert_same_weights(*runs, tolerance=1e-5)


def test_so_does_one_whose_dense_layers_leave_out_their_silent_units(tmp_path):
    options = [*TINY, "model.eps=0.1", "model.dense=[400,300]", "trainer.precision=64-true"]
    runs = [train(tmp_path / fast, *options, f"model.fast={fast}") for fast in ("true", "false")]
    assert_same_weights(*runs, tolerance=1e-12)
