"""What each convolutional feature detects, and whether to believe its picture."""

from collections import Counter
from typing import Any

import numpy as np

from phonecnn.analyses.deconvnet.checks import OWN, PICTURES, Checks
from phonecnn.analyses.deconvnet.projection import field_cells
from phonecnn.analyses.deconvnet.report.cards import feature_cards, preferred_names
from phonecnn.analyses.deconvnet.report.figures import checks_figure, gallery
from phonecnn.analyses.deconvnet.report.highlights import feature_highlights
from phonecnn.analyses.deconvnet.sensitivity import JUDGED, front_back_score, sensitivity
from phonecnn.analyses.deconvnet.study import CorpusStudy
from phonecnn.analyses.deconvnet.twins import ALIKE, most_varied_first
from phonecnn.analyses.deconvnet.verdicts import SILENT, VERDICTS, Feature
from phonecnn.analyses.selectivity.learning import (
    CONFOUNDED,
    LEAST_OF_NETWORK,
    LEVEL,
    SELECTIVE,
    UNSELECTIVE,
    UNTESTED,
    beyond_chance,
    untrained_bar,
)
from phonecnn.analyses.selectivity.natural_classes import natural_class
from phonecnn.analyses.selectivity.report.preferences import NO_VALID_RESULT
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.layers.rules import LEAST_SIGN_AGREEMENT, RULES
from phonecnn.report.section import Section, Table

_FEW = 3
_HEARING = (
    "Under each projection is its input, with the feature's field outlined; point at its label to "
    "see where it is from. “Input” plays it with a little context, and “part” plays only what the "
    "projection points to."
)
_DECOYS = (
    "Each feature's own picture, and four that are wrong: with all signs flipped, with random "
    "signs, another unit's and an untrained network's, all at the same inputs and positions. "
    "Another unit's may rightly pass where two units are nearly the same."
)
_LEFT_TO_THE_FILE = dict.fromkeys([*Checks._fields, "untrained_bar", "averages_negative"], "")
_COUNTED = {
    SELECTIVE: ("is selective as untrained ones can be", "are selective as untrained ones can be"),
    CONFOUNDED: ("may only follow loudness or duration",) * 2,
    UNSELECTIVE: ("has no clear preference", "have no clear preference"),
    SILENT: ("never fires", "never fire"),
}
_FAULTS = {
    "weights": "too like an untrained network's",
    "input": "too like the input",
    "deletion": "strongest cells not shown to matter more than others",
    "sign": "signs not shown to be right for this unit above others",
    "blank": "blank",
}


def features_section(study: CorpusStudy, max_cards: int) -> Section:
    features = study.features
    firing = most_varied_first([each for each in features if each.fires], study.twins)
    # Each layer's first in turn, so that a cut leaves no layer without cards.
    turns = sorted(firing, key=lambda x: [y for y in firing if y.of is x.of].index(x))
    shown = [each for each in firing if each in turns[:max_cards]]
    counts = [
        {"layer": layer.layer.name, "features": layer.layer.units}
        | {verdict: sum(x.verdict == verdict for x in layer.features) for verdict in VERDICTS}
        for layer in study.layers
    ]
    for row in counts if all(x.verdict != UNTESTED for x in features) else ():
        del row[UNTESTED]
    decoys = _decoy_rows(firing)
    metrics = {
        "features/count": len(features),
        "features/firing": len(firing),
        "features/pictures_that_hold": decoys[0]["passed"],
    }
    findings = _picture_finding(decoys)
    if study.layers[0].selectivity.testable:
        findings[:0] = learning_findings(features)
        metrics["features/learned"] = sum(each.learned for each in features)
        metrics["features/selective_with_picture"] = sum(
            each.picture_holds and bool(each.of.selectivity.robust[each.unit].any())
            for each in firing
        )
    return Section(
        name="features",
        title="Features",
        order=20,
        findings=findings,
        highlights=feature_highlights(study, decoys),
        notes=[*filter(None, [study.convnet.note]), *_notes(study, len(shown), firing)],
        metrics=dict(metrics),
        tables=[
            Table("verdicts", "Verdicts per layer", counts),
            Table("decoys", "The checks, tried on wrong pictures", decoys, _DECOYS),
            Table(
                "features",
                "Every feature",
                [_row(study, x) for x in features],
                headings=_LEFT_TO_THE_FILE,
            ),
            Table("top_inputs", "Each top input", _input_rows(study), shown=False),
        ],
        figures=[*gallery(study, experiment=1), *checks_figure(study)],
        cards=feature_cards(study, shown),
        redactions={_HEARING: ""},
    )


def learning_findings(features: list[Feature]) -> list[str]:
    firing = sorted((each for each in features if each.fires), key=lambda each: each.merit)
    learned = [each for each in firing if each.learned]
    count = len(learned)
    sentence = (
        f"Of the {len(features)} convolutional features, {count} count{'s' * (count == 1)} as "
        f"learned: more selective than {1 - LEVEL:.0%} of untrained ones."
    )
    shown = beyond_chance(count, len(firing), LEAST_OF_NETWORK)
    if count:
        sentence += " That is beyond chance." if shown else " That is too few to rule out chance."
    counts = Counter(each.verdict for each in features)
    if rest := [
        f"{counts[x]} {words[counts[x] > 1]}" for x, words in _COUNTED.items() if counts[x]
    ]:
        sentence += f" Of the rest, {'; '.join(rest)}."
    return [sentence, *(_best_finding(learned) if shown else [])]


def _best_finding(learned: list[Feature]) -> list[str]:
    """Name features that prefer few classes, and the first of them beyond loudness and duration."""
    best: dict[int, Feature] = {}
    for feature in learned:
        found = feature.of.selectivity
        preferred = found.preferred(feature.unit)
        if 0 < len(preferred) <= _FEW and found.robust[feature.unit, preferred[0]]:
            best.setdefault(preferred[0], feature)
    parts = [
        f"{feature.name} prefers {', '.join(f'“{name}”' for name in preferred_names(feature))} "
        f"(AUC {feature.of.selectivity.raw.auc[feature.unit, column]:.2f})"
        for column, feature in list(best.items())[:_FEW]
    ]
    return [f"Among the learned features, {'; '.join(parts)}."] if parts else []


def _decoy_rows(firing: list[Feature]) -> list[dict[str, Any]]:
    return [
        {
            "picture": kind,
            "passed": sum(each.holds(kind) for each in firing),
            "tried": sum(kind in each.pictures for each in firing),
        }
        for kind in PICTURES
    ]


def _picture_finding(rows: list[dict[str, Any]]) -> list[str]:
    own, *decoys = rows
    if not own["tried"]:
        return []
    passed, tried = (sum(row[column] for row in decoys) for column in ("passed", "tried"))
    kinds = ", ".join(f"{row['picture']}: {row['passed']}" for row in decoys if row["passed"])
    return [
        f"The checks pass {own['passed']} of the {own['tried']} features' own pictures, and "
        f"{passed} of {tried} wrong ones{f' ({kinds})' if kinds else ''}."
    ]


def _faults_note(firing: list[Feature]) -> list[str]:
    faults = Counter(name for each in firing for name in _faults(each))
    reasons = "; ".join(f"{_FAULTS[name]} ({count})" for name, count in faults.most_common())
    return [f"Why pictures fail: {reasons}."] if faults else []


def _faults(feature: Feature) -> list[str]:
    """A blank projection passes no check, but it is like nothing else either."""
    if np.isnan(feature.checks.weights_rho):
        return ["blank"]
    return [name for name, passed in feature.passed.items() if not passed]


def _notes(study: CorpusStudy, shown: int, firing: list[Feature]) -> list[str]:
    method = study.method
    notes = [
        "A feature is one filter of a convolution. Its card shows the held-out inputs that drive "
        f"it hardest, each projected back by {RULES[method.rule]}. In a picture that holds, red "
        "cells count for the feature, and blue cells against it.",
        _HEARING,
        "The first cards each prefer another class. Features whose responses correlate at "
        f"{ALIKE} or more are nearly the same: they form a group, and all but its best come last.",
        f"A feature is selective if it prefers a class with an AUC of {method.least_auc:g} in most "
        "speakers, also once loudness and duration are regressed out. It is learned if that "
        f"adjusted AUC beats {1 - LEVEL:.0%} of the layer's units in untrained networks. One that "
        "does not may still have been changed by training, and be of use to the network. The "
        f"count is beyond chance if it is at least {LEAST_OF_NETWORK:.0%} of the features that "
        "fire, with a binomial p under 0.001.",
        f"A picture holds if it passes four checks. Its rank correlation ρ is under "
        f"{method.weights_rho:g} with an untrained network's picture, and under "
        f"{method.input_rho:g} with the input. Deleting its strongest cells costs the feature more "
        f"than deleting those of other units' pictures, and {100 * method.deletion_gain:g} points "
        f"more than random ones. Adding it to the input raises the feature at more than "
        f"{LEAST_SIGN_AGREEMENT:.0%} of the greatest possible rate, and faster than those other "
        "units' pictures do.",
        *_faults_note(firing),
    ]
    if not study.layers[0].selectivity.testable:
        notes.insert(0, NO_VALID_RESULT)
    if silent := [each.name for each in study.features if not each.fires]:
        notes.append(f"These never fire, and have no card: {', '.join(silent)}.")
    if shown < len(firing):
        notes.append(
            f"Of {len(firing)} features that fire, the first {shown} have cards "
            "(callbacks.deconvnet.max_cards). The table has them all."
        )
    return notes


def _row(study: CorpusStudy, feature: Feature) -> dict[str, Any]:
    names, inputs = study.spectrograms.names, feature.of.inputs
    found, unit = feature.of.selectivity, feature.unit
    ranked = [names[each] for each in feature.ranked_classes]
    row = {
        "layer": feature.of.layer.name,
        "unit": feature.unit,
        "verdict": feature.verdict,
        "prefers": " ".join(preferred_names(feature)),
        "best_auc": feature.auc,
        "learned": feature.learned,
        "adjusted_auc": found.robust_auc[unit] if found.robust[unit].any() else None,
        "untrained_bar": untrained_bar(feature.of.untrained),
        "picture_holds": feature.picture_holds if feature.fires else None,
        **feature.checks._asdict(),
        "top_inputs": " ".join(
            names[x] for x in study.spectrograms.labels[inputs.item[feature.projections]]
        ),
        "top_averages": " ".join(ranked[:JUDGED]),
        "averages_negative": bool(feature.of.ranking.value[feature.unit, 0] <= 0),
    }
    row["nearly_the_same_as"] = (twin := study.twins.get(feature)) and twin.first.name
    if study.phonetic:
        phones = [study.spectrograms.phones.get(name) for name in ranked]
        row["prefers_phonetically"] = natural_class(found, unit)
        row |= {"sensitive_to": sensitivity(phones), "front_back": front_back_score(phones)}
    return row | (_place(study, feature, feature.projections[0]) if feature.fires else {})


def _place(study: CorpusStudy, feature: Feature, index: int) -> dict[str, float]:
    front_end, fields = study.convnet.front_end, feature.of.layer.fields
    assert fields
    rows, frames = field_cells(fields, feature.of.inputs.targets[index, 1:], front_end.shape)
    centres, times = front_end.row_centres[rows], front_end.frame_centres_ms[frames]
    unit = "hz" if study.in_hz else "coefficient"
    keys = f"low_{unit}", f"high_{unit}", "from_ms", "to_ms"
    return dict(zip(keys, np.round([*centres[[0, -1]], *times[[0, -1]]], 1).tolist(), strict=True))


def _input_rows(study: CorpusStudy) -> list[dict[str, Any]]:
    rows = []
    for feature in study.features:
        found, items = feature.of.inputs, study.items
        for rank, index in enumerate(feature.projections, 1):
            item = found.item[index]
            utterance = items.utterances[items.utterance[item]]
            start, end = items.spans[item].tolist()
            rows.append(
                {"layer": feature.of.layer.name, "unit": feature.unit, "rank": rank}
                | {"label": study.spectrograms.names[items.label[item]]}
                | {"activation": found.value[index]}
                | {"duration_ms": (end - start) * 1000 / SAMPLE_RATE}
                | _place(study, feature, index)
                | found.checks[index][OWN]._asdict()
                | {"speaker": utterance.speaker, "utterance": utterance.id, "start_sample": start}
            )
    return rows
