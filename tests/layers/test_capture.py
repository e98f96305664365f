import pytest
import torch
from torch import nn

from phonecnn.errors import UserError
from phonecnn.layers.capture import capturing, evaluating


def test_an_in_place_relu_does_not_change_what_was_captured():
    network = nn.Sequential(nn.Identity(), nn.ReLU(inplace=True))
    with capturing(network, ["0"]) as outputs:
        network(torch.tensor([-1.0]))
    assert outputs["0"].item() == -1


def test_an_unknown_layer_lists_the_real_ones_and_leaves_no_hook():
    network = nn.Sequential(nn.Identity(), nn.ReLU())
    with pytest.raises(UserError, match="0, 1"), capturing(network, ["0", "conv"]):
        pass
    assert not network[0]._forward_hooks


def test_each_module_gets_its_own_mode_back():
    network = nn.Sequential(nn.Dropout(), nn.Dropout().eval())
    with evaluating(network):
        assert not network[0].training
    assert [module.training for module in network] == [True, False]
