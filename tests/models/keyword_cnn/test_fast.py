import pytest
import torch

from phonecnn.models.keyword_cnn import fast as keyword_fast
from phonecnn.models.keyword_cnn.fast import drop_, fast_logits
from phonecnn.models.keyword_cnn.network import keyword_network

PAPER = ((8, 20), (4, 10))


def case(shape=(40, 98), widths=(2, 2), kernels=PAPER, dropout=0.5):
    torch.manual_seed(0)
    network = keyword_network(shape, 5, widths, kernels, dropout, 0.1).double()
    torch.nn.init.normal_(network.conv1.bias)
    return network, torch.randn(3, 1, *shape, dtype=torch.float64)


def assert_same(network, fast, plain):
    torch.testing.assert_close(fast, plain)
    weights = list(network.parameters())
    torch.testing.assert_close(
        *(torch.autograd.grad(y.sin().sum(), weights) for y in (fast, plain))
    )


@pytest.mark.parametrize(
    ("shape", "widths", "kernels"),
    [
        ((40, 98), (2, 2), PAPER),
        ((40, 98), (17, 3), PAPER),
        ((13, 31), (5, 4), ((3, 5), (5, 2))),
        ((2, 3), (1, 1), PAPER),
        ((6, 9), (8, 2), ((1, 1), (1, 1))),
    ],
)
def test_outputs_and_gradients_are_the_plain_networks(shape, widths, kernels):
    network, inputs = case(shape, widths, kernels)
    assert_same(network, fast_logits(network.eval(), inputs), network(inputs))


def test_so_they_are_where_a_pool_has_equal_values():
    network, inputs = case(dropout=0)
    inputs[..., 30:] = 1
    assert_same(network, fast_logits(network, inputs), network(inputs))


@pytest.mark.parametrize("share", [0.5, 0.2])
def test_so_they_are_with_the_same_units_dropped(monkeypatch, share):
    network, inputs = case(dropout=share)
    masks = []

    def recording(values, share):
        masks.append(torch.ones_like(values))
        drop_(masks[-1], share)
        values.mul_(masks[-1])

    monkeypatch.setattr(keyword_fast, "drop_", recording)
    fast = fast_logits(network, inputs)
    first = torch.cat(masks[:-1]).view(98, 2, 40, 3).permute(3, 1, 2, 0)
    for layer, mask in (
        (network.dropout1, first),
        (network.dropout2, masks[-1].permute(3, 2, 1, 0)),
    ):
        layer.register_forward_hook(lambda _, given, __, mask=mask: given[0] * mask / (1 - share))
    assert_same(network, fast, network(inputs))


@pytest.mark.parametrize("share", [0.5, 0.2])
def test_each_value_is_dropped_independently(share):
    torch.manual_seed(0)
    kept = torch.ones(2000, 131)
    for row in kept:
        drop_(row, share)
    assert kept.unique().tolist() == [0, 1]
    assert (kept.mean(0) - (1 - share)).abs().max() < 0.05
    assert (kept.T.corrcoef() - torch.eye(131)).abs().max() < 0.11
