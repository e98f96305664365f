"""Several real processes, over gloo on loopback."""

import shutil
import socket

import pytest

from tests.commands import TINY, assert_same_weights, finish, metrics, rows, start, train
from tests.followers import FOLLOWER
from tests.wandb_files import offline_runs

pytestmark = pytest.mark.slow

WITNESS = "+callbacks.witness._target_=tests.followers.Witness"
# Without dropout, any number of ranks takes the same steps. An odd batch size splits unevenly.
SAME_STEPS = [*TINY, *FOLLOWER, WITNESS, "model.dropout=0", "data.batch_size=33", "model.eps=1"]
TWO = ["trainer.devices=2", "trainer.strategy=ddp"]


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    return train(tmp_path_factory.mktemp("alone"), *SAME_STEPS)


@pytest.fixture
def meeting_point():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1])}


def slurm(tasks, rank=0, srun=True):
    names = {"JOB_ID": 7, "JOB_NAME": "job", "NODELIST": "localhost", "NODEID": 0, "NTASKS": tasks}
    names |= {"STEP_NUM_TASKS": tasks} if srun else {}
    return {f"SLURM_{k}": str(v) for k, v in (names | {"PROCID": rank, "LOCALID": rank}).items()}


def worlds(folder):
    return [path.read_text() for path in sorted(folder.glob("rank-*"))]


def assert_trained_as_alone(folder, alone):
    assert worlds(folder) == ["2", "2"]
    assert_same_weights(folder, alone, tolerance=1e-5)
    for table in ("learning_curves.csv", "followed.csv"):
        for ours, theirs in zip(
            *(rows(x / "tables" / table) for x in (folder, alone)), strict=True
        ):
            for key in {"train/loss", "val/loss", "value"} & set(ours):
                assert float(ours[key]) == pytest.approx(float(theirs[key]), rel=1e-3)


def test_a_sweep_on_two_devices_has_two_jobs_two_runs_and_one_summary(tmp_path):
    options = [*TINY, *TWO, WITNESS, "logger=wandb", f"output_dir={tmp_path}"]
    finish(start(*options, "model.dropout=0.5,0.9", "-m"))
    jobs = [path.parent for path in sorted(tmp_path.rglob("metrics.json"))]
    assert [worlds(job) for job in jobs] == [["2", "2"]] * 2
    runs = offline_runs(tmp_path)
    assert [(run.config["model"]["dropout"], run.exit_code) for run in runs] == [(0.5, 0), (0.9, 0)]
    assert [len(rows(path)) for path in tmp_path.rglob("summary.csv")] == [2]


def test_two_devices_resume_exactly_and_test_as_one_device_does(tmp_path):
    whole, parts, one = (tmp_path / name for name in ("whole", "parts", "one"))
    for folder, epochs in [(whole, 2), (parts, 1), (parts, 2)]:
        finish(start(*TINY, *TWO, f"trainer.max_epochs={epochs}", f"output_dir={folder}"))
    assert_same_weights(whole, parts)
    train(one, *TINY)
    (one / "metrics.json").unlink()
    shutil.copytree(whole / "checkpoints", one / "checkpoints", dirs_exist_ok=True)
    assert metrics(train(one, *TINY)) == metrics(whole)


def test_ddp_spawn_trains_as_one_device_does(tmp_path, alone):
    options = ["trainer.devices=2", "trainer.strategy=ddp_spawn", "logger=wandb"]
    finish(start(*SAME_STEPS, *options, f"output_dir={tmp_path}"))
    assert_trained_as_alone(tmp_path, alone)
    (run,) = offline_runs(tmp_path)
    assert {"train/loss", "test/accuracy"} <= run.keys


def test_ranks_that_leave_out_different_silent_units_still_train_as_one_device(tmp_path):
    options = [*SAME_STEPS, "model.dense=[400,300]", "trainer.precision=64-true"]
    finish(start(*options, *TWO, f"output_dir={tmp_path / 'two'}"))
    assert_same_weights(tmp_path / "two", train(tmp_path / "one", *options), tolerance=1e-12)


@pytest.mark.parametrize(
    "shell", [slurm(tasks=1), slurm(tasks=2, srun=False)], ids=["task", "batch"]
)
def test_one_slurm_process_starts_its_own_ranks(tmp_path, alone, shell):
    finish(start(*SAME_STEPS, *TWO, f"output_dir={tmp_path}", env=shell))
    assert_trained_as_alone(tmp_path, alone)


@pytest.mark.parametrize("strategy", ["ddp", "ddp_spawn"])
def test_two_devices_stop_early_and_log_each_epoch_once(tmp_path, strategy):
    options = [*TINY, *TWO, f"trainer.strategy={strategy}", "trainer.max_epochs=5", "logger=csv"]
    options += ["callbacks=[early_stopping,model_checkpoint,lr_monitor]"]
    options += ["callbacks.early_stopping.patience=1", "callbacks.early_stopping.min_delta=1"]
    assert "Device: 2 x CPU" in finish(start(*options, f"output_dir={tmp_path}"))
    logged = rows(tmp_path / "logs/csv/metrics.csv")
    assert [row["epoch"] for row in logged if row["train/loss"]] == ["0", "1"]
    assert float(logged[-1]["test/accuracy"]) == metrics(tmp_path)["test/accuracy"]
    assert len(list((tmp_path / "checkpoints/kept").iterdir())) == 2


def test_two_slurm_tasks_are_the_ranks(tmp_path, alone, meeting_point):
    options = [*SAME_STEPS, *TWO, f"output_dir={tmp_path}"]
    tasks = [start(*options, env=slurm(2, rank) | meeting_point) for rank in (1, 0)]
    assert ["Report" in finish(task) for task in tasks] == [False, True]
    assert_trained_as_alone(tmp_path, alone)


def test_two_nodes_train_as_one_device_does(tmp_path, alone, meeting_point):
    options = [*SAME_STEPS, "trainer.num_nodes=2", "trainer.strategy=ddp", f"output_dir={tmp_path}"]
    for node in [start(*options, env={"NODE_RANK": rank} | meeting_point) for rank in "10"]:
        finish(node)
    assert_trained_as_alone(tmp_path, alone)


def test_tasks_that_do_not_match_the_devices_are_refused(tmp_path):
    shown = finish(start(*TINY, *TWO, f"output_dir={tmp_path}", env=slurm(tasks=3)), code=1)
    assert "3 tasks were started" in shown


def test_a_failure_on_two_devices_leaves_the_next_job_running(tmp_path):
    options = [*TINY, "trainer.devices=2,1", "model.lr=1e30", "-m", f"output_dir={tmp_path}"]
    assert "Traceback" not in finish(start(*options), code=1)
    assert ["loss became" in row["reason"] for row in rows(tmp_path / "summary.csv")] == [True] * 2
