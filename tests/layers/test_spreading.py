import pytest
import torch
from torch import nn
from torch.nn import functional

from phonecnn.layers.fields import Field
from phonecnn.layers.spreading import measure_layers
from phonecnn.layers.tracing import list_layers

SHAPE = (1, 40, 50)


class Step(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


@pytest.mark.parametrize("seed", range(12))
def test_measured_fields_are_the_traced_ones(seed):
    random = torch.Generator().manual_seed(seed)

    def pair(low, high):
        return tuple(torch.randint(low, high, (2,), generator=random).tolist())

    network = nn.Sequential(
        nn.Conv2d(1, 2, pair(2, 5), pair(1, 3), pair(0, 2), pair(1, 3)),
        nn.ReLU(),
        nn.MaxPool2d(pair(1, 3)),
        nn.Conv2d(2, 3, pair(1, 4), padding=pair(0, 1)),
    )
    traced, measured = list_layers(network, SHAPE), measure_layers(network, SHAPE)
    assert measured == traced


WHOLE_ROWS, WHOLE_TIME = Field(40, stride=0), Field(50, stride=0)


@pytest.mark.parametrize(
    ("before", "conv", "shape", "time_axis", "fields"),
    [
        (
            lambda x: x[:, 0],
            nn.Conv1d(40, 2, 5, 2, 2),
            (2, 1, 25),
            2,
            (WHOLE_ROWS, Field(5, 2, -2)),
        ),
        (lambda x: x[:, 0].mT, nn.Conv1d(50, 2, 3), (2, 38, 1), None, (Field(3), WHOLE_TIME)),
        (lambda x: x.mT, nn.Conv2d(1, 2, (3, 5)), (2, 36, 48), 2, (Field(5), Field(3))),
        (
            lambda x: functional.pad(x, (4, 0)),
            nn.Conv2d(1, 2, (1, 5)),
            (2, 40, 50),
            3,
            (Field(1), Field(5, 1, -4)),
        ),
        (lambda x: x - x.mean(3, True), nn.Conv2d(1, 2, 1), (2, 40, 50), 3, (Field(1), WHOLE_TIME)),
        (
            lambda x: x.repeat_interleave(2, 3),
            nn.Conv2d(1, 2, 1),
            (2, 40, 100),
            3,
            (Field(1), WHOLE_TIME),
        ),
        (
            lambda x: x[:, 0],
            nn.Conv1d(40, 2, 3, 1, 16, 16),
            (2, 1, 50),
            2,
            (WHOLE_ROWS, Field(33, 1, -16)),
        ),
        (lambda x: x.flip(3), nn.Conv2d(1, 2, 1), (2, 40, 50), 3, (Field(1), WHOLE_TIME)),
    ],
)
def test_any_layout_padding_or_mixing_gets_a_field_that_holds_it(
    before, conv, shape, time_axis, fields
):
    layer = measure_layers(nn.Sequential(Step(before), conv), SHAPE)[-1]
    assert (layer.shape, layer.time_axis, layer.fields) == (shape, time_axis, fields)
    made = conv(before(torch.zeros(3, *SHAPE)))
    assert layer.upright(made).shape == (3, *shape)


def test_a_module_that_runs_twice_or_has_time_first_is_no_layer():
    relu = nn.ReLU()
    network = nn.Sequential(nn.Conv2d(1, 1, 1), relu, relu, Step(lambda x: x.permute(3, 0, 1, 2)))
    assert [layer.name for layer in measure_layers(network, SHAPE)] == ["0"]


@pytest.mark.parametrize("width", [50, 30])
def test_units_are_told_from_as_many_frames_in_layers_that_hear_everything(width):
    network = nn.Sequential(
        Step(lambda x: x[:, 0].mT),
        nn.GRU(40, width // 2, batch_first=True, bidirectional=True),
        Step(lambda x: x[0]),
        nn.TransformerEncoderLayer(width, 1, width, batch_first=True),
        Step(lambda x: x.mT),
        nn.Conv1d(width, 25, 2, stride=2),
        nn.ReLU(),
    )
    layers = {x.name: (x.time_axis, x.shape) for x in measure_layers(network, SHAPE)}
    for name in ("1", "3.self_attn", "3.linear2", "3.norm2", "3"):
        assert layers[name] == (1, (width, 50))
    assert (layers["5"], layers["6"]) == ((2, (25, 1, 25)), (2, (25, 25)))


def test_a_strided_convolution_after_a_group_norm_keeps_its_axes():
    network = nn.Sequential(nn.GroupNorm(1, 1), nn.Conv2d(1, 6, 3, 2, 1), nn.AdaptiveAvgPool2d(1))
    _, conv, pooled = measure_layers(network, SHAPE)
    assert (conv.time_axis, conv.shape, pooled.time_axis, pooled.shape) == (
        3,
        (6, 20, 25),
        None,
        (6,),
    )
