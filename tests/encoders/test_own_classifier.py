import numpy as np
import torch
from torch import nn

from phonecnn.encoders.families import encoder_of
from phonecnn.models.network_classifier import NetworkClassifier
from tests.own_models import FITTED


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(2, 2, 3, padding=1)

    def forward(self, x):
        return (x + self.conv(x)).relu()


class Blocks(nn.Module):
    def __init__(self, input_shape, classes):
        super().__init__()
        self.stem, self.blocks = nn.Conv2d(1, 2, 1), nn.ModuleList([Block(), Block()])
        self.norm, self.late = nn.GroupNorm(1, 2), nn.Conv2d(2, 2, (1, 2), (1, 2))
        self.output = nn.LazyLinear(classes)

    def forward(self, x):
        x = self.stem(x)
        for block in self.blocks:
            x = block(x)
        return self.output(self.late(self.norm(x)).flatten(1))


def test_blocks_are_read_and_skipped_whole_and_every_layer_has_its_times():
    model = NetworkClassifier(*FITTED, network=Blocks).eval()
    encoder, inputs = encoder_of(model), torch.randn(2, *model.input_shape)
    expected = model.network.blocks[0](model.network.stem(inputs))
    torch.testing.assert_close(encoder.run(inputs, ["blocks.0"])["blocks.0"], expected)
    assert list(encoder.removable) == ["blocks.0", "blocks.1"]
    assert encoder.code_layer == "late"
    stem, norm, late = (encoder.layer(name).timing for name in ("stem", "norm", "late"))
    assert norm == stem
    np.testing.assert_allclose(late.centres(8), stem.centres(16).reshape(8, 2).mean(1))
