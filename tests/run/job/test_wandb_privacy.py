"""What W&B is given by default, down to the last byte of an offline run."""

import re
import shutil
import socket
import sys

import matplotlib.figure
import pytest
from PIL import Image

from phonecnn.corpus.synthetic import synthetic_corpus
from phonecnn.errors import UserError
from phonecnn.report import panels
from tests.any_models import BRIEF, OWN, analyze
from tests.commands import ROOT, TINY, train
from tests.wandb_files import every_byte, offline_runs

LOGGED = [*TINY, "logger=wandb", "trainer.max_epochs=1"]


@pytest.fixture(autouse=True)
def one_pixel_figures(monkeypatch):
    """Rendering would take most of the time, and no byte of a picture is text."""
    pixel = Image.new("L", (1, 1))
    monkeypatch.setattr(
        matplotlib.figure.Figure, "savefig", lambda _, path, **__: pixel.save(path, "png")
    )


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    """Every name in it, of this machine and on the command line has the word `secret` in it."""
    root = tmp_path / "secret_corpus"
    for file in synthetic_corpus(6, 2).root.glob("voice*/*"):
        speaker = root / file.parent.name.replace("voice", "secret")
        speaker.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, speaker / file.name.replace("voice", "secret"))
    shutil.copy(root / "secret01/secret01_001.wav", root / "secret01/secret01_unlabelled.wav")
    monkeypatch.setattr(socket, "gethostname", lambda: "secret-host")
    monkeypatch.setattr(sys, "argv", ["secret_program.py", "secret=argument"])
    return f"data.root={root}"


def leaks(folder):
    places = [folder.parents[1], ROOT, sys.prefix]
    private = [rb"secret\w*", rb"voice0\d"]
    private += [re.escape(str(place).encode()) for place in places]
    return set(re.findall(b"|".join(private), every_byte(folder)))


def test_a_sweep_with_a_failure_sends_no_name(corpus, tmp_path, monkeypatch):
    drawn, write_figure = [], panels.write_figure
    monkeypatch.setattr(panels, "write_figure", lambda *x: drawn.append(x[1]) or write_figure(*x))
    extra = [
        "+reducers.again._target_=tests.followers.comparison_again",
        "+callbacks.mine._target_=tests.followers.FailsInJob",
        "+callbacks.mine.job=secret02",
        "data.test_speakers=[secret01],[secret02]",
    ]
    with pytest.raises(UserError, match="secret_corpus"):
        train(tmp_path / "secret_sweep", *LOGGED, corpus, *extra, multirun=True)
    runs = offline_runs(tmp_path / "secret_sweep")
    assert [run.exit_code for run in runs] == [0, 1, 0]
    assert len({run.group for run in runs}) == 1
    assert {"tables/splits", "tables/left_out", "test/accuracy"} <= runs[0].keys
    assert leaks(tmp_path / "secret_sweep") == set()
    # A name in a picture is in no byte as text.
    assert [figure.data["settings"] for figure in drawn] == [
        ["data.test_speakers=#1", "data.test_speakers=#2"]
    ]


@pytest.mark.slow
def test_the_callbacks_and_an_analysis_send_no_name(corpus, tmp_path):
    runs = tmp_path / "secret_runs"
    run = train(runs / "secret_run", *LOGGED, corpus, "callbacks=deconvnet")
    analyze(runs / "secret_of_run", f"source={run}", "logger=wandb", *BRIEF, corpus=[])
    analyze(runs / "secret_of_own", *OWN, "logger=wandb", *BRIEF, corpus=[corpus])
    assert [bool(run.keys) for run in offline_runs(runs)] == [True] * 3
    assert leaks(runs) == set()


@pytest.mark.slow
def test_names_are_sent_when_asked_for(corpus, tmp_path):
    run = train(tmp_path / "secret_run", *LOGGED, corpus, "logger.upload_names=true")
    assert leaks(run) >= {b"secret_run", b"secret_corpus", b"secret01"}
