import numpy as np
import pytest

from phonecnn.analysis.selectivity import selectivity
from phonecnn.report.sections.selectivity import selectivity_section


@pytest.mark.parametrize(("speakers", "warned"), [(3, True), (5, False)])
def test_the_finding_itself_says_when_too_few_speakers_were_tested(speakers, warned):
    rng, who = np.random.default_rng(0), np.repeat(np.arange(speakers), 100)
    labels = rng.integers(2, size=len(who))
    found = selectivity(rng.normal(size=(len(who), 2)) + labels[:, None], labels, ["a", "b"], who)
    (finding,) = selectivity_section({"layer": found}, {}, len(who)).findings
    assert ("are too low" in finding) == warned
