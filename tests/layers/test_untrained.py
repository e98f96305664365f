import pytest
import torch
from torch import nn

from phonecnn.layers.untrained import untrained_copy
from phonecnn.models.keyword_cnn.network import keyword_network
from phonecnn.models.phone_resnet.network import resnet


def trained(network):
    for weight in network.parameters():
        nn.init.constant_(weight, 5)
    return network


def test_our_networks_start_as_their_constructors_start_them():
    keyword = untrained_copy(
        trained(keyword_network((8, 8), 2, (8, 2), [[8, 20], [2, 2]], 0, 0.01))
    )
    assert keyword.conv1.weight.std().item() == pytest.approx(0.01, rel=0.1)
    assert not keyword.conv1.bias.any()
    block = untrained_copy(trained(resnet((2, 8, 8), 2, [2] * 4, [1] * 3, 0))).local1
    assert block.norm1.weight.tolist() == [1, 1]
    assert block.norm2.weight.tolist() == pytest.approx([0.2, 0.2])


def test_a_modules_own_rule_overrules_its_parts_and_other_weights_become_noise():
    class Mine(nn.Module):
        def __init__(self):
            super().__init__()
            self.linear, self.gain = nn.Linear(3, 3), nn.Parameter(torch.ones(2000))

        def reset_parameters(self):
            nn.init.eye_(self.linear.weight)

    copy = untrained_copy(trained(Mine()))
    assert torch.equal(copy.linear.weight, torch.eye(3))
    assert [copy.gain.mean().item(), copy.gain.std().item()] == pytest.approx([0, 5], abs=0.4)
