import errno
import os
import shutil

import pytest
import soundfile

from phonecnn.corpus.synthetic import synthetic_corpus
from phonecnn.errors import UserError
from phonecnn.store.run_folder import locked
from tests.commands import TINY, assert_same_weights, checkpoint, metrics, rows, train
from tests.followers import FOLLOWER


def contents(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path: path.read_bytes() for path in files}


@pytest.fixture
def copy(tiny_run, tmp_path):
    return shutil.copytree(tiny_run, tmp_path / "copy")


def test_more_epochs_continue_to_the_weights_and_history_of_one_long_run(tmp_path):
    whole = train(tmp_path / "whole", *TINY, *FOLLOWER, "trainer.max_epochs=4")
    parts = train(tmp_path / "parts", *TINY, *FOLLOWER)
    train(parts, *TINY, *FOLLOWER, "trainer.max_epochs=4")
    assert_same_weights(whole, parts)
    assert metrics(whole) == metrics(parts)
    assert len(rows(parts / "tables" / "followed.csv")) == 4
    for table in ("learning_curves.csv", "followed.csv"):
        assert rows(whole / "tables" / table) == rows(parts / "tables" / table)


def test_an_analysis_that_uses_randomness_changes_no_weight(tiny_run, tmp_path):
    assert_same_weights(train(tmp_path, *TINY, *FOLLOWER), tiny_run)


def test_a_finished_run_is_left_alone(copy):
    before = contents(copy)
    train(copy, *TINY)
    assert contents(copy) == before


def test_a_finished_run_is_redrawn_in_a_new_style(copy):
    before = contents(copy)
    after = contents(train(copy, *TINY, "report.font_size=14"))
    changed = {path.name for path in after if after[path] != before[path]}
    assert {"recall.png", "report.html"} <= changed
    assert not changed & {"last.ckpt", "metrics.json"}


def test_a_run_stopped_after_its_last_epoch_is_only_tested(copy, tiny_run):
    (copy / "metrics.json").unlink()
    assert metrics(train(copy, *TINY)) == metrics(tiny_run)


@pytest.mark.parametrize(
    ("override", "shown"),
    [("model.lr=0.1", "model.lr: 0.01 there, 0.1 now"), ("trainer.max_epochs=1", "2 there, 1 now")],
)
def test_another_config_is_refused_with_the_difference(copy, override, shown):
    before = contents(copy)
    with pytest.raises(UserError, match=shown):
        train(copy, *TINY, override)
    assert contents(copy) == before


def test_a_changed_corpus_is_refused(tmp_path):
    root = shutil.copytree(synthetic_corpus(6, 2).root, tmp_path / "corpus")
    folder = train(tmp_path / "run", *TINY, f"data.root={root}")
    audio = next(root.rglob("*.wav"))
    soundfile.write(audio, soundfile.read(audio)[0] / 2, 16000)
    with pytest.raises(UserError, match="have changed"):
        train(folder, *TINY, f"data.root={root}", "trainer.max_epochs=3")
    assert (folder / "metrics.json").exists()


@pytest.mark.parametrize("name", ["config.yaml", "report.html", "splits.json", "sweep.json"])
@pytest.mark.parametrize("multirun", [False, True])
def test_someone_elses_files_are_not_overwritten(tmp_path, name, multirun):
    (tmp_path / name).write_text("mine: true")
    with pytest.raises(UserError, match=f"{name}|holds a sweep"):
        train(tmp_path, *TINY, multirun=multirun)
    assert (tmp_path / name).read_text() == "mine: true"


@pytest.mark.parametrize("lock", ["command", "job"])
def test_a_folder_in_use_is_refused(copy, lock):
    with locked(copy, lock), pytest.raises(UserError, match="Another command"):
        train(copy, *TINY, "trainer.max_epochs=3")
    assert (copy / "metrics.json").exists()


def test_a_full_disk_leaves_the_last_good_checkpoint(copy, monkeypatch):
    sync = os.fsync

    def full_for_checkpoints(descriptor):
        if os.fstat(descriptor).st_size > 50_000:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        sync(descriptor)

    with monkeypatch.context() as patch, pytest.raises(UserError, match="No space left"):
        patch.setattr(os, "fsync", full_for_checkpoints)
        train(copy, *TINY, "trainer.max_epochs=3")
    assert checkpoint(copy)["epoch"] == 1
    assert sorted(path.name for path in (copy / "checkpoints").iterdir()) == [
        "best.ckpt",
        "last.ckpt",
    ]
    assert metrics(train(copy, *TINY, "trainer.max_epochs=3"))["train/epochs"] == 3


def test_a_failed_analysis_keeps_the_model_and_can_be_dropped(tiny_run, tmp_path):
    with pytest.raises(UserError, match="Following failed: ZeroDivisionError"):
        train(
            tmp_path, *TINY, *FOLLOWER, "+callbacks.mine.analysis._target_=tests.followers.Broken"
        )
    assert_same_weights(tmp_path, tiny_run)
    assert "ZeroDivisionError" in (tmp_path / "report.html").read_text()
    assert metrics(train(tmp_path, *TINY)) == metrics(tiny_run)
    assert "ZeroDivisionError" not in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("damaged", "override", "message"),
    [
        (None, "report.font=Nope", "not installed"),
        ("checkpoints/last.ckpt", "seed=0", "last.ckpt is damaged"),
        ("checkpoints/best.ckpt", "seed=0", "best.ckpt is damaged"),
        ("splits.json", "seed=0", "splits.json is damaged"),
    ],
)
def test_an_extension_that_cannot_work_leaves_the_run_finished(copy, damaged, override, message):
    if damaged:
        (copy / damaged).write_text("{}")
    before = contents(copy)
    with pytest.raises(UserError, match=message):
        train(copy, *TINY, "trainer.max_epochs=3", override)
    assert contents(copy) == before


def test_an_extension_that_failed_can_be_taken_back(copy, tiny_run):
    with pytest.raises(UserError, match=r"no option logger\.typo"):
        train(copy, *TINY, "trainer.max_epochs=9", "logger=wandb", "+logger.typo=1")
    with pytest.raises(UserError, match="9 there, 1 now"):
        train(copy, *TINY, "trainer.max_epochs=1")
    assert metrics(train(copy, *TINY)) == metrics(tiny_run)
