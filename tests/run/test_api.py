import logging
import random
import signal
import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import hydra
import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
import wandb
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from torch import nn

import phonecnn
from phonecnn import Analysis, Section, Table, UserError
from phonecnn.analyses.tokens.analysis import TokenFiles
from phonecnn.callbacks.analyze import Analyze
from phonecnn.layers.measuring import noise
from phonecnn.seeding import seeded
from tests.any_models import Net, blank_figures, save_tiny  # noqa: F401
from tests.commands import metrics

pytestmark = pytest.mark.usefixtures("blank_figures")
CORPUS = {"synthetic_speakers": 6, "synthetic_utterances": 2}
OWN = {"layers": ["conv", "block", "rnn"], "frame_rate": 100, "data": CORPUS}
TINY = {
    "model": {"dense": [32], "dropout": 0.2},
    "data": CORPUS | {"per_class": 10, "batch_size": 32},
    "trainer": {"max_epochs": 2, "accelerator": "cpu"},
    "callbacks": None,
    "logger": None,
}


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    return f"hf:{save_tiny('wav2vec2', tmp_path_factory.mktemp('hub'), blocks=3)}"


@pytest.fixture(scope="module")
def subject(hub):
    return phonecnn.open(hub, data=CORPUS, trainer={"accelerator": "cpu"})


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@dataclass(frozen=True)
class Mean(Analysis):
    name = title = "mean"
    layer: str = "3"
    table: str = "mean"

    def compute(self, subject):
        return float(subject.activations(self.layer)[:, 0].mean())

    def sections(self, result, history=()):
        table = Table(self.table, "Mean", [{"label": "=n", "mean": result}])
        return [Section("mean", "Mean", findings=["<b>"], metrics={"mean": result}, tables=[table])]


def test_tokens_activations_and_tables_are_those_of_the_files(subject):
    result = phonecnn.analyze(
        subject, ask="layers", analyses={"tokens": {"activations": True}}, logger=None
    )
    written = pd.read_csv(result.folder / "tables" / "tokens.csv").drop(columns="corpus")
    pd.testing.assert_frame_equal(subject.tokens, written)
    pd.testing.assert_frame_equal(result.table("tokens"), written)
    assert np.array_equal(subject.activations(3), np.load(result.folder / "activations" / "3.npy"))
    layers = result.table("layers").set_index("layer")
    assert layers.probe_accuracy["3"] == result.metrics["layers/3/probe_accuracy"]
    assert "selectivity" not in result.tables and "of phones. A spectrogram gives" in repr(result)
    with pytest.raises(UserError, match=r"no table 'lyers'\. See: .*layers"):
        result.table("lyers")


def test_a_tokens_vector_is_the_mean_of_the_frames_in_its_middle_third(subject):
    token = subject.tokens.assign(length=lambda x: x.end - x.start).nlargest(1, "length")
    (file, start, end), index = token[["file", "start", "end"]].values[0], token.index[0]
    frames = subject.frames(file, "2")
    times = (200 + 320 * np.arange(len(frames))) / 16_000
    middle = (times >= start + (end - start) / 3) & (times < end - (end - start) / 3)
    assert middle.sum() > 1
    np.testing.assert_allclose(subject.activations("2")[index], frames[middle].mean(0), atol=1e-5)
    nearest = frames[np.abs(times - (start + end) / 2).argmin()]
    np.testing.assert_allclose(subject.activations("2", "centre")[index], nearest, atol=1e-5)


@pytest.mark.parametrize("samples", [300, 16_000, 16_100, 50_001])
def test_the_frames_of_long_unlabelled_audio_keep_their_times(samples):
    network = nn.Sequential(nn.Unflatten(0, (1, 1)), nn.Conv1d(1, 3, 400, 160))
    options = {"piece_seconds": 1, "features": {"level": "absolute"}, "data": CORPUS}
    opened = phonecnn.open(network, layers=["1"], frame_rate=100, **options)
    soundfile.write("a.wav", noise(samples)[0], 16_000, subtype="FLOAT")
    whole = network(nn.functional.pad(noise(samples), (0, max(400 - samples, 0))))[0].T.detach()
    np.testing.assert_allclose(opened.frames("a.wav", "1"), whole, atol=1e-5)


def test_an_edit_reaches_later_layers_and_neither_the_original_nor_the_cache(subject, hub):
    before = subject.activations("3").copy()
    skipped, silent = subject.edited({3: "skip"}), subject.edited({"3": torch.zeros_like})
    assert np.array_equal(skipped.activations("3"), subject.activations("2"))
    assert not silent.activations("3").any()
    assert not np.allclose(subject.edited({"1": torch.neg}).activations("3"), before, atol=0.01)
    assert not np.allclose(subject.untrained().activations("3"), before, atol=0.01)
    assert np.array_equal(phonecnn.open(hub, data=CORPUS).activations("3"), before)
    with pytest.raises(UserError, match="can be skipped: 1, 2, 3"):
        subject.edited({"0": "skip"})


def test_a_folder_never_answers_for_an_edit_or_an_analysis_in_memory(subject, monkeypatch):
    def mean(of, folder):
        return phonecnn.analyze(of, ask=[Mean()], logger=None, output_dir=folder)

    filled = [subject.edited({"3": partial(torch.full_like, fill_value=x)}) for x in (1, 2)]
    results = [mean(each, "edited") for each in filled]
    assert [each.metrics["mean"] for each in results] == [1, 2]
    with pytest.raises(UserError, match="different config"):
        mean(subject, "edited")
    result = mean(subject, "intact")
    assert list(result.table("mean").label) == ["=n"] and "<b>" not in result._repr_html_()
    monkeypatch.setattr(Mean, "compute", lambda *_: 5.0)
    assert mean(subject, "intact").metrics["mean"] == 5


def test_a_subject_keeps_the_weights_that_it_was_opened_with():
    with seeded(0):
        network = Net().train()
    first, second = phonecnn.open(network, **OWN), phonecnn.open(network, **OWN, cache=False)
    before = first.activations("rnn")
    network.conv.weight.data.zero_()
    assert np.array_equal(second.activations("rnn"), before) and network.training


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ask": ["probes"]}, "Choose among: frames, layers, units"),
        ({"ask": [Mean]}, "not an instance of phonecnn.Analysis"),
        ({"ask": [Mean(), Mean("2")]}, "Two analyses are called mean"),
        ({"ask": [Mean(table="splits")]}, "already called tables/splits"),
        ({"ask": [Mean("9")]}, "The layers are: conv1, .*conv7, 0, 1, 2, 3"),
        ({"ask": [Mean()], "analyses": {"mean": {"layer": "2"}}}, "analyses.mean is an object"),
        ({"pooling": "centre"}, "Give pooling to phonecnn.open"),
        ({"report": {"dip": 9}}, "no option report.dip. Did you mean report.dpi"),
        ({"analyses": {"removal": {"layers": [0]}}}, "The layers are: 1, 2, 3"),
    ],
)
def test_mistakes_get_a_clear_error(subject, options, message):
    with pytest.raises(UserError, match=message):
        phonecnn.analyze(subject, logger=None, **options)


def test_two_corpora_at_once_are_refused(hub):
    with pytest.raises(UserError, match=r"root or data\.root"):
        phonecnn.open(hub, "one", data={"root": "another"})


def test_training_refuses_exports_beside_a_shareable_report():
    options = {"callbacks": [Analyze(TokenFiles(textgrids=True))], "report": {"shareable": True}}
    with pytest.raises(UserError, match="give the corpus away"):
        phonecnn.train(**TINY | options)


def test_interrupted_training_raises_that_and_can_be_interrupted_again():
    class Interrupted(Mean):
        def observe(self, subject):
            raise KeyboardInterrupt

    handler = signal.getsignal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        phonecnn.train(**TINY | {"callbacks": [Analyze(Interrupted(), every_n_epochs=1)]})
    assert signal.getsignal(signal.SIGINT) is handler


def test_a_path_is_that_path(subject, tmp_path):
    folder = tmp_path / "a ${seed}, [é]'s"
    assert phonecnn.analyze(subject, ask=[], logger=None, output_dir=folder).folder == folder


def state():
    backends = torch.backends
    switches = [backends, backends.cuda.matmul, backends.cudnn.conv, backends.mkldnn.matmul]
    return (
        [each.fp32_precision for each in switches],
        (backends.cudnn.deterministic, backends.cudnn.benchmark, torch.is_grad_enabled()),
        (torch.get_default_dtype(), torch.is_autocast_enabled("cpu")),
        (torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()),  # noqa: NPY002
        (GlobalHydra.instance().hydra, HydraConfig.instance().cfg, hydra.version.getbase()),
        (wandb.run, logging.getLogger("pytorch_lightning").level, list(warnings.filters)),
    )


@pytest.mark.parametrize("setting", ["older", "newer"])
def test_the_callers_hydra_wandb_random_state_and_precision_stay_and_change_no_result(
    tiny_run, hub, setting, request, monkeypatch
):
    request.addfinalizer(lambda: setattr(torch.backends.cudnn, "allow_tf32", True))
    request.addfinalizer(lambda: torch.set_float32_matmul_precision("highest"))
    request.addfinalizer(lambda: setattr(torch.backends, "fp32_precision", "none"))
    monkeypatch.setattr(torch.backends.cudnn, "benchmark", True)
    network = Net()
    if setting == "older":
        torch.set_float32_matmul_precision("medium")
    else:
        torch.backends.fp32_precision = "tf32"
    with (
        hydra.initialize(version_base="1.2"),
        wandb.init(mode="offline", dir=Path.cwd()) as theirs,
        torch.no_grad(),
        torch.autocast("cpu"),
    ):
        before = state()
        run = phonecnn.train(**TINY | {"logger": "wandb"})
        phonecnn.open(hub, data=CORPUS, cache=False).activations("3")
        phonecnn.analyze(network, ask="units", **OWN, logger=None)
        assert state() == before and hydra.compose(overrides=["+a=1"]).a == 1
        theirs.log({"still": "open"})
    assert run.metrics == metrics(tiny_run)
    assert len(run.table("learning_curves")) == 2
