"""The example of a user's analysis: from the command, as a callback, and in Python."""

import shutil

import numpy as np
import pytest

import phonecnn
from examples.dimensions import Dimensions, participation_ratio
from phonecnn.callbacks.analyze import Analyze
from phonecnn.report import plot_names
from phonecnn.seeding import seeded
from tests.any_models import OWN, Net, analyze
from tests.commands import ROOT, TINY, assert_same_weights, metrics, redraw, rows, train

EXAMPLE = "examples.dimensions.Dimensions"
CORPUS = {"synthetic_speakers": 6, "synthetic_utterances": 2}
QUICK = {"logger": None, "report": {"dpi": 40}}


@pytest.fixture(scope="module")
def by_command(tmp_path_factory):
    mine = f"+analyses.mine._target_={EXAMPLE}", "+analyses.mine.max_tokens=100"
    return analyze(tmp_path_factory.mktemp("example"), *OWN, "ask=[]", *mine)


def test_it_is_one_short_file_and_finds_a_planted_number_of_directions():
    assert len((ROOT / "examples" / "dimensions.py").read_text().splitlines()) < 80
    random = np.random.default_rng(0)
    vectors = random.normal(size=(5000, 3)) @ np.linalg.qr(random.normal(size=(9, 9)))[0][:3] + 7
    assert participation_ratio(vectors) == pytest.approx(3, abs=0.02)


def test_the_command_and_python_give_the_same_table_and_a_figure(by_command, tmp_path):
    own = {"layers": ["conv", "block", "rnn"], "frame_rate": 100, "data": CORPUS}
    with seeded(0, "own module"):
        subject = phonecnn.open(Net(), **own)
    result = phonecnn.analyze(subject, ask=[Dimensions(100)], output_dir=tmp_path, **QUICK)
    assert result.metrics == metrics(by_command)
    assert list(result.table("dimensions").layer) == own["layers"]
    figures = [x / "figures" / "dimensions.png" for x in (by_command, tmp_path)]
    assert figures[0].read_bytes() == figures[1].read_bytes()


def test_as_a_callback_it_follows_every_epoch_and_changes_no_weight(tiny_run, tmp_path):
    options = "_target_=phonecnn.callbacks.analyze.Analyze", f"analysis._target_={EXAMPLE}"
    mine = [f"+callbacks.mine.{option}" for option in (*options, "every_n_epochs=1")]
    run = train(tmp_path / "command", *TINY, *mine)
    assert_same_weights(run, tiny_run)
    followed, logged = (
        [row["dimensions/relu1"] for row in rows(run / "tables" / f"{name}.csv")]
        for name in ("dimensions_by_epoch", "learning_curves")
    )
    assert len(set(followed)) == 2
    assert list(map(float, logged)) == pytest.approx(list(map(float, followed)))

    callback = Analyze(Dimensions(), every_n_epochs=1)
    result = phonecnn.train(
        model={"name": "phone_cnn", "dense": [32], "dropout": 0.2},
        data=CORPUS | {"per_class": 10, "batch_size": 32},
        trainer={"max_epochs": 2, "accelerator": "cpu"},
        callbacks=[callback],
        output_dir=tmp_path / "python",
        **QUICK,
    )
    assert result.metrics == metrics(run) and not callback.histories["dimensions"].rows
    assert list(result.table("dimensions_by_epoch")["dimensions/relu1"]) == [*map(float, followed)]

    again = phonecnn.analyze(result.folder, analyses=None, output_dir=tmp_path / "again", **QUICK)
    assert "not ours, and were not run: dimensions" in again.report.read_text()


def test_another_process_draws_its_plot_only_if_the_user_names_the_package(
    by_command, tmp_path, monkeypatch
):
    monkeypatch.setattr(plot_names, "_given", {})
    run = shutil.copytree(by_command, tmp_path / "run")
    figure = run / "figures" / "dimensions.png"
    before = figure.read_bytes()
    redraw(run, "report.font_size=14", "trust=[example]")
    assert figure.read_bytes() == before and not plot_names._given
    redraw(run, "report.shareable=true", f"output_dir={tmp_path / 'shared'}")
    assert not (tmp_path / "shared" / "figures" / "dimensions.png").exists()
    redraw(run, "trust=[examples]")
    assert figure.read_bytes() != before


@pytest.mark.parametrize(
    "name", ["os:system", "examples.dimensions:np.load", "phonecnn.errors:explain"]
)
def test_a_folder_cannot_name_other_code_as_a_plot(name):
    plot_names.import_trusted(name, ["examples"])
    assert plot_names.find_plot(name) is None
