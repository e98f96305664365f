from pathlib import Path

import numpy as np
import pytest
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint

import phonecnn
from phonecnn.errors import UserError
from tests.any_models import BRIEF, analyze, blank_figures  # noqa: F401
from tests.commands import (
    QUICK,
    SMALL_CORPUS,
    TINY,
    assert_same_weights,
    checkpoint,
    metrics,
    rows,
    train,
)
from tests.followers import FOLLOWER

pytestmark = pytest.mark.usefixtures("blank_figures")

STOPS = ["callbacks=early_stopping", "callbacks.early_stopping.patience=1"]
STOPS += ["callbacks.early_stopping.min_delta=1", "trainer.max_epochs=5"]
KEYWORDS = {
    "data": {"synthetic_speakers": 6, "synthetic_utterances": 2, "per_class": 10, "batch_size": 32},
    "model": {"dense": [32], "dropout": 0.2},
    "trainer": {"accelerator": "cpu", "max_epochs": 3},
    "logger": "none",
}


def lightnings(kind, name="mine", **options):
    entries = {"_target_": f"pytorch_lightning.callbacks.{kind}", **options}
    return [f"+callbacks.{name}.{key}={value}" for key, value in entries.items()]


def test_a_run_that_stopped_early_stays_stopped_and_is_a_source(tiny_run, tmp_path):
    run = tmp_path / "run"
    with pytest.raises(UserError, match="Following failed"):
        broken = "+callbacks.mine.analysis._target_=tests.followers.Broken"
        train(run, *TINY, *STOPS, *FOLLOWER, broken)
    for epochs in (5, 8):
        assert metrics(train(run, *TINY, *STOPS, f"trainer.max_epochs={epochs}")) == metrics(
            tiny_run
        )
    assert_same_weights(run, tiny_run)
    assert "stopped after epoch 2" in (run / "report.html").read_text()
    found = analyze(
        tmp_path / "analysis", f"source={run}", *BRIEF, "ask=[tokens]", "callbacks=none", corpus=[]
    )
    assert metrics(found)["test/accuracy"] == metrics(run)["test/accuracy"]


def test_a_stop_waits_for_min_epochs_across_a_resume(tmp_path):
    options = [*TINY, *STOPS, "trainer.min_epochs=3"]
    train(tmp_path, *options, "trainer.max_epochs=2")
    assert metrics(train(tmp_path, *options))["train/epochs"] == 3


def test_lightnings_callbacks_leave_the_run_as_it_was(tiny_run, tmp_path, capsys):
    options = [*TINY, "callbacks=[model_checkpoint,early_stopping,lr_monitor]", "logger=csv"]
    options += ["+callbacks.model_checkpoint.save_last=true", *lightnings("TQDMProgressBar")]
    options += lightnings("RichModelSummary", "summary") + lightnings("Timer", "timer")
    train(tmp_path, *options, "trainer.max_epochs=1")
    assert metrics(train(tmp_path, *options)) == metrics(tiny_run)
    assert_same_weights(tmp_path, tiny_run)
    first, second, last = sorted((tmp_path / "checkpoints/kept").iterdir())
    assert (first.name[:7], second.name[:7], last.name) == ("epoch=0", "epoch=1", "last.ckpt")
    weights = torch.load(second, weights_only=True)["state_dict"]
    torch.testing.assert_close(dict(weights), dict(checkpoint(tmp_path)["state_dict"]))
    shown = capsys.readouterr().out
    assert "it/s" in shown and "Trainable params" in shown


def test_the_averaged_weights_are_validated_and_tested(tmp_path):
    averaging = lightnings("StochasticWeightAveraging", swa_lrs=0.01, swa_epoch_start=2)
    options = ["callbacks=model_checkpoint", "trainer.max_epochs=3", "test_checkpoint=last"]
    train(tmp_path, *TINY, *options, *averaging)
    kept = sorted((tmp_path / "checkpoints/kept").iterdir())
    one, two = (torch.load(path, weights_only=True)["state_dict"] for path in kept[:2])
    tested = checkpoint(tmp_path)["state_dict"]
    for name, _ in phonecnn.load(tmp_path).named_parameters():
        torch.testing.assert_close(tested[name], (one[name] + two[name]) / 2)


def test_the_best_checkpoint_holds_the_moving_average_that_was_validated(tmp_path):
    train(tmp_path, *TINY, "trainer.max_epochs=1", *lightnings("EMAWeightAveraging", decay=0.9))
    best, last = checkpoint(tmp_path, "best"), checkpoint(tmp_path)
    torch.testing.assert_close(best["state_dict"], last["state_dict"])
    assert any(not x.equal(last["current_model_state"][k]) for k, x in best["state_dict"].items())


class Untidy(pl.Callback):
    def __init__(self):
        self.state = {"count": np.int64(3), "where": Path("a"), "values": np.ones(2)}

    def state_dict(self):
        return self.state

    def on_save_checkpoint(self, trainer, pl_module, checkpoint):
        checkpoint["odd"] = object()


class Unsavable(pl.Callback):
    def state_dict(self):
        return {"odd": object()}


def test_python_takes_any_callback_and_the_checkpoints_stay_plain(tmp_path, capsys):
    stopping = EarlyStopping("val/loss", min_delta=100, patience=1)
    callbacks = [stopping, EarlyStopping("train/loss"), ModelCheckpoint(), Untidy()]
    for _ in range(2):
        run = phonecnn.train(**KEYWORDS, callbacks=callbacks, output_dir=tmp_path)
        assert run.metrics["train/epochs"] == 2
    state = checkpoint(tmp_path)["callbacks"]["Untidy"]
    assert (state["count"], state["where"], state["values"].tolist()) == (3, "a", [1, 1])
    assert "odd is left out" in capsys.readouterr().out
    stopping.patience = 2
    with pytest.raises(UserError, match="patience: 1 there, 2 now"):
        phonecnn.train(**KEYWORDS, callbacks=callbacks, output_dir=tmp_path)
    with pytest.raises(UserError, match="Unsavable cannot go into a checkpoint"):
        phonecnn.train(**KEYWORDS, callbacks=[Unsavable()], output_dir=tmp_path / "other")


def test_an_autoencoder_stops_by_its_own_score(tmp_path):
    options = [*SMALL_CORPUS, *QUICK, "model=tanh_ae", "model.members=2", *STOPS]
    with pytest.raises(UserError, match=r"Choose one of: .*val/explained_variance"):
        train(tmp_path, *options)
    train(tmp_path, *options, "callbacks.early_stopping.monitor=val/explained_variance")
    assert len(rows(tmp_path / "tables/learning_curves.csv")) == 2


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (lightnings("EarlyStopping", monitor="val_loss"), "Choose one of: .*val/loss"),
        (lightnings("ModelCheckpoint", monitor="val/los"), "not logged"),
        ([*STOPS, "trainer.limit_val_batches=0"], "not logged"),
        (lightnings("EarlyStopping", monitor="test/accuracy", mode="max"), "test speakers"),
        (["callbacks=kl", *lightnings("ModelCheckpoint", monitor="kl/all")], "test speakers"),
        (lightnings("EarlyStopping", monitor="val/accuracy"), "mode to max"),
        (lightnings("EarlyStopping", monitor="val/loss", mode="up"), "options do not work"),
        (lightnings("EarlyStopping"), "options do not work"),
        (
            [
                *lightnings("EarlyStopping", monitor="train/loss"),
                "trainer.check_val_every_n_epoch=2",
            ],
            "check_on_train_epoch_end",
        ),
        (lightnings("ModelCheckpoint", filename="../best"), "could overwrite"),
        (lightnings("ModelCheckpoint", dirpath="HERE/checkpoints"), "could overwrite"),
        (["callbacks=lr_monitor"], "needs a logger"),
        (lightnings("StochasticWeightAveraging", swa_lrs=0.01), "test_checkpoint=last"),
        (lightnings("LearningRateFinder"), "Sweep"),
        (["+callbacks.mine._target_=collections.OrderedDict"], "not a Callback"),
    ],
)
def test_a_bad_callback_is_refused_before_training(tmp_path, overrides, message):
    with pytest.raises(UserError, match=message):
        train(tmp_path, *TINY, *(each.replace("HERE", str(tmp_path)) for each in overrides))
    assert not (tmp_path / "checkpoints").exists()
