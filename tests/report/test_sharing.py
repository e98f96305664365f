import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from phonecnn.errors import UserError
from phonecnn.report.panels import log_panels
from phonecnn.report.section import Card, Example, Fact, Figure, Picture, Section, Sound, Table
from phonecnn.report.section_files import load_sections, save_section
from phonecnn.report.style import Style
from phonecnn.report.writing import clear_report, write_report
from phonecnn.run.commands.redraw import _redraw
from phonecnn.run.config.arguments import Arguments
from tests.commands import TINY, train

BARS = {"labels": ["a"], "series": {"x": np.ones(1)}, "xlabel": "", "ylabel": ""}


def written(folder):
    files = [folder / "report.html", *(folder / "tables").iterdir()]
    return "\n".join(file.read_text() for file in files)


@pytest.fixture
def folder(tmp_path):
    sounds = [Sound("../a/b", "input", np.zeros(99))]
    pictures = [Picture("Input", np.eye(3)), Picture("Projection", np.eye(3), private=False)]
    example = Example("aa", "50 ms", "Speaker Maria", pictures, sounds)
    section = Section(
        "mine",
        "Mine",
        1,
        notes=["Read from /home/maria/speech, 32 files.", "/a/ is a vowel."],
        tables=[
            Table(
                "tokens", "Tokens", [{"speaker": "Maria", "who": "Maria", "n": 32}], private=["who"]
            )
        ],
        figures=[Figure("voice", "Voice", "bars", BARS, private=True)],
        sounds=[Sound("tone", "tone", np.zeros(99), private=False)],
        cards=[Card("unit", facts=[Fact("Prefers", labels=["iy"])], examples=[example])],
        error="Maria's file is broken.",
    )
    save_section(tmp_path, section)
    write_report(tmp_path, Style(dpi=20))
    return tmp_path


def test_what_is_private_goes_and_the_rest_stays(folder):
    assert sorted(x.name for x in (folder / "audio").iterdir()) == ["..%2Fa%2Fb.wav", "tone.wav"]
    (folder / "audio" / "mine.wav").touch()
    write_report(folder, Style(shareable=True))
    text = written(folder)
    assert "maria" not in text.lower() and 'alt="Input"' not in text
    assert all(kept in text for kept in ("32 files", "/a/ is a vowel", 'alt="Projection"'))
    assert sorted(x.name for x in (folder / "audio").iterdir()) == ["mine.wav", "tone.wav"]
    assert not (folder / "figures").exists()


def test_audio_of_sections_that_are_gone_is_deleted(folder):
    save_section(folder, Section("mine", "Mine", 1))
    write_report(folder)
    assert not list(folder.rglob("*.wav"))


def test_clearing_a_report_deletes_its_audio(folder):
    clear_report(folder)
    assert not list(folder.rglob("*.wav"))


def test_names_apply_to_cards(folder):
    page = write_report(folder, Style(dpi=20, names={"aa": "<ɑ>", "iy": "iː"})).read_text()
    assert '"label">&lt;ɑ&gt;<' in page and '"label">iː<' in page


@pytest.mark.parametrize("upload", [False, True])
def test_the_page_and_private_figures_reach_wandb_only_with_upload_audio(
    folder, upload, monkeypatch
):
    panels = {}
    monkeypatch.setattr("wandb.Table.bind_to_run", lambda *_: None)
    run = SimpleNamespace(log=panels.update, step=0)
    log_panels(SimpleNamespace(experiment=run), folder, load_sections(folder), upload)
    assert set(panels) == {
        "tables/tokens",
        "tables/findings",
        *(["report", "figures/voice"] if upload else []),
    }


def test_redrawing_a_run_leaves_no_audio_names_or_paths(analysed_run, tmp_path):
    run = shutil.copytree(analysed_run, tmp_path / "run", ignore=shutil.ignore_patterns("wandb"))
    speakers = [
        x for names in json.loads((run / "splits.json").read_text()).values() for x in names
    ]
    assert all(name in written(run) for name in speakers)
    _redraw(Arguments([f"source={run}", "report.shareable=true", "report.dpi=20"], False))
    text = written(run)
    assert not [each for each in (*speakers, "data:audio", 'alt="Input"') if each in text]
    assert str(tmp_path.parent) not in text and "holds recordings" not in text
    assert "<article" in text and not (run / "audio").exists()


def test_a_sweep_hides_job_names_settings_and_reasons(tmp_path):
    swept = "data.test_speakers=[voice01],[nobody]"
    with pytest.raises(UserError, match="not complete"):
        train(tmp_path / "sweep", *TINY, "trainer.max_epochs=1", swept, multirun=True)
    assert "voice01" in written(tmp_path / "sweep") and "nobody" in written(tmp_path / "sweep")
    places = f"source={tmp_path / 'sweep'}", f"output_dir={tmp_path / 'shared'}"
    _redraw(Arguments([*places, "report.shareable=true", "report.dpi=20"], False))
    text = written(tmp_path / "shared")
    assert "voice0" not in text and "nobody" not in text and "1,#2,failed" in text
    assert not (tmp_path / "shared" / "sections").exists()
