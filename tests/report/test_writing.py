import html

import numpy as np
import pytest
from matplotlib.image import imread

from phonecnn.errors import UserError
from phonecnn.report.section import Card, Fact, Figure, Section, Table
from phonecnn.report.section_files import load_sections, save_section
from phonecnn.report.style import Style
from phonecnn.report.writing import clear_report, write_report
from tests.commands import rows

LABELS = ["=n", "@", "<unk>", "a/b", "$x$", r"$\bad{$", "'a", "-", 'q"t,\nz', "ʃ", "{{ 7 * 7 }}"]


def bars(labels):
    data = {"labels": labels, "series": {"n": np.ones(len(labels))}, "xlabel": "", "ylabel": ""}
    return Figure("bars", "Bars", "bars", data, size=(4, 2))


@pytest.fixture
def folder(tmp_path):
    table = Table("labels", "Labels", [{"label": each, "value": -0.5} for each in LABELS])
    section = Section(
        "odd", "Odd", 1, ["<script>x</script>"], tables=[table], figures=[bars(LABELS)]
    )
    save_section(tmp_path, section)
    return tmp_path


def test_labels_stay_text_on_the_page_and_in_tables(folder):
    page = write_report(folder).read_text("utf-8")
    assert "<unk>" not in page
    assert "<script>x" not in page
    assert all(f"<td>{label}</td>" in html.unescape(page) for label in LABELS)
    table = rows(folder / "tables" / "labels.csv")
    assert not any(row["label"].startswith(("=", "@", "-", "+")) for row in table)
    assert [row["label"].removeprefix("'") for row in table] == LABELS
    assert {row["value"] for row in table} == {"-0.5"}


def test_a_section_comes_back_from_its_file_with_its_arrays(folder):
    (section,) = load_sections(folder)
    assert section.figures[0].data["labels"] == LABELS
    np.testing.assert_array_equal(section.figures[0].data["series"]["n"], np.ones(len(LABELS)))


def test_a_style_changes_the_size_and_the_names(tmp_path):
    pictures = []
    for name, label, names in [("one", "aa", {"aa": "ɑ"}), ("two", "ɑ", {})]:
        save_section(tmp_path / name, Section("s", "S", 1, figures=[bars([label])]))
        write_report(tmp_path / name, Style(scale=0.5, dpi=50, names=names))
        pictures.append(imread(tmp_path / name / "figures" / "bars.png"))
    assert pictures[0].shape[:2] == (50, 100)
    np.testing.assert_array_equal(*pictures)


def test_a_page_that_would_be_too_large_loses_its_last_cards_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("phonecnn.report.page._MOST_BYTES", 100_000)
    cards = [Card(f"unit {number}", facts=[Fact("Long", "x" * 1000)]) for number in range(100)]
    save_section(tmp_path, Section("s", "S", cards=cards))
    page = write_report(tmp_path).read_text("utf-8")
    kept = page.count("<article")
    assert 80_000 < len(page) < 100_000 and f"the first {kept} of 100 cards" in page
    assert "unit 0<" in page and "unit 99<" not in page


def test_clearing_keeps_the_users_own_files(folder):
    write_report(folder, Style(dpi=20))
    (folder / "figures" / "mine.png").write_text("mine")
    clear_report(folder)
    assert [path.name for path in folder.rglob("[!.]*") if path.is_file()] == ["mine.png"]


def test_a_missing_font_and_a_damaged_section_are_named(folder):
    with pytest.raises(UserError, match=r"report\.font"):
        Style(font="No Such Font")
    (folder / "sections" / "odd.npz").write_bytes(b"PK\x03\x04 cut")
    with pytest.raises(UserError, match=r"odd\.npz"):
        write_report(folder)
