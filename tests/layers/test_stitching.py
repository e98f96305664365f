import pytest
import torch
from torch import nn

from phonecnn.encoders.sequence import Chunking, SequenceEncoder
from phonecnn.layers.layer import Layer
from phonecnn.layers.measuring import noise
from phonecnn.layers.timing import Timing
from phonecnn.seeding import seeded

# Kernel, stride and padding. The padding spoils the frames at the edges of a piece.
BRANCHES = {
    "fast": (400, 80, 0),
    "padded": (2401, 320, 1200),
    "wide": (9000, 160, 0),
    "odd": (300, 150, 0),
}


class Branches(nn.ModuleDict):
    passes = 0

    def forward(self, waveforms):
        self.passes += 1
        return [branch(waveforms[:, None]) for branch in self.values()]


@pytest.fixture
def encoder():
    with seeded(0):
        network = Branches({name: nn.Conv1d(1, 2, *each) for name, each in BRANCHES.items()})
    layers = [
        Layer(name, name, time_axis=2, timing=Timing(kernel / 2 - padding, stride))
        for name, (kernel, stride, padding) in BRANCHES.items()
    ]
    return SequenceEncoder(network.requires_grad_(False), layers, "", Chunking(piece_seconds=2))


@pytest.mark.parametrize("samples", [20_000, 32_000, 32_001, 100_003])
def test_the_pieces_give_the_frames_of_one_pass_over_the_whole(encoder, samples):
    sound = noise(samples)
    pieces = list(encoder.recording_pieces(sound[0].numpy(), encoder.usual))
    for name, branch in encoder.network.items():
        joined = torch.cat([piece[name] for piece in pieces if name in piece])
        torch.testing.assert_close(joined, branch(sound).T, atol=1e-4, rtol=0)


def test_layers_whose_frames_fall_in_step_share_their_passes(encoder):
    sound = noise(100_000)[0].numpy()
    encoder.recording_frames(sound, encoder.layer("fast"))
    alone, encoder.network.passes = encoder.network.passes, 0
    list(encoder.recording_pieces(sound, [encoder.layer("fast"), encoder.layer("padded")]))
    assert encoder.network.passes == alone == 4
