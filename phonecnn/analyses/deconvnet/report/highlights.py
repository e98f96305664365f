"""The convolutional features in plain words."""

from typing import Any

from phonecnn.analyses.deconvnet.study import CorpusStudy
from phonecnn.analyses.selectivity.learning import LEAST_OF_NETWORK, LEVEL, beyond_chance
from phonecnn.report.highlights import MEASURED, certainty
from phonecnn.report.section import Highlight


def feature_highlights(study: CorpusStudy, decoys: list[dict[str, Any]]) -> list[Highlight]:
    """`decoys` counts the pictures that `passed` of those `tried`, the features' own first."""
    found, (own, *wrong) = [], decoys
    if (tested := study.layers[0].selectivity).testable:
        firing = [each for each in study.features if each.fires]
        count = sum(each.learned for each in firing)
        claim = (
            f"{count} of the {len(study.features)} convolutional features pick{'s' * (count == 1)} "
            "out sounds better than nearly all untrained ones."
        )
        control = (
            f"Up to {LEVEL:.0%} would by chance, but in clusters, so it takes "
            f"{LEAST_OF_NETWORK:.0%} of those that fire."
        )
        sure = certainty(beyond_chance(count, len(firing), LEAST_OF_NETWORK), tested.speakers)
        found.append(Highlight(claim, control, sure, figure="projections"))
    if own["tried"]:
        passed, tried = (sum(row[column] for row in wrong) for column in ("passed", "tried"))
        claim = f"The pictures of {own['passed']} of {own['tried']} features pass four checks."
        control = f"So do {passed} of {tried} pictures that are wrong on purpose."
        found.append(Highlight(claim, control, MEASURED, figure="projections"))
    return found
