"""`optimizer=` and `scheduler=`, by the rates that training really uses."""

import math

import pytest
import pytorch_lightning as pl

from phonecnn import UserError
from tests.any_models import blank_figures  # noqa: F401
from tests.commands import TINY, assert_same_weights, checkpoint, train
from tests.own_models import BRIEF

pytestmark = pytest.mark.usefixtures("blank_figures")
WATCHED = ["+callbacks.rates._target_=tests.models.optim.test_choice.Rates", "results.scores=null"]
MODELS = {
    "phone_cnn": ["model.dense=[8]"],
    "phone_resnet": ["model.channels=[2,2,4,4]"],
    "keyword_cnn": ["model.n_h=2"],
    "own": ["model._target_=tests.own_models.Mine"],
}
SEEN = []


class Rates(pl.Callback):
    def on_train_start(self, trainer, model):
        SEEN.clear()

    def on_before_optimizer_step(self, trainer, model, optimizer):
        SEEN.append((type(optimizer).__name__, optimizer.param_groups[0]["lr"]))


@pytest.mark.parametrize(
    ("model", "optimizer", "name", "lr"),
    [
        ("phone_cnn", "adamw", "AdamW", 0.001),
        ("phone_resnet", "own", "Muon", 0.02),
        ("phone_resnet", "sgd", "SGD", 0.01),
        ("keyword_cnn", "adam", "Adam", 0.001),
        ("own", "own", "SGD", 0.1),
    ],
)
def test_every_classifier_follows_a_cosine_over_all_its_steps(tmp_path, model, optimizer, name, lr):
    chosen = f"model={model}", *MODELS[model], f"optimizer={optimizer}", "scheduler=cosine"
    train(tmp_path, *chosen, *BRIEF, "callbacks=none", *WATCHED)
    steps = checkpoint(tmp_path)["global_step"]
    expected = [lr * (1 + math.cos(math.pi * step / steps)) / 2 for step in range(steps)]
    assert {kind for kind, _ in SEEN} == {name}
    assert [rate for _, rate in SEEN] == pytest.approx(expected)


@pytest.mark.parametrize(
    "schedule",
    [
        ["scheduler=one_cycle", "scheduler.planned_epochs=4"],
        ["+scheduler._target_=torch.optim.lr_scheduler.ExponentialLR", "+scheduler.gamma=0.5"],
        ["scheduler=step", "scheduler.step_size=1"],
        ["scheduler=plateau", "scheduler.patience=0", "+scheduler.threshold=0.99"],
    ],
)
def test_a_schedule_goes_on_where_it_was(tmp_path, schedule):
    options = [*TINY, "optimizer=sgd", *schedule, *WATCHED]
    whole = train(tmp_path / "whole", *options, "trainer.max_epochs=4")
    assert SEEN[-1][1] < 0.003
    train(tmp_path / "parts", *options)
    assert_same_weights(train(tmp_path / "parts", *options, "trainer.max_epochs=4"), whole)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["optimizer=sgd", "model.lr=0.1"], "model.lr is of the model's own optimiser"),
        (["optimizer=sgd", "+optimizer.betas=1"], "unexpected keyword argument 'betas'"),
        (["scheduler=one_cycle", "scheduler.planned_epochs=1"], "at least 2"),
        (["scheduler=cosine", "trainer.max_epochs=-1"], "how long the training is"),
        (["scheduler=plateau", "scheduler.monitor=test/accuracy"], "Choose one of: val/loss"),
        (["scheduler=plateau", "scheduler.monitor=val/accuracy"], "scheduler.mode=max"),
        (["scheduler=step", "scheduler.step_size=0"], "would fail in epoch 1"),
        (["scheduler=step", "scheduler.step_size=2", "scheduler.gamma=half"], "fail in epoch 2"),
        (["scheduler=one_cycle", "scheduler.total_steps=2"], "would fail in step 3"),
        (["scheduler=plateau", "scheduler.patience=long"], "would fail in epoch 1"),
    ],
)
def test_a_bad_choice_is_refused_before_training(tmp_path, overrides, message):
    with pytest.raises(UserError, match=message):
        train(tmp_path, *TINY, *overrides)
    assert not (tmp_path / "checkpoints").exists()
