from collections import OrderedDict

import numpy as np
import pytest
import soundfile
import torch
from torch import nn

from phonecnn.analyses.selectivity.attribution import HOP, attribute
from phonecnn.corpus.labels.textgrid_writing import textgrid_text
from phonecnn.corpus.records import Interval, Utterance
from phonecnn.data.tokens import TokenData, Tokens
from phonecnn.encoders.log_mel import LOG_MEL, log_mel_encoder
from phonecnn.encoders.own import OwnEncoder
from phonecnn.encoders.sequence import Chunking
from phonecnn.errors import UserError
from phonecnn.layers.measuring import noise
from tests.any_models import Net, batch_vectors, hear


def energy(left, right, after=None):
    """Each frame is the energy of 400 samples, every 160, under a triangular window."""
    conv = nn.Conv1d(1, 1, 400, 160, bias=False)
    conv.weight.data[0, 0] = torch.bartlett_window(400, periodic=False) + 0.01
    layers = {"pad": nn.ConstantPad1d((left, right), 0), "relu": nn.ReLU(), "conv": conv}
    return nn.Sequential(OrderedDict(layers | {"after": after or nn.Identity()})).eval()


@pytest.mark.parametrize(("left", "right"), [(0, 0), (200, 200), (120, 120), (399, 0), (0, 399)])
def test_a_click_is_found_in_the_frame_of_its_time_whatever_the_padding(left, right):
    encoder = OwnEncoder(energy(left, right), ["conv"], 100)
    timing = encoder.layers["conv"].timing
    assert timing.hop == 160 and timing.first == pytest.approx(200 - left, abs=16)
    for at in (3000, 3060, 9120):
        wave = torch.zeros(16_000).index_fill(0, torch.tensor(at), 1)
        frames = encoder.frames(wave, encoder.layer("conv"))
        chosen = timing.select(np.array([[at - 1, at + 1]]), len(frames), "middle_third")
        assert frames.argmax() == chosen[0, 0]


def test_a_click_is_found_in_the_log_mel_control():
    encoder, wave = log_mel_encoder(), np.zeros(16_000, np.float32)
    wave[5000] = 1
    starts = np.arange(4120, 6000, 160)
    levels = hear(encoder, wave, np.stack([starts, starts + 160], 1), "centre")[LOG_MEL].mean(1)
    assert starts[levels.argmax()] <= 5000 < starts[levels.argmax()] + 160


def test_a_layer_that_hears_everything_keeps_the_time_of_its_input():
    encoder = OwnEncoder(energy(399, 0, nn.InstanceNorm1d(1)), ["conv", "after"], 100)
    assert encoder.layers["after"].timing == encoder.layers["conv"].timing


def test_each_layer_has_its_own_rate_axis_and_start():
    network = energy(0, 0, nn.AvgPool1d(2))
    layers = OwnEncoder(network, ["after", "conv"], [50, 100]).layers
    assert [(name, layer.timing) for name, layer in layers.items()] == [
        ("conv", (200, 160)),
        ("after", (280, 320)),
    ]
    assert OwnEncoder(network, ["conv"], 100, first_frame_ms=5).layers["conv"].timing == (80, 160)
    encoder = OwnEncoder(Net().eval(), ["conv", "block", "rnn"], 100)
    assert [layer.time_axis for layer in encoder.layers.values()] == [2, 2, 0]
    assert list(encoder.removable) == ["block"]


@pytest.mark.parametrize(
    ("network", "layers", "rate", "message"),
    [
        (Net(), ["lstm"], 100, r"no layer 'lstm'\. The layers are: conv, block, .*rnn"),
        (Net(), None, 100, "It has: conv, block"),
        (Net(), ["rnn"], 50, "frame_rate is 50 .* 'rnn'.* which is 100 a second"),
        (Net(), ["rnn"], 99, "frame_rate is 99"),
        (Net(), ["rnn"], None, "Give frame_rate"),
        (Net(), ["rnn"], [100, 100], "one for each of layers"),
        (energy(0, 0, nn.AdaptiveAvgPool1d(1)), ["after"], 100, "no one axis of time"),
        (nn.Sequential(nn.Linear(80, 3)), ["0"], 100, "put any front end inside"),
    ],
)
def test_mistakes_get_a_clear_error(network, layers, rate, message):
    with pytest.raises(UserError, match=message):
        OwnEncoder(network.eval(), layers, rate)


def test_a_recording_in_pieces_gives_what_it_gives_whole(tmp_path):
    labels = ["aa", "s", "iy", "sil", "t", "m", "aa"] * 8
    intervals = [Interval(2000 * k, 2000 * (k + 1), label) for k, label in enumerate(labels)]
    for name, wave in zip(("ann", "bob"), noise(224_000)[0].reshape(2, -1), strict=True):
        (tmp_path / name).mkdir()
        soundfile.write(tmp_path / name / "long.wav", wave, 16_000)
        (tmp_path / name / "long.TextGrid").write_text(
            textgrid_text({"phones": intervals}, 112_000)
        )
    data = TokenData(root=str(tmp_path), speaker_pattern="^([^/]+)/")
    data.setup()
    tokens, network = Tokens.of(data), nn.Sequential(nn.Identity(), nn.AvgPool1d(10))

    def vectors(seconds):
        encoder = OwnEncoder(network, ["1"], 1600, chunking=Chunking(piece_seconds=seconds))
        return batch_vectors(encoder, tokens, "1")

    whole, cut = vectors(30), vectors(2)
    assert len(whole) == 2 and len(cut) >= 8
    torch.testing.assert_close(torch.cat(cut), torch.cat(whole))


@pytest.mark.parametrize(("last", "rule"), [(nn.Identity(), "guided"), (nn.GELU(), "gradient")])
def test_attribution_finds_the_tone_that_drives_a_unit_and_names_its_rule(tmp_path, last, rule):
    time = np.arange(48_000) / 16_000
    tones = np.sin(2 * np.pi * 1000 * time) + np.sin(2 * np.pi * 3000 * time)
    soundfile.write(tmp_path / "tones.wav", 0.3 * tones, 16_000)
    tuned = nn.Conv1d(1, 1, 161, padding=80, bias=False)
    tuned.weight.data[0, 0] = torch.hann_window(161) * torch.tensor(
        np.cos(2 * np.pi * 3000 * time[:161])
    )
    encoder = OwnEncoder(nn.Sequential(tuned, nn.ReLU(), nn.AvgPool1d(160), last), ["3"], 100)
    utterance = Utterance("tones", "ann", tmp_path / "tones.wav", 48_000, ())
    found = attribute(encoder, "3", 0, utterance, 24_000, 25_500)
    row, frame = np.unravel_index(found.effect.argmax(), found.effect.shape)
    assert found.rule == rule and row * 50 == 3000
    assert found.span[0] + 500 <= frame * HOP <= found.span[1] - 500
    assert np.abs(np.fft.rfft(found.part, 16_000)).argmax() == pytest.approx(3000, abs=20)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "norm", [nn.utils.weight_norm, nn.utils.spectral_norm, nn.utils.parametrizations.weight_norm]
)
def test_the_untrained_control_keeps_no_weight_behind_a_norm(norm):
    network = energy(0, 0)
    norm(network.conv)
    encoder = OwnEncoder(network.eval(), ["conv"], 100)
    with torch.no_grad():
        outputs = [x.network(noise(64_000))[0] for x in (encoder, encoder.untrained(0))]
    assert torch.stack(outputs).corrcoef()[0, 1].abs() < 0.5


def test_a_network_without_weights_is_its_own_untrained_control():
    encoder = OwnEncoder(nn.Sequential(nn.AvgPool1d(160)).eval(), ["0"], 100)
    assert torch.equal(encoder.untrained(0).network(noise(800)), encoder.network(noise(800)))


def test_timing_is_measured_without_convolutions_that_may_spread_a_nan():
    network, cudnn = energy(0, 0), set()

    def watch(module, inputs):
        if inputs[0].isnan().any():
            cudnn.add(torch.backends.cudnn.enabled)

    network.register_forward_pre_hook(watch)
    OwnEncoder(network, ["conv"], 100)
    assert cudnn == {False} and torch.backends.cudnn.enabled
