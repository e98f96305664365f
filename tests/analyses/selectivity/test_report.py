import numpy as np
import pytest

from phonecnn.analyses.selectivity.report.layers import selectivity_section
from phonecnn.analyses.selectivity.report.preferences import preference_facts
from phonecnn.analyses.selectivity.tuning import selectivity


@pytest.mark.parametrize(("speakers", "warned"), [(3, True), (5, False)])
def test_the_finding_itself_says_when_too_few_speakers_were_tested(speakers, warned):
    rng, who = np.random.default_rng(0), np.repeat(np.arange(speakers), 100)
    labels = rng.integers(2, size=len(who))
    found = selectivity(rng.normal(size=(len(who), 2)) + labels[:, None], labels, ["a", "b"], who)
    (finding,) = selectivity_section({"layer": found}, {"layer": found}, len(who)).findings
    assert ("can miss many" in finding) == warned


def test_two_speakers_give_a_note_and_neither_a_finding_nor_a_metric():
    rng, who = np.random.default_rng(0), np.repeat([0, 1], 100)
    labels = rng.integers(2, size=len(who))
    layers = {"layer": selectivity(labels[:, None] * 1.0, labels, ["a", "b"], who)}
    section = selectivity_section(layers, layers, len(who))
    assert not section.findings and not section.metrics
    assert section.notes[0].startswith("No valid result")


def test_the_finding_counts_learned_units_among_those_that_vary():
    rng, who = np.random.default_rng(0), np.repeat(np.arange(6), 50)
    labels, values = rng.integers(2, size=300), np.zeros((300, 100))
    values[:, :30] = rng.normal(size=(300, 30)) + 3 * np.outer(labels, np.arange(30) < 12)
    found, untrained = (
        {"x": selectivity(each, labels, ["a", "b"], who)}
        for each in (values, rng.normal(size=(300, 128)))
    )
    assert "in layer x (12 of 30)" in selectivity_section(found, untrained, 300).findings[0]


@pytest.mark.parametrize(("shift", "said"), [(0, "hardly any untrained"), (1.5, "up to 0.8")])
def test_a_card_gives_the_untrained_auc_only_if_untrained_units_prefer_something(shift, said):
    rng, who = np.random.default_rng(0), np.repeat(np.arange(6), 50)
    labels = rng.integers(2, size=300)
    found, untrained = (
        selectivity(rng.normal(size=(300, 128)) + each * labels[:, None], labels, ["a", "b"], who)
        for each in (4, shift)
    )
    assert said in preference_facts(found, untrained, 0, True)[-1].text
