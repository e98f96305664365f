import os
from datetime import datetime

import pytest

from phonecnn.errors import UserError
from phonecnn.run.config.arguments import CONF, Arguments
from phonecnn.run.config.composing import Composer
from phonecnn.run.sweep.running import run_command
from tests.commands import TINY, finish, start, train


def configs(*overrides, **flags):
    composer = Composer("train", Arguments(list(overrides), **flags))
    return [composer.compose(job)[0] for job in composer.jobs()]


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)


def test_a_glob_sweeps_over_our_choices_and_the_users(tmp_path):
    write(tmp_path / "features" / "my_mel.yaml", (CONF / "features" / "mel.yaml").read_text())
    swept = configs("features=glob(m*,exclude=mfcc*)", multirun=True, config_dir=tmp_path)
    assert [each["features"]["kind"] for each in swept] == ["mel", "mel"]
    with pytest.raises(UserError, match="gives no value"):
        configs("features=glob(z*)", multirun=True)


def test_a_primary_config_of_the_users_builds_on_ours(tmp_path):
    model = "# @package _global_\ndefaults: [phone_cnn, _self_]\nmodel: {lr: 0.5}\n"
    write(tmp_path / "model" / "my_net.yaml", model)
    primary = "defaults: [train, _self_, override model: my_net]\nseed: 7\n"
    write(tmp_path / "mine.yaml", primary + "hydra: {run: {dir: '/runs/${seed}'}}")
    flags = {"config_dir": tmp_path, "config_name": "mine"}
    (config,) = configs(**flags)
    assert (config["model"]["lr"], config["seed"], config["output_dir"]) == (0.5, 7, "/runs/7")
    assert configs("output_dir=/typed", **flags)[0]["output_dir"] == "/typed"
    write(tmp_path / "mine.yaml", primary + "hydra: {job: {chdir: true}}")
    with pytest.raises(UserError, match=r"cannot honour hydra\.job\.chdir"):
        configs(**flags)
    write(tmp_path / "mine.yaml", "seed: 7")
    with pytest.raises(UserError, match=r"defaults: \[train, _self_\]"):
        configs(**flags)


def test_a_users_file_that_ours_would_hide_is_refused(tmp_path):
    write(tmp_path / "trainer" / "default.yaml", "max_epochs: 3")
    with pytest.raises(UserError, match="another name"):
        configs(config_dir=tmp_path)


@pytest.mark.parametrize("key", ["output_dir", "hydra.sweep.dir"])
def test_now_in_a_path_is_the_commands_start_in_every_job(key):
    before = datetime.now()
    path = "/é (1)/${now:%Y%m%d-%H%M%S.%f}"
    one, two = configs(f"{key}={path}", "seed=0,1", multirun=True)
    assert one["output_dir"] == two["output_dir"]
    assert before <= datetime.strptime(one["output_dir"], "/é (1)/%Y%m%d-%H%M%S.%f")


def test_a_config_reads_hydras_own_values():
    (config,) = configs("hydra.run.dir=/runs/${hydra:runtime.choices.model}")
    assert config["output_dir"] == "/runs/phone_cnn"


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("hydra.job.chdir=true", "cannot honour"),
        ("hydra.output_subdir=.hydra", "cannot honour"),
        ("hydra.sweep.subdir=x", "named by its settings"),
        ("hydra.verbose=true", "cannot honour"),
        ("hydra/job_logging=stdout", "cannot honour"),
        ("+hydra.callbacks.mine._target_=my.Callback", "Lightning callback"),
        ("hydra/launcher=joblib", "Add -m"),
        ("hydra.run.dir=a output_dir=b", "only one"),
        ("seed=${hydra:job.num}", "num"),
        ("hydra.mode=MULTIRUN hydra.job.name=a,b", "cannot be swept"),
        ("hydra.mode=MULTIRUN model.lr=interval(0,1)", "hydra/sweeper=optuna"),
    ],
)
def test_a_setting_that_would_have_no_effect_is_refused(overrides, message):
    with pytest.raises(UserError, match=message):
        configs(*overrides.split())


def test_settings_that_say_what_happens_anyway_are_taken():
    same = ["hydra.job.chdir=false", "hydra.output_subdir=null", "hydra/job_logging=none"]
    assert configs(*same)[0]["model"] == configs()[0]["model"]


def test_env_set_holds_in_a_run_and_in_each_job_and_no_longer(tmp_path):
    noting = [*TINY, "trainer.max_epochs=1"]
    noting += ["+callbacks.note._target_=tests.run.sweep.hazards.NotesVariable"]
    run = [f"hydra.run.dir={tmp_path}/run", "+hydra.job.env_set.NOTED=7"]
    run_command("train", Arguments([*noting, *run]))
    assert (tmp_path / "run" / "noted").read_text() == "7"
    numbered = ["+hydra.job.env_set.NOTED=${hydra:job.num}", "hydra.sweeper.max_batch_size=1"]
    train(tmp_path / "sweep", *noting, *numbered, "seed=5,6", multirun=True)
    assert [x.read_text() for x in sorted(tmp_path.glob("sweep/*/noted"))] == ["0", "1"]
    assert "NOTED" not in os.environ


def test_info_and_cfg_show_hydras_view_and_run_nothing(tmp_path):
    assert "model: tanh_ae" in finish(start("model=tanh_ae", "-i", "defaults-tree", cwd=tmp_path))
    asked = ["hydra/sweeper=optuna", "--cfg", "hydra", "-p", "hydra.sweeper"]
    assert "n_trials: 20" in finish(start(*asked, cwd=tmp_path))
    assert not list(tmp_path.iterdir())
