"""Drawing a report again: in which style, and over which files."""

import shutil

import pytest

from phonecnn.errors import UserError
from phonecnn.report import writing
from phonecnn.report.page import write_page
from phonecnn.report.section_files import load_sections
from phonecnn.report.style import Style
from tests.commands import TINY, redraw, train
from tests.transcribed import snapshot


@pytest.fixture
def styles(monkeypatch):
    """The style of each figure that is drawn. Its files hold that and nothing else."""
    seen = []

    def describe(folder, figure, style, _):
        seen.append(style)
        for path in writing.figure_paths(folder, figure):
            path.parent.mkdir(exist_ok=True)
            path.write_text(repr(style))

    monkeypatch.setattr(writing, "write_figure", describe)
    return seen


@pytest.fixture
def run(tiny_run, tmp_path, styles):
    return shutil.copytree(tiny_run, tmp_path / "run")


def names_speakers(folder):
    return "voice01" in (folder / "report.html").read_text()


def test_a_redraw_changes_only_what_it_is_given(run, styles):
    redraw(run, "report.shareable=true", "+report.names={aa:a}")
    redraw(run, "report.font_size=11", "+report.names={iy:i}")
    assert not names_speakers(run)
    assert (styles[-1].dpi, styles[-1].font_size) == (40, 11)
    assert styles[-1].names == {"aa": "a", "iy": "i"}
    redraw(run, "report.shareable=false", "report.font_size=9")
    assert names_speakers(run) and styles[-1].font_size == 9


@pytest.mark.parametrize("epochs", [2, 3])
def test_repeating_or_extending_a_run_keeps_it_shareable(run, styles, epochs):
    redraw(run, "report.shareable=true", "report.font_size=11")
    train(run, *TINY, f"trainer.max_epochs={epochs}", "report.scale=0.5")
    assert not names_speakers(run)
    assert (styles[-1].font_size, styles[-1].scale) == (11, 0.5)


def test_repeating_a_sweep_keeps_its_report_shareable(tmp_path, styles):
    command = [*TINY, "trainer.max_epochs=0", "data.test_speakers=[voice01],[nobody]"]
    for shared in (False, True):
        with pytest.raises(UserError, match="not complete"):
            train(tmp_path, *command, multirun=True)
        assert names_speakers(tmp_path) != shared
        redraw(tmp_path, "report.shareable=true")
    (tmp_path / "summary.csv").write_text("my notes")
    with pytest.raises(UserError, match=r"summary\.csv"):
        train(tmp_path, *command, multirun=True)
    assert (tmp_path / "summary.csv").read_text() == "my notes"


def test_a_copy_to_share_stays_shareable_and_holds_no_path(run, styles, tmp_path):
    names = "+report.names={voice01:x,aa:a}"
    redraw(run, "report.shareable=true", names, f"output_dir={tmp_path / 'paper'}")
    redraw(run, "report.font_size=11", f"output_dir={tmp_path / 'paper'}")
    assert names_speakers(run) and styles[-1].names == {"aa": "a"}
    content = b"".join(snapshot(tmp_path / "paper").values())
    assert b"voice01" not in content and str(tmp_path).encode() not in content


def test_a_redraw_leaves_another_runs_figures_alone(run, tiny_run, tmp_path):
    redraw(tiny_run, f"output_dir={tmp_path / 'paper'}")
    before = snapshot(tmp_path / "paper")
    with pytest.raises(UserError, match="another output_dir"):
        redraw(run, "report.font_size=11", f"output_dir={tmp_path / 'paper'}")
    assert snapshot(tmp_path / "paper") == before


def as_in_format_1(folder, source=None):
    write_page(folder, load_sections(source or folder), Style(), "templates/format_1")
    for name in (".written", ".report-style.json"):
        (folder / name).unlink()
    (folder / ".report-files.json").write_text("[]")


def test_without_digests_only_what_may_be_the_users_is_kept(run):
    as_in_format_1(run)
    for name in ("tables/recall.csv", "figures/recall.pdf"):
        with (run / name).open("a") as file:
            file.write("mine")
    redraw(run, "report.shareable=true")
    assert set(snapshot(run / ".set-aside/1")) == {"tables/recall.csv", "figures/recall.pdf"}


def test_without_digests_a_redraw_is_known_by_its_tables(run, tmp_path):
    paper = tmp_path / "paper"
    redraw(run, f"output_dir={paper}")
    as_in_format_1(paper, run)
    other = shutil.copytree(paper, tmp_path / "other")
    redraw(run, "report.font_size=11", f"output_dir={paper}")
    assert "font_size=11" in (paper / "figures" / "recall.png").read_text()
    (other / "tables" / "accuracy.csv").write_text("another run's")
    with pytest.raises(UserError, match="already holds"):
        redraw(run, f"output_dir={other}")


@pytest.mark.parametrize("name", ["figures/recall.pdf", "tables/recall.csv", "report.html"])
def test_a_file_that_the_user_changed_stops_whatever_would_replace_it(run, name):
    (run / name).write_text("mine")
    before = snapshot(run)
    for attempt in (
        lambda: redraw(run, "report.font_size=11"),
        lambda: train(run, *TINY, "report.font_size=11"),
        lambda: train(run, *TINY, "trainer.max_epochs=3"),
    ):
        with pytest.raises(UserError, match=name):
            attempt()
    assert snapshot(run) == before
    (run / name).rename(run / "mine")
    redraw(run, "report.font_size=11")


@pytest.mark.parametrize("damage", ["", "[]", '{"style": 1}'])
@pytest.mark.parametrize("name", [".report-files.json", ".report-style.json", ".written"])
def test_a_damaged_record_of_the_report_costs_nothing(run, styles, name, damage):
    redraw(run, "report.shareable=true")
    (run / name).write_text(damage)
    redraw(run, "report.font_size=11")
    assert not names_speakers(run) and styles[-1].dpi == 40
