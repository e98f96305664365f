"""Runs every analysis on every kind of model, and holds the docs' table to the outcome.

With PHONECNN_WRITE_DOCS=1 it writes that table instead.
"""

import os
import re

import pytest
from torch import nn

import phonecnn
from phonecnn.analyses.causes.analysis import LayerRemoval, UnitAblation
from phonecnn.analyses.continua.analysis import Continua
from phonecnn.analyses.deconvnet.analysis import FeatureProjection
from phonecnn.analyses.dictionary.analysis import SparseDictionary
from phonecnn.analyses.erasure.analysis import ConceptErasure
from phonecnn.analyses.frames.analysis import FrameFiles
from phonecnn.analyses.genealogy.analysis import FirstFilters
from phonecnn.analyses.kl.analysis import PhoneSeparation
from phonecnn.analyses.lens.analysis import Lens
from phonecnn.analyses.morphing.analysis import RunMorphing
from phonecnn.analyses.profile.analysis import LayerProfile
from phonecnn.analyses.reconstruction.analysis import ExplainedVariance
from phonecnn.analyses.recordings.analysis import Recordings
from phonecnn.analyses.runner import run_analyses
from phonecnn.analyses.scores.analysis import ClassScores
from phonecnn.analyses.selectivity.analysis import UnitSelectivity
from phonecnn.analyses.steering.analysis import Steering
from phonecnn.analyses.tokens.analysis import TokenFiles
from phonecnn.report.section_files import load_sections
from phonecnn.seeding import seeded
from tests.any_models import Net, blank_figures, save_recogniser  # noqa: F401
from tests.autoencoders import SMALL
from tests.commands import QUICK, ROOT, SMALL_CORPUS, train
from tests.keywords import SMALL_KEYWORDS

ANALYSES = [
    LayerProfile(),
    UnitSelectivity(cards=1, top=1),
    TokenFiles(),
    Lens(),
    Recordings(sentences=1),
    ConceptErasure(concepts=["phone"]),
    Steering(),
    UnitAblation(draws=1, tokens_per_class=2),
    LayerRemoval(),
    Continua(voices=1),
    SparseDictionary(steps=5, cards=2, switch_off=1, tape_seconds=5),
    FeatureProjection(top=1, top_averages=1, max_cards=1, max_items=100),
    PhoneSeparation(min_frames=6, em_steps=1),
    RunMorphing(fit_frames=100, score_frames=100, iterations=2),
    ClassScores(),
    ExplainedVariance(),
    FirstFilters(),
    FrameFiles(),
]


def subjects(tiny_run, folder):
    resnet = "model=phone_resnet", "model.channels=[2,2,4,4]", "trainer.max_epochs=1"
    runs = {
        "`phone_resnet`": [*resnet, *SMALL_CORPUS, *QUICK],
        "`keyword_cnn`": [*SMALL_KEYWORDS, "data.synthetic_speakers=16"],
        "autoencoders": [*SMALL, "model=tanh_ae"],
    }
    yield "`phone_cnn`", phonecnn.open(tiny_run)
    for number, (kind, options) in enumerate(runs.items()):
        yield kind, phonecnn.open(train(folder / f"run{number}", *options, "callbacks=none"))
    data = {"synthetic_speakers": 6, "synthetic_utterances": 1}
    hub = save_recogniser("wavlm", folder / "hub", blank=5.3, initializer_range=0.5)
    yield "hub recognisers", phonecnn.open(f"hf:{hub}", data=data | {"synthetic_utterances": 2})
    for kind, activation in (("your ReLU convnet", nn.ReLU()), ("your other module", nn.Tanh())):
        with seeded(0):
            network = Net(width=8)
        network.block[1] = activation
        yield kind, phonecnn.open(network, layers=["conv", "block"], frame_rate=100, data=data)


@pytest.mark.slow
@pytest.mark.usefixtures("blank_figures")
def test_the_docs_say_which_analysis_runs_on_which_model(tiny_run, tmp_path):
    columns, reasons = {}, {}
    for number, (kind, subject) in enumerate(subjects(tiny_run, tmp_path)):
        columns[kind] = []
        for analysis in ANALYSES:
            run_analyses(subject, [analysis], folder := tmp_path / f"{number}{analysis.name}", {})
            sections = load_sections(folder)
            assert sections and not any(each.error for each in sections), (kind, analysis)
            if sections[0].name.startswith("no-"):
                reason = sections[0].notes[0].removeprefix("Not run. ")
                columns[kind].append(f"no ({reasons.setdefault(reason, len(reasons) + 1)})")
            else:
                assert any(table.rows for each in sections for table in each.tables), (
                    kind,
                    analysis,
                )
                columns[kind].append("yes")
    rows = [["analysis", *columns], ["---"] * (1 + len(columns))]
    rows += zip([f"`{each.name}`" for each in ANALYSES], *columns.values(), strict=True)
    lines = [*(f"| {' | '.join(row)} |" for row in rows), ""]
    made = "\n".join([*lines, *(f"{number}. {reason}" for reason, number in reasons.items())])

    page = ROOT / "docs" / "any-model.md"
    table = re.compile(r"\| analysis \| `phone_cnn`.*?\n\n.*?(?=\n\n)", re.DOTALL)
    if os.environ.get("PHONECNN_WRITE_DOCS"):
        page.write_text(table.sub(lambda _: made, page.read_text("utf-8")), "utf-8")
    assert table.search(page.read_text("utf-8"))[0] == made
