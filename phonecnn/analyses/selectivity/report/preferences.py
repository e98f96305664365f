"""What a card says of a unit's preferences, for any model."""

import numpy as np

from phonecnn.analyses.selectivity.learning import untrained_bar
from phonecnn.analyses.selectivity.natural_classes import natural_class
from phonecnn.analyses.selectivity.tuning import NO_PREFERENCE, Selectivity
from phonecnn.report.section import Fact
from phonecnn.stats.rank_tests import LEAST_ITEMS, LEAST_SPEAKERS

NO_VALID_RESULT = (
    f"No valid result for selectivity: no class has {LEAST_ITEMS} held-out items from "
    f"{LEAST_SPEAKERS} speakers. Hold out more speakers."
)
_LISTED = 5


def class_names(found: Selectivity, unit: int) -> list[str]:
    return [found.contrasts[column].name for column in found.preferred(unit)]


def preference_facts(
    found: Selectivity, untrained: Selectivity, unit: int, is_learned: bool
) -> list[Fact]:
    """A class is named, and an AUC given, only for a preference that passed the tests."""
    columns, names = found.preferred(unit), class_names(found, unit)
    if not found.raw.selective[unit].any():
        return [Fact("Prefers", "nothing that is shown")]
    if columns:
        more = f"+{len(names) - _LISTED}, " if len(names) > _LISTED else ""
        best = f"{more}best AUC {found.raw.auc[unit, columns[0]]:.2f}"
        facts = [Fact("Prefers", best, names[:_LISTED])]
    else:
        facts = [Fact("Prefers", _contrast(found, found.preferred(unit, features=True)[0]))]
    if summary := natural_class(found, unit):
        facts.append(Fact("Phonetically", summary))
    if not found.robust[unit].any():
        return [*facts, Fact("Not just loud or long", "not shown", passed=False)]
    left = [found.contrasts[column].name for column in columns if found.robust[unit, column]]
    strongest = int(np.where(found.robust[unit], found.adjusted.auc[unit], 0).argmax())
    text = "" if left else _contrast(found, strongest)
    facts.append(Fact("Not just loud or long", text, left[:_LISTED], passed=True))
    bar = untrained_bar(untrained)
    against = f", untrained up to {bar:.2f}" if np.isfinite(bar) else ""
    if bar == NO_PREFERENCE:
        against = ", and hardly any untrained unit has such a preference"
    auc = f"adjusted AUC {found.robust_auc[unit]:.2f}{against}"
    return [*facts, Fact("Learned", auc, passed=is_learned)]


def _contrast(found: Selectivity, column: int) -> str:
    """Say what a phonetic feature is set against, as in "velar, among consonants"."""
    contrast = found.contrasts[column]
    if contrast.family == "kind":
        return f"{contrast.name}s"
    kind = "vowels" if contrast.family in ("height", "backness") else "consonants"
    return f"{contrast.name}, among {kind}"
