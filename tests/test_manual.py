"""The manual against the code: its links, its commands, its Python reference and its notebook."""

import inspect
import json
import re
import shlex
from dataclasses import fields, is_dataclass
from functools import reduce

import matplotlib
import pytest

import phonecnn
from phonecnn.run.config.arguments import Arguments
from phonecnn.run.config.composing import Composer
from tests.any_models import blank_figures, save_tiny  # noqa: F401
from tests.commands import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
_COMMAND = r"^(?:\w+=\S+ )?python (train|analyze|align|redraw)\.py (.*)"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for link in re.findall(r"\]\(((?!https?:)[^)\s]+)\)", page.read_text("utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[2:] if f"docs/{page.name}" not in readme] == []


def commands():
    """Give the commands in the pages' blocks, with any shell variable that they set put in."""
    for page in PAGES:
        text = page.read_text("utf-8").replace("\\\n", " ")
        for name, value in re.findall(r'^([A-Z]+)="(.*)"$', text, re.MULTILINE):
            text = text.replace(f"${name}", value)
        for command, line in re.findall(_COMMAND, text, re.MULTILINE):
            words = shlex.split(line, comments=True)
            yield pytest.param(command, words, id=f"{page.stem}: {' '.join(words)[:50]}")


@pytest.mark.parametrize(("command", "words"), [*commands()])
def test_every_command_names_options_that_exist(command, words):
    overrides = [word for word in words if "=" in word]
    composer = Composer(command, Arguments(overrides, multirun="-m" in words))
    assert all(composer.compose(job)[0] for job in composer.variations()[:2])


def reference():
    table = (ROOT / "docs/python.md").read_text("utf-8").partition("## Reference")[2]
    cells = re.findall(r"^\| (`.*?) \| (.*) \|$", table, re.MULTILINE)
    return [(entry, text) for names, text in cells for entry in re.findall("`(.*?)`", names)]


def test_the_reference_has_every_public_name():
    listed = {re.match(r"\w+", entry)[0] for entry, _ in reference()}
    assert listed == {*phonecnn.__all__, "open"}


@pytest.mark.parametrize(("entry", "text"), reference(), ids=[entry for entry, _ in reference()])
def test_the_reference_gives_the_codes_own_arguments(entry, text):
    name, bracket, arguments = entry.partition("(")
    *owners, last = name.split(".")
    owner = reduce(getattr, owners, phonecnn)
    if is_dataclass(owner) and last in [each.name for each in fields(owner)]:
        assert not bracket
        return
    found = getattr(owner, last)
    if bracket:
        own = [x for x in inspect.signature(found).parameters.values() if x.name != "self"]
        assert ", ".join(str(x.replace(annotation=x.empty)) for x in own) == arguments[:-1]
    elif is_dataclass(found):
        assert set(re.findall(r"`(\w+)`", text)) <= {each.name for each in fields(found)}


@pytest.mark.slow
@pytest.mark.usefixtures("blank_figures")
def test_the_notebook_runs(tmp_path, monkeypatch):
    cells = json.loads((ROOT / "examples/tour.ipynb").read_text("utf-8"))["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    model = save_tiny("whisper", tmp_path / "model")
    exec(code.replace("openai/whisper-tiny", str(model)), names := {})
    assert names["change"]["0"] == 0 != names["change"]["1"]
    assert set(names["vowels"].phone) == {"iy", "aa"}
    assert 'class="timeline"' in names["result"].report.read_text("utf-8")
