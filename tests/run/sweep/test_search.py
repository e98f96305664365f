import random
import shutil

import pytest
import yaml

from phonecnn.errors import UserError
from tests.commands import TINY, finish, rows, start, train
from tests.run.sweep.hazards import KILL_THE_FIRST

OPTUNA = [*TINY, "hydra/sweeper=optuna", "hydra.sweeper.n_trials=3"]
RATES = "model.lr=interval(0.001,0.1)"


def best(folder):
    return yaml.safe_load((folder / "optimization_results.yaml").read_text())


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    return train(tmp_path_factory.mktemp("search"), *OPTUNA, RATES, multirun=True)


def test_a_search_maximises_the_monitor_of_the_tested_checkpoints(searched):
    summary = rows(searched / "summary.csv")
    values = [float(row["val/balanced_accuracy"]) for row in summary]
    assert len(set(values)) > 1 and len(values) == 3
    assert best(searched)["best_value"] == max(values)
    for row, value in zip(summary, values, strict=True):
        curves = rows(searched / row["job"] / "tables" / "learning_curves.csv")
        tested = curves[int(row["train/tested_epoch"]) - 1]
        assert float(tested["val/balanced_accuracy"]) == pytest.approx(value)
    first = rows(searched / "tables" / "ranking.csv")[0]
    assert float(first["model.lr"]) == pytest.approx(best(searched)["best_params"]["model.lr"])


def test_a_longer_search_trains_only_its_new_trials_and_a_loss_is_minimised(searched, tmp_path):
    folder = shutil.copytree(searched, tmp_path / "search")
    before = {path: path.stat().st_mtime_ns for path in folder.glob("*/checkpoints/last.ckpt")}
    more = ["hydra.sweeper.n_trials=4", "optimized_metric=val/loss"]
    train(folder, *OPTUNA, RATES, *more, multirun=True)
    assert before == {path: path.stat().st_mtime_ns for path in before}
    losses = [float(row["val/loss"]) for row in rows(folder / "summary.csv")]
    assert len(losses) == 4 and best(folder)["best_value"] == min(losses)


def test_a_repeated_search_of_part_of_a_grid_trains_nothing_new(tmp_path):
    options = ["hydra/sweeper/sampler=grid", "hydra.sweeper.n_jobs=1", "hydra.sweeper.n_trials=2"]
    for callers_seed in (1, 2):
        random.seed(callers_seed)
        train(tmp_path, *OPTUNA, *options, "seed=0,1,2,3,4,5,6,7", multirun=True)
        assert len(list(tmp_path.glob("*/metrics.json"))) == 2


@pytest.mark.parametrize("pick", [max, min], ids=["it fails first", "it fails last"])
def test_a_failed_trial_loses_no_other(tmp_path, monkeypatch, pick):
    monkeypatch.setattr(random, "choice", pick)  # Optuna's grid takes its order from this.
    (tmp_path / "space").mkdir()
    params = "hydra: {sweeper: {params: {model.lr: '1e30,0.01', seed: '1,2'}}}"
    (tmp_path / "space" / "mine.yaml").write_text(f"# @package _global_\n{params}")
    options = [f"hydra.searchpath=[file://{tmp_path}]", "+space=mine", "seed=0"]
    options += ["hydra/sweeper/sampler=grid", "hydra.sweeper.n_jobs=1"]
    with pytest.raises(UserError, match=r"loss became"):
        train(tmp_path, *OPTUNA, *options, multirun=True)
    status = {float(row["model.lr"]): row["status"] for row in rows(tmp_path / "summary.csv")}
    assert status == {1e30: "failed", 0.01: "finished"}
    assert best(tmp_path)["best_params"] == {"model.lr": 0.01}


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("optimized_metric=test/accuracy", "validation speakers"),
        ("optimized_metric=kl/mean", "validation speakers"),
        ("optimized_metric=val/acuracy", "Choose one of: val/accuracy"),
        ("hydra.sweeper.direction=minimize", "A higher val/balanced_accuracy is better"),
        ("data.split_seed=0,1", "cannot choose data.split_seed"),
        ("trainer.limit_val_batches=0", "no validation speakers"),
        ("features=mel,wavelet", "no features=wavelet"),
        ("model.lr=0.1", "nothing to search"),
    ],
)
def test_a_bad_search_is_refused_before_any_trial(tmp_path, override, message):
    with pytest.raises(UserError, match=message):
        train(tmp_path, *OPTUNA, RATES, override, multirun=True)
    assert not list(tmp_path.glob("[!.]*"))


@pytest.mark.slow
def test_trials_run_side_by_side_and_a_killed_one_costs_no_other(tmp_path):
    options = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "hydra.sweeper.n_jobs=3"]
    options += ["optimized_metric=val/accuracy", f"hydra.sweep.dir={tmp_path}", *KILL_THE_FIRST]
    finish(start("-m", *OPTUNA, RATES, *options), code=1)
    killed, *others = rows(tmp_path / "summary.csv")
    assert killed["status"] == "failed" and "was killed" in killed["reason"]
    assert [row["status"] for row in others] == ["finished", "finished"]
    assert best(tmp_path)["best_value"] == max(float(row["val/accuracy"]) for row in others)
