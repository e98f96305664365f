"""A user's module whose code changes while its weights stay."""

from argparse import Namespace

import pytest
import torch
from omegaconf import OmegaConf

import phonecnn
from phonecnn.encoders.own import OwnEncoder
from phonecnn.encoders.own_code import code_digest
from phonecnn.errors import UserError
from tests.any_models import blank_figures  # noqa: F401

CODE = """
import torch
from torch import nn

LIMIT = 100_000

def squash(x):
    return x.abs().log1p()

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.longest = 200_000
        self.conv = nn.Conv1d(1, 4, 400, stride=160)
        self.out = nn.Identity()

    def cut(self, x):
        return x[:, :LIMIT][:, : self.longest]

    def forward(self, waveforms):
        frames = self.conv(self.cut(waveforms)[:, None])
        return self.out(squash(frames) if frames.shape[-1] < 900 else frames.relu())
"""


def net(old="", new=""):
    torch.manual_seed(0)
    notebook = {"__name__": "notebook"}
    exec(CODE.replace(old, new), notebook)
    return notebook["Net"]().eval()


def cache_key(network):
    return OwnEncoder(network, ["out"], 100).describe()


@pytest.mark.parametrize(
    ("old", "new"),
    [("relu", "tanh"), ("100_000", "90_000"), ("200_000", "90_000"), ("log1p", "sqrt")],
)
def test_the_cache_sees_changes_that_short_inputs_do_not_show(old, new):
    assert cache_key(net(old, new)) != cache_key(net())


def test_comments_and_empty_lines_change_nothing():
    assert cache_key(net("def squash", "# A remark.\n\ndef squash")) == cache_key(net())


@pytest.mark.usefixtures("blank_figures")
def test_a_folder_is_not_passed_off_as_the_results_of_new_code(tmp_path):
    options = {"layers": ["out"], "frame_rate": 100, "output_dir": tmp_path, "analyses": None}
    options |= {"logger": None, "data": {"synthetic_speakers": 6, "synthetic_utterances": 2}}
    phonecnn.analyze(net(), **options)
    assert phonecnn.analyze(net(), **options).folder == tmp_path
    with pytest.raises(UserError, match="The code of Net is not that"):
        phonecnn.analyze(net("log1p", "sqrt"), **options)


class Windowed(torch.nn.Module):
    """Its setting shows only after a second, and code cannot tell where it is kept."""

    def __init__(self, config, read):
        super().__init__()
        self.config, self.read, self.out = config, read, torch.nn.Identity()

    def forward(self, waveforms):
        frames = waveforms.unfold(1, 160, 160)[..., :2]
        return self.out(frames * (torch.arange(frames.shape[1]) < self.read(self.config))[:, None])


@pytest.mark.parametrize(
    ("make", "read"),
    [
        (lambda x: Namespace(context=x), lambda config: config.context),
        (lambda x: OmegaConf.create({"a": {"b": [x]}, "c": "???"}), lambda config: config.a.b[0]),
    ],
)
def test_a_setting_in_a_config_object_is_part_of_the_code(make, read):
    first, second, again = (code_digest(Windowed(make(x), read)) for x in (110, 1000, 110))
    assert again == first != second


def test_the_cache_sees_a_setting_that_the_code_does_not_show():
    data = {"synthetic_speakers": 6, "synthetic_utterances": 2}
    networks = [Windowed(torch.tensor(x), int) for x in (110, 1000)]
    short, long = (phonecnn.open(x, layers=["out"], frame_rate=100, data=data) for x in networks)
    late = short.token_arrays.spans[:, 0] > 111 * 160
    assert not short.activations("out")[late].any() and long.activations("out")[late].any()
