import numpy as np
import soundfile
import torch
from torch import nn

from phonecnn.analyses.selectivity.attribution import attribute
from phonecnn.corpus.records import Utterance
from phonecnn.encoders.own import OwnEncoder


def test_a_guided_map_with_the_wrong_sign_gives_way_to_the_gradient(tmp_path):
    """The unit is relu(x) - 3 relu(x), of which guided backprop sees only the first term."""
    soundfile.write(tmp_path / "tone.wav", 0.3 * np.sin(np.arange(16_000) * 0.4), 16_000)
    twice, mixed = nn.Conv1d(1, 2, 1, bias=False), nn.Conv1d(2, 1, 1, bias=False)
    nn.init.ones_(twice.weight)
    mixed.weight.data[0, :, 0] = torch.tensor([1.0, -3.0])
    encoder = OwnEncoder(nn.Sequential(twice, nn.ReLU(), mixed, nn.AvgPool1d(160)), ["3"], 100)
    utterance = Utterance("tone", "ann", tmp_path / "tone.wav", 16_000, ())
    found = attribute(encoder, "3", 0, utterance, 8_000, 9_500)
    assert found.rule == "gradient" and found.effect.sum() < 0
