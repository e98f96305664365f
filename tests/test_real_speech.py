"""The phone convnet on real corpora."""

import pytest

from tests.commands import QUICK, REFERENCE_SPLIT, metrics, rows, train

pytestmark = pytest.mark.slow


def test_ten_epochs_reach_the_reference_accuracy(real_speech, tmp_path):
    root = f"data.root={real_speech / 'mini-librispeech'}"
    result = metrics(train(tmp_path, root, *REFERENCE_SPLIT, *QUICK, "callbacks=none"))
    assert result["test/balanced_accuracy"] >= 0.35
    assert result["test/prior_corrected_accuracy"] > result["test/accuracy"]


@pytest.mark.parametrize(("corpus", "speakers"), [("timit-sample", 16), ("librispeech-mfa", 4)])
def test_a_corpus_trains_without_any_option_that_describes_it(
    real_speech, tmp_path, corpus, speakers
):
    short = ["trainer.max_epochs=1", "data.per_class=20", "callbacks=none"]
    train(tmp_path, f"data.root={real_speech / corpus}", *QUICK, *short)
    assert sum(int(row["speakers"]) for row in rows(tmp_path / "tables" / "splits.csv")) == speakers
    assert 36 <= len(rows(tmp_path / "tables" / "class_counts.csv")) <= 48
