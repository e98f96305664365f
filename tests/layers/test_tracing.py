import pytest
import torch
from torch import nn

from phonecnn.layers.tracing import list_layers


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Conv2d(1, 2, (4, 3), padding="same")
        self.wide = nn.Conv2d(2, 2, 3, stride=2, padding=2, dilation=2)
        self.skip = nn.Conv2d(2, 2, 1, stride=2)
        self.pool = nn.AvgPool2d((3, 2), (2, 1), padding=(1, 0))
        self.top = nn.Conv2d(2, 3, 2)
        self.output = nn.Linear(3, 5)

    def below_output(self, x):
        x = self.stem(x)
        return self.top(self.pool(self.wide(x) + self.skip(x)))

    def forward(self, x):
        return self.output(self.below_output(x).mean((2, 3)))


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("position", [(0, 0), (4, 6), (8, 12)])
def test_a_field_is_where_the_gradient_is_not_zero(position):
    network, x = Residual(), torch.ones(1, 1, 40, 30, requires_grad=True)
    for parameter in network.parameters():
        nn.init.ones_(parameter)
    network.below_output(x)[0, 0, position[0], position[1]].backward()
    top = {layer.name: layer for layer in list_layers(network, (1, 40, 30))}["top"]
    expected = torch.zeros(40, 30, dtype=torch.bool)
    expected[top.fields[0].cells(position[0], 40), top.fields[1].cells(position[1], 30)] = True
    assert torch.equal(x.grad[0, 0] != 0, expected)


@pytest.mark.filterwarnings("ignore:Using padding='same'")
def test_layers_come_in_running_order_and_dense_ones_have_no_place():
    layers = list_layers(Residual(), (1, 40, 30))
    assert [layer.name for layer in layers] == ["stem", "wide", "skip", "pool", "top", "output"]
    assert (layers[-1].kind, layers[-1].shape, layers[-1].fields) == ("dense", (5,), None)
