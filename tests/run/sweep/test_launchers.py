import pytest

from phonecnn.run.job.cluster import slot
from tests.commands import TINY, assert_same_weights, finish, rows, start
from tests.run.sweep.hazards import KILL_THE_FIRST


def test_jobs_side_by_side_hold_different_slots_and_reuse_freed_ones(tmp_path):
    with slot(tmp_path) as first:
        with slot(tmp_path) as second:
            assert (first, second) == (0, 1)
        with slot(tmp_path) as third:
            assert third == 1


@pytest.mark.slow
def test_joblib_jobs_share_a_cold_cache_and_one_failure_leaves_the_others(tmp_path, tiny_run):
    options = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "model.dropout=0.2,0.5,7", "-m"]
    cache = {"PHONECNN_CACHE": str(tmp_path / "cache")}
    shown = finish(start(*TINY, *options, f"output_dir={tmp_path}", env=cache), code=1)
    summary = rows(tmp_path / "summary.csv")
    assert [row["status"] for row in summary] == ["finished", "finished", "failed"]
    assert shown.count("Computing features") == 1
    assert_same_weights(tmp_path / summary[0]["job"], tiny_run, tolerance=1e-4)


@pytest.mark.slow
def test_a_job_that_submitit_requeues_resumes(tmp_path, tiny_run):
    preempt = ["_target_=tests.followers.SignalOnce", f"mark={tmp_path}/mark", "name=SIGUSR2"]
    options = [f"+callbacks.preempt.{each}" for each in preempt]
    sweep = tmp_path / "sweep"
    finish(start(*TINY, *options, "hydra/launcher=submitit_local", "-m", f"output_dir={sweep}"))
    assert "Resuming after epoch 1" in "".join(path.read_text() for path in sweep.rglob("*.out"))
    assert_same_weights(sweep / "000", tiny_run, tolerance=1e-4)


@pytest.mark.slow
def test_the_summary_waits_for_submitits_other_jobs_when_one_is_killed(tmp_path):
    options = ["hydra/launcher=submitit_local", *KILL_THE_FIRST, "seed=0,1"]
    finish(start(*TINY, *options, "-m", f"output_dir={tmp_path}"), code=1)
    killed, other = rows(tmp_path / "summary.csv")
    assert (killed["status"], other["status"]) == ("failed", "finished")
    assert "was killed" in killed["reason"]
