import pytest
import torch
from torch import nn

from phonecnn.layers.item_codes import item_codes


@pytest.mark.parametrize(("own", "mean"), [([4, 5, 6], -5), ([3], -3), ([0], 0), (None, -4)])
def test_a_block_is_read_before_its_relu_and_on_the_items_own_frames(own, mean):
    conv = nn.Conv2d(1, 1, 1, stride=(1, 2), bias=False)
    nn.init.constant_(conv.weight, -1)
    network = nn.Sequential(nn.Sequential(conv, nn.ReLU()), nn.Flatten())
    inputs = torch.arange(10.0).reshape(1, 1, 1, 10)
    marked = None if own is None else torch.isin(torch.arange(10), torch.tensor(own))[None]
    before, after = item_codes(network, (1, 1, 10), "0", [inputs], lambda _: marked)
    assert (before.item(), after.item()) == (mean, 0)
