import pytest

import phonecnn
from phonecnn.errors import UserError
from tests.commands import QUICK, rows, train
from tests.corpus.trees import write, write_utterances

LABELS = ["sil", "ʃ", "aː", "tʃ", "ə", "@"]


def test_a_run_lists_its_classes_reads_them_back_and_refuses_other_ones(tmp_path):
    phones = [(0.05 * i, 0.05 * (i + 1), label) for i, label in enumerate([*LABELS, "ə", "ʃ"])]
    root = write_utterances(tmp_path / "corpus", "ann/1", "bob/1", tiers=[("phones", phones)])
    table = write(tmp_path / "my, phones.csv", "phone,backness\naː,central\n")
    options = [f"data.root={root}", f"data.phones={table}", *QUICK, "callbacks=none"]
    options += ["model.dense=[8]", "data.per_class=2", "trainer.max_epochs=1"]
    run = train(tmp_path / "run", *options)

    listed = {row["phone"]: row for row in rows(run / "tables/phones.csv")}
    assert (listed["aː"]["front_back"], listed["aː"]["source"]) == ("4", "data.phones")
    assert (listed["tʃ"]["manner"], listed["tʃ"]["source"]) == ("affricate", "IPA")
    assert listed["'@"]["source"] == "no class"
    assert "no phonetic class: @." in (run / "report.html").read_text("utf-8")
    assert phonecnn.load(run).classes.phones["aː"].backness == "central"

    table.write_bytes((run / "tables/phones.csv").read_bytes())
    train(run, *options)
    write(table, "phone,backness\naː,back\n")
    with pytest.raises(UserError, match=r"classes in data\.phones"):
        train(run, *options)
