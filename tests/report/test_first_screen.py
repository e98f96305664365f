import html
import re

import numpy as np
import pytest

import phonecnn
from calibration.claims.layers import _profile
from phonecnn.analyses.scores.classification import classify
from phonecnn.analyses.scores.report.scores import scores_section
from phonecnn.data.classes import Classes
from phonecnn.report.estimates import moves, roughly
from phonecnn.report.figure_labels import without_shared_folder
from phonecnn.report.highlights import CLEAR, NOT_SHOWN, TOO_FEW, FirstScreen
from phonecnn.report.references import references
from phonecnn.report.section import Highlight, Section
from phonecnn.report.section_files import save_section
from phonecnn.report.style import Style
from phonecnn.report.writing import write_report
from tests.commands import ROOT
from tests.report.test_writing import bars


def section(name, order, *claims, **parts):
    return Section(name, name, order, highlights=[Highlight(x) for x in claims], **parts)


def test_each_section_gets_one_finding_in_before_any_gets_two():
    sections = [
        section("a", 1, "a1", "a2", "a3", "a4"),
        section("b", 2),
        section("c", 3, "c1", "c2"),
    ]
    sections.append(Section("d", "d", 4, ["d1", "d2"]))
    assert FirstScreen.of(sections).lines == ["- a1", "- a2", "- c1", "- c2", "- d1"]


def test_the_picture_is_that_of_the_first_finding_that_names_one():
    first = section("a", 1, "a1", figures=[bars(["a"])])
    second = Section(
        "b", "b", 2, highlights=[Highlight("b1", figure="bars")], figures=[bars(["b"])]
    )
    assert FirstScreen.of([first, second]).picture is second.figures[0]
    assert FirstScreen.of([first]).picture is first.figures[0]
    assert FirstScreen.of([section("a", 1, figures=first.figures)]).picture is None


@pytest.mark.parametrize(
    ("signal", "speakers", "word"), [(0, 8, NOT_SHOWN), (2, 8, CLEAR), (2, 4, TOO_FEW)]
)
def test_accuracy_is_clear_only_above_chance_and_over_five_speakers(signal, speakers, word):
    random = np.random.default_rng(0)
    label = random.choice(3, 2000, p=[0.8, 0.1, 0.1])
    logits = random.normal(size=(2000, 3)) + [1, 0, 0] + signal * np.eye(3)[label]
    classes = Classes.found_in("abc", "other", balanced=True)
    found = scores_section(classify(logits, label, np.arange(2000) % speakers, classes), "test")
    assert found.highlights[0].certainty == word


@pytest.mark.parametrize(
    ("case", "word"), [("noise", NOT_SHOWN), ("one best", CLEAR), ("private, few", TOO_FEW)]
)
def test_a_probe_is_clear_only_above_its_controls(case, word):
    assert _profile(case, 0)[0].highlights[0].certainty == word


def test_a_term_is_explained_once_and_where_it_first_appears(tmp_path):
    save_section(tmp_path, section("one", 1, "Nothing odd.", notes=["Plain."]))
    save_section(tmp_path, section("two", 2, notes=["An AUC of 0.9."]))
    save_section(tmp_path, section("three", 3, notes=["Another AUC, and ABX."]))
    parts = write_report(tmp_path).read_text("utf-8").split("<section")
    assert [re.findall("<dt>(.*?):</dt>", part) for part in parts] == [[], [], ["AUC"], ["ABX"]]


def test_the_methods_cite_what_was_used_and_a_shareable_page_has_no_path(tmp_path):
    name = "net (/home/maria/net)"
    used = section("a", 1, f"{name} is <good>.", method="We probed (Alain & Bengio 2016).")
    save_section(tmp_path, used)
    about = {"heading": "H", "method": f"It was {name}.", "redactions": {name: "net"}}
    save_section(tmp_path, section("corpus", 80, caveats=[f"Mind {name}."], **about))
    page = write_report(tmp_path, Style(shareable=True)).read_text("utf-8")
    assert "maria" not in page and "<good>" not in page
    assert "It was net. We probed (Alain & Bengio 2016)." in html.unescape(page)
    assert page.count("<li>Alain") == 1 and "Kemper" not in page


def test_a_run_cites_only_sources_that_have_a_reference(analysed_run):
    methods = phonecnn.Results(analysed_run).methods
    years = re.findall(r"[\w-]+(?: et al\.)? (?:19|20)\d\d\)", methods)
    assert len(set(years)) == len(references(methods)) >= 4
    assert "model.dropout=0.2" in methods and str(ROOT) not in methods


def test_figures_are_put_in_words_that_need_no_minus_sign():
    assert [moves(x) for x in (0.006, -0.12, -0.0001)] == [
        "rises by 0.6 points",
        "falls by 12.0 points",
        "stays the same",
    ]
    assert [roughly(x) for x in (0.931, 0.996, 0.004, 1)] == ["93%", "99.6%", "0.4%", "100%"]


def test_transcriptions_are_not_taken_for_paths():
    labels = {"labels": ["/ba/-/pa/", "/ba/-/da/", "/ba/da/"]}
    assert without_shared_folder(labels) == labels


def test_a_legend_keeps_of_each_path_what_tells_it_from_the_others():
    names = ["0: net (/data/runs/wide/model)", "1: net (/data/runs/wider/model)", "/a/ and /i/"]
    short = ["0: net (wide/model)", "1: net (wider/model)", "/a/ and /i/"]
    assert without_shared_folder({"lines": [{"name": x} for x in names]}) == {
        "lines": [{"name": x} for x in short]
    }
