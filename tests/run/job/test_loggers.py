import shutil
import sys

import pytest
from pytorch_lightning.loggers import CSVLogger

import phonecnn
from phonecnn.errors import UserError
from tests.any_models import BRIEF, analyze, blank_figures  # noqa: F401
from tests.commands import TINY, metrics, rows, train
from tests.wandb_files import offline_runs

pytestmark = pytest.mark.usefixtures("blank_figures")

RATES = ["callbacks=lr_monitor", "callbacks.lr_monitor.logging_interval=step"]
LOGGED = [*TINY, *RATES, "trainer.log_every_n_steps=4", "trainer.max_epochs=3"]


def csv_values(folder):
    """Give (name, step, value) for each cell that holds a value."""
    return sorted(
        (name, int(row["step"]), float(value))
        for row in rows(folder / "logs/csv/metrics.csv")
        for name, value in row.items()
        if value and name not in ("epoch", "step")
    )


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return train(tmp_path_factory.mktemp("whole"), *LOGGED, "logger=[csv,wandb]")


def test_several_loggers_get_the_epochs_and_the_results(whole):
    logged, results = csv_values(whole), metrics(whole)
    curve = [float(row["val/loss"]) for row in rows(whole / "tables/learning_curves.csv")]
    assert [x for name, _, x in logged if name == "val/loss"] == pytest.approx(curve, rel=1e-3)
    last = {name: value for name, _, value in logged}
    assert last["test/accuracy"] == results["test/accuracy"]
    assert last["final/val/loss"] == pytest.approx(results["val/loss"])
    (run,) = offline_runs(whole)
    assert {"val/loss", "test/accuracy", "lr-Adagrad"} <= run.keys


def test_a_resumed_run_has_each_value_once(whole, tmp_path):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    options = [*LOGGED, "logger=[csv,tensorboard]"]
    for epochs in (1, 2, 3):
        train(tmp_path, *options, f"trainer.max_epochs={epochs}")
    assert csv_values(tmp_path) == csv_values(whole)
    board = events.EventAccumulator(str(tmp_path / "logs/tensorboard")).Reload()
    for name in ("train/loss", "val/loss", "lr-Adagrad", "test/accuracy"):
        expected = [(step, pytest.approx(x)) for key, step, x in csv_values(whole) if key == name]
        assert [(each.step, each.value) for each in board.Scalars(name)] == expected


def test_a_logger_that_joins_later_gets_the_earlier_epochs(tiny_run, whole, tmp_path):
    run = shutil.copytree(tiny_run, tmp_path / "run")
    train(run, *TINY, "logger=csv", "trainer.max_epochs=3")
    assert csv_values(run) == [each for each in csv_values(whole) if each[0] != "lr-Adagrad"]


def test_any_logger_gets_an_analysis_without_names_or_paths(tiny_run, tmp_path):
    mine = "+logger.mine._target_=pytorch_lightning.loggers.CSVLogger"
    analyze(tmp_path, f"source={tiny_run}", *BRIEF, "ask=[layers]", mine, corpus=[])
    home = tmp_path / "logs/mine/lightning_logs/version_0"
    *curves, row = rows(home / "metrics.csv")
    assert metrics(tmp_path).keys() <= row.keys()
    assert curves and all(any(x and "/train_" in k for k, x in each.items()) for each in curves)
    settings = (home / "hparams.yaml").read_text()
    assert "source: '[private]'" in settings and str(tiny_run.parent) not in settings
    assert "device: CPU" in settings


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["logger=tensorboard"], "needs a package"),
        (["+logger.mine._target_=nowhere.Logger"], "does not import"),
        (["+logger.mine._target_=collections.OrderedDict"], "not a logger"),
        (["+logger._target_=pytorch_lightning.loggers.CSVLogger"], "a name"),
        (["+logger.mine._target_=pytorch_lightning.loggers.WandbLogger"], "logger=wandb"),
        (["logger=csv", "+logger.csv.save_dir=elsewhere"], "set by phonecnn"),
        (["logger=csv", "+logger.csv.colour=red"], "no option logger.csv.colour"),
    ],
)
def test_a_logger_that_cannot_work_is_refused(tmp_path, monkeypatch, overrides, message):
    for package in ("_TENSORBOARD_AVAILABLE", "_TENSORBOARDX_AVAILABLE"):
        monkeypatch.setattr(sys.modules["lightning_fabric.loggers.tensorboard"], package, False)
    with pytest.raises(UserError, match=message):
        train(tmp_path, *TINY, *overrides)
    assert not (tmp_path / "checkpoints").exists()


def test_a_logger_that_does_not_import_is_refused_before_the_corpus_is_read(tmp_path, monkeypatch):
    monkeypatch.delattr("phonecnn.run.job.training.open_data")
    monkeypatch.delattr("phonecnn.run.job.analysing.open_subject")
    typo = "+logger.mine._target_=nowhere.Logger"
    with pytest.raises(UserError, match="does not import"):
        train(tmp_path / "trained", *TINY, typo)
    with pytest.raises(UserError, match="does not import"):
        analyze(tmp_path / "analysed", "source=hf:any/model", typo)


def test_a_folder_of_the_users_is_not_emptied(tmp_path):
    (theirs := tmp_path / "logs/csv/metrics.csv").parent.mkdir(parents=True)
    theirs.write_text("mine")
    with pytest.raises(UserError, match="not written by phonecnn"):
        train(tmp_path, *TINY, "logger=csv")
    assert theirs.read_text() == "mine"


def test_a_logger_object_is_refused_with_what_to_give(tmp_path):
    with pytest.raises(UserError, match='logger="csv"'):
        phonecnn.train(logger=CSVLogger(tmp_path), output_dir=tmp_path)
