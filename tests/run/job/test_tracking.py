import pytest
import wandb

from phonecnn.errors import UserError
from phonecnn.run.job.wandb_run import choose_mode
from tests.commands import TINY, assert_same_weights, metrics, train
from tests.wandb_files import offline_runs

LOGGED = [*TINY, "logger=wandb"]


def test_each_job_has_one_grouped_run_that_tells_how_it_ended(tmp_path):
    with pytest.raises(UserError):
        train(tmp_path, *LOGGED, "model.lr=1e30,0.01", multirun=True)
    failed, fine = offline_runs(tmp_path)
    assert (failed.exit_code, fine.exit_code) == (1, 0)
    assert failed.id != fine.id
    assert failed.group == fine.group == "sweep-" + (tmp_path / "wandb" / "run-id").read_text()
    assert (failed.name, fine.name) == ("000-lr-1e_30", "001-lr-0.01")
    assert (fine.config["model"]["lr"], list(fine.tags)) == (0.01, ["phone_cnn", "synthetic"])
    assert {"train/loss", "val/accuracy", "figures/confusion", "tables/recall"} <= fine.keys
    assert (
        fine.history[-1]["test/accuracy"] == metrics(next(tmp_path.glob("001*")))["test/accuracy"]
    )
    assert not [name for name in fine.files if name.endswith((".html", ".wav"))]


def test_a_resumed_job_keeps_one_run_with_every_epoch(tmp_path):
    (first,) = offline_runs(train(tmp_path, *LOGGED))
    train(tmp_path, *LOGGED, "trainer.max_epochs=3", "logger.upload_audio=true")
    (run,) = offline_runs(tmp_path)
    assert run.id == first.id
    steps = [(r["epoch"], r["trainer/global_step"]) for r in run.history if "train/loss" in r]
    assert steps[:2] == [
        (r["epoch"], r["trainer/global_step"]) for r in first.history if "train/loss" in r
    ]
    assert [epoch for epoch, _ in steps] == [0, 1, 2]
    assert [name for name in run.files if name.endswith(".html")]


@pytest.mark.parametrize(("owner", "name"), [(wandb, "init"), (wandb.Run, "log")])
def test_an_outage_does_not_cost_the_model(tiny_run, tmp_path, monkeypatch, owner, name):
    def down(*_, **__):
        raise ConnectionError("down")

    monkeypatch.setattr(owner, name, down)
    assert metrics(train(tmp_path, *LOGGED)) == metrics(tiny_run)
    assert_same_weights(tmp_path, tiny_run)


def test_the_mode_is_online_only_with_a_key(tmp_path, monkeypatch):
    monkeypatch.delenv("WANDB_MODE")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert choose_mode(None) == "offline"
    (tmp_path / "netrc").write_text(f"machine api.wandb.ai login user password {'0' * 40}\n")
    assert choose_mode(None) == "online"
    monkeypatch.setenv("WANDB_MODE", "offline")
    assert choose_mode(None) == "offline"


def test_a_login_that_cannot_be_read_means_offline(monkeypatch):
    def malformed(**_):
        raise ValueError("bad follower token")

    monkeypatch.delenv("WANDB_MODE")
    monkeypatch.setattr("wandb.sdk.lib.wbauth.read_netrc_auth", malformed)
    assert choose_mode(None) == "offline"


def test_a_run_that_cannot_start_online_is_offline_with_every_epoch(tmp_path, monkeypatch):
    def refused_online(init=wandb.init, **options):
        if options["mode"] != "offline":
            raise wandb.errors.CommError("run was previously created and deleted")
        return init(**options)

    monkeypatch.setattr(wandb, "init", refused_online)
    (first,) = offline_runs(train(tmp_path, *LOGGED, "logger.mode=online", "trainer.max_epochs=1"))
    (run,) = offline_runs(train(tmp_path, *LOGGED, "logger.mode=online"))
    assert len({run.id, first.id, (tmp_path / "wandb/run-id").read_text()}) == 3
    assert [row["epoch"] for row in run.history if "train/loss" in row] == [0, 1]
