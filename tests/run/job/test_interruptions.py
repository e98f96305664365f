import multiprocessing
import os
import random
import signal
import time
from pathlib import Path

import pytest

from tests.commands import TINY, assert_same_weights, finish, metrics, rows, start, train
from tests.followers import FOLLOWER

pytestmark = pytest.mark.slow

# Wide enough that a checkpoint takes some milliseconds to write.
JOB = [*TINY, *FOLLOWER, "trainer.max_epochs=5", "model.dense=[1000]", "model.dropout=0.5"]


def wait_for(path, alive):
    while not path.exists():
        assert alive(), f"the job ended before {path.name} appeared"
        time.sleep(0.0002)


def test_twenty_kills_each_resume_to_the_same_weights(tmp_path):
    # Forked from a process that has done the imports, which would otherwise take most of the time.
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(
        ["phonecnn.run.job.training", "torch._dynamo", "tests.commands"]
    )

    def begin(folder):
        job = processes.Process(target=train, args=(folder, *JOB))
        job.start()
        wait_for(folder / "splits.json", job.is_alive)
        return job

    whole, job = tmp_path / "whole", begin(tmp_path / "whole")
    began = time.monotonic()
    wait_for(whole / "sections", job.is_alive)
    training = time.monotonic() - began
    job.join()
    rng, torn = random.Random(0), 0
    for trial in range(20):
        folder = tmp_path / str(trial)
        job = begin(folder)
        if trial % 2:
            time.sleep(rng.uniform(0, 1.3 * training))
        else:
            if trial % 4:
                wait_for(folder / "checkpoints" / "last.ckpt", job.is_alive)
            wait_for(folder / "checkpoints" / ".partial-last.ckpt", job.is_alive)
        job.kill()
        job.join()
        torn += any(folder.glob("checkpoints/.partial-*"))
        begin(folder).join()
        assert_same_weights(folder, whole)
        assert metrics(folder) == metrics(whole)
        assert rows(folder / "tables" / "followed.csv") == rows(whole / "tables" / "followed.csv")
    assert torn >= 3


def commands_naming(folder):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [path] * (os.fsencode(folder) in path.read_bytes())
        except OSError:
            continue
    return found


@pytest.mark.parametrize(
    ("devices", "number", "code"),
    [(1, signal.SIGTERM, 143), (2, signal.SIGTERM, 143), (2, signal.SIGKILL, -9)],
)
def test_a_signal_ends_every_rank_and_the_sweep_non_zero(tmp_path, devices, number, code):
    options = [
        f"trainer.devices={devices}",
        "trainer.max_epochs=100000",
        "logger=wandb",
        "seed=0,1",
    ]
    command = start(*TINY, *options, "-m", f"output_dir={tmp_path}")
    wait_for(tmp_path / "000-seed-0" / "checkpoints" / "last.ckpt", lambda: command.poll() is None)
    command.send_signal(number)
    # The output closes only when the last process that shares it has ended.
    finish(command, code)
    assert not commands_naming(tmp_path)
    assert not list(tmp_path.rglob("metrics.json"))
    assert not (tmp_path / "001-seed-1" / "checkpoints").exists()
