import shutil

import pytest

from phonecnn.errors import UserError
from phonecnn.run.job.running import run_job
from phonecnn.store.run_folder import RunFolder
from tests.commands import TINY, assert_same_weights, checkpoint, metrics, rows, train


def test_the_folder_has_every_file_and_disjoint_splits(tiny_run):
    names = ["report.html", "tables/recall.csv", "figures/confusion.pdf", "figures/recall.png"]
    assert all((tiny_run / name).stat().st_size for name in names)
    splits = RunFolder(tiny_run).read_splits()
    assert list(splits) == ["train", "val", "test"]
    speakers = [speaker for each in splits.values() for speaker in each]
    assert len(speakers) == len(set(speakers)) == 6
    tested = sum(int(row["items"]) for row in rows(tiny_run / "tables" / "confusion.csv"))
    assert metrics(tiny_run)["data/test_items"] == tested


def test_what_is_made_of_synthetic_speech_says_so(tiny_run):
    assert "synthetic speech" in (tiny_run / "report.html").read_text()
    assert metrics(tiny_run)["data/synthetic"] == 1
    tables = [rows(path) for path in (tiny_run / "tables").iterdir()]
    assert {row["corpus"] for table in tables for row in table} == {"synthetic"}


def test_the_saved_config_repeats_the_run_without_hydra(tiny_run, tmp_path):
    shutil.copy(tiny_run / "config.yaml", tmp_path)
    run_job(RunFolder(tmp_path))
    assert metrics(tmp_path) == metrics(tiny_run)
    assert_same_weights(tmp_path, tiny_run)


def test_another_seed_gives_other_weights_on_the_same_speakers(tiny_run, tmp_path):
    train(tmp_path, *TINY, "seed=1")
    assert RunFolder(tmp_path).read_splits() == RunFolder(tiny_run).read_splits()
    with pytest.raises(AssertionError):
        assert_same_weights(tmp_path, tiny_run)


def test_it_learns_and_tests_the_epoch_that_validated_best(tmp_path):
    train(tmp_path, *TINY, "trainer.max_epochs=25", "trainer.check_val_every_n_epoch=2")
    curve = rows(tmp_path / "tables" / "learning_curves.csv")
    assert [bool(row["val/loss"]) for row in curve[:4]] == [False, True, False, True]
    best = max(curve, key=lambda row: float(row["val/balanced_accuracy"] or 0))
    assert metrics(tmp_path)["train/tested_epoch"] == int(best["epoch"]) < 25
    assert checkpoint(tmp_path, "last")["epoch"] == 24
    assert metrics(tmp_path)["test/balanced_accuracy"] > 4 / metrics(tmp_path)["data/classes"]


@pytest.mark.parametrize(
    ("override", "tested"),
    [("data.val_speakers=[]", 2), ("trainer.fast_dev_run=true", 1), ("trainer.max_epochs=0", None)],
)
def test_a_cut_down_training_is_still_tested_on_every_item(tiny_run, tmp_path, override, tested):
    result = metrics(train(tmp_path, *TINY, override))
    assert result.get("train/tested_epoch") == tested
    counted = sum(int(row["items"]) for row in rows(tmp_path / "tables" / "confusion.csv"))
    assert counted == result["data/test_items"]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("data.root=/no/such/corpus", "/no/such/corpus"),
        ("model.dropout=1.5", r"model\.dropout"),
        ("+model.momentum=1", r"model\.momentum"),
        ("+data.colour=1", r"data\.colour"),
        ("+trainer.speed=1", r"trainer\.speed"),
        ("trainer.precision=13", "trainer"),
        ("trainer.max_epochs=many", "trainer"),
        ("data.test_speakers=[nobody]", "nobody"),
        ("seed=x", "seed"),
        ("model.lr=1e30", "loss became"),
    ],
)
def test_bad_input_fails_the_run_with_its_reason(tmp_path, override, message, capfd):
    with pytest.raises(UserError, match=message):
        train(tmp_path, *TINY, override)
    assert "Traceback" not in capfd.readouterr().err
    assert not (tmp_path / "metrics.json").exists()
