import re

import pytest

from tests.commands import ROOT, metrics, rows, run_script
from tests.transcribed import record


@pytest.mark.slow
def test_the_commands_work_as_they_stand(tmp_path):
    for voice in range(3):
        for number, text in enumerate(("wise boot me calm", "dove robe saw yam"), 1):
            record(tmp_path / f"recordings/s0{voice + 1}/{number}.wav", text, voice)
    (tmp_path / "recordings/s01/1.txt").write_text("Wise bootte, me—calm.", "utf-8")
    page = (ROOT / "docs/tutorial.md").read_text("utf-8")
    commands = "".join(re.findall(r"```bash\n(.*?)```", page, re.DOTALL))
    run_script(commands, tmp_path)
    for named in re.findall(r"`((?:aligned|outputs)/[^`]*)`", page):
        assert (tmp_path / named).exists()
    assert [row["word"] for row in rows(tmp_path / "aligned/unknown_words.csv")] == ["bootte"]
    assert rows(tmp_path / "aligned/not_aligned.csv") == []
    run = tmp_path / "outputs/first"
    assert metrics(run)["data/test_items"] > 20
    assert "labels are automatic" in (run / "report.html").read_text("utf-8")
    assert {row["phone"]: row["manner"] for row in rows(run / "tables/phones.csv")}["m"] == "nasal"
