"""What each convolutional feature detects, and whether to believe its picture."""

from collections import Counter
from typing import Any

import numpy as np

from phonecnn.analysis.projection import field_cells
from phonecnn.analysis.sensitivity import JUDGED, front_back_score, sensitivity
from phonecnn.analysis.study import Study
from phonecnn.analysis.verdicts import (
    CONFOUNDED,
    DOUBTFUL,
    SILENT,
    SOUND,
    UNSELECTIVE,
    UNTESTED,
    VERDICTS,
    Feature,
)
from phonecnn.layers.rules import RULES
from phonecnn.report.section import Section, Table
from phonecnn.report.sections.feature_cards import Recordings, feature_cards, preferred_names
from phonecnn.report.sections.feature_figures import checks_figure, gallery

_FEW = 3
_HEARING = (
    "Under each projection is its input, with the feature's field outlined; point at its label to "
    "see where it is from. “Input” plays it with a little context, and “part” plays only what the "
    "projection points to."
)
_COUNTED = {
    SOUND: ("is selective, with a picture that holds", "are selective, with pictures that hold"),
    DOUBTFUL: ("is selective, with a doubtful picture", "are selective, with doubtful pictures"),
    CONFOUNDED: ("may only follow loudness or duration",) * 2,
    UNSELECTIVE: ("has no clear preference", "have no clear preference"),
    UNTESTED: ("cannot be tested on so few speakers",) * 2,
    SILENT: ("never fires", "never fire"),
}
_FAULTS = {
    "weights": "an untrained network draws much the same",
    "input": "the picture mostly copies the input",
    "deletion": "the strongest cells matter little more than others",
    "blank": "the projection is blank",
}


def features_section(study: Study, recordings: Recordings, max_cards: int) -> Section:
    features = study.features
    firing = sorted((each for each in features if each.fires), key=lambda each: each.merit)
    # Each layer's best in turn, so that a cut leaves no layer without cards.
    turns = sorted(firing, key=lambda x: [y for y in firing if y.of is x.of].index(x))
    shown = sorted(turns[:max_cards], key=lambda each: each.merit)
    counts = [
        {"layer": layer.layer.name, "features": layer.layer.units}
        | {verdict: sum(x.verdict == verdict for x in layer.features) for verdict in VERDICTS}
        for layer in study.layers
    ]
    for row in counts if all(x.verdict != UNTESTED for x in features) else ():
        del row[UNTESTED]
    return Section(
        name="features",
        title="Features",
        order=20,
        findings=[_verdict_finding(study), *_best_finding(firing), *_picture_finding(firing)],
        notes=_notes(study, len(shown), len(firing)),
        metrics={
            "features/count": len(features),
            "features/firing": len(firing),
            "features/pictures_that_hold": sum(each.picture_holds for each in firing),
            "features/selective_with_picture": sum(each.verdict == SOUND for each in firing),
        },
        tables=[
            Table("verdicts", "Verdicts per layer", counts),
            Table("features", "Every feature", [_row(study, x, recordings) for x in features]),
            Table("top_inputs", "Each top input", _input_rows(study, recordings), shown=False),
        ],
        figures=[*gallery(study, recordings.front_end, 1), *checks_figure(study)],
        cards=feature_cards(study, shown, recordings),
        stand_ins={_HEARING: ""},
    )


def _verdict_finding(study: Study) -> str:
    counts = Counter(each.verdict for each in study.features)
    parts = [f"{counts[x]} {_COUNTED[x][counts[x] > 1]}" for x in VERDICTS if counts[x]]
    sentence = f"Of the {counts.total()} convolutional features, {'; '.join(parts)}."
    if not counts[SOUND] + counts[DOUBTFUL]:
        return sentence
    chance = np.concatenate([study.untrained[x.layer.name].robust.any(1) for x in study.layers])
    return f"{sentence} In an untrained network, {chance.sum()} of {len(chance)} are selective."


def _best_finding(firing: list[Feature]) -> list[str]:
    """Name features that prefer few classes, and the first of them beyond loudness and duration."""
    best: dict[int, Feature] = {}
    for feature in firing:
        found = feature.of.selectivity
        preferred = found.preferred(feature.unit)
        if 0 < len(preferred) <= _FEW and found.robust[feature.unit, preferred[0]]:
            best.setdefault(preferred[0], feature)
    parts = [
        f"{feature.name} prefers {', '.join(f'“{name}”' for name in preferred_names(feature))} "
        f"(AUC {feature.of.selectivity.raw.auc[feature.unit, column]:.2f})"
        for column, feature in list(best.items())[:_FEW]
    ]
    return [f"The most specific: {'; '.join(parts)}."] if parts else []


def _picture_finding(firing: list[Feature]) -> list[str]:
    doubtful = sum(not each.picture_holds for each in firing)
    if not doubtful:
        return [f"All {len(firing)} pictures pass the three checks."] if firing else []
    faults = Counter(name for each in firing for name in _faults(each))
    reasons = "; ".join(
        f"{f'for {count}, ' * (len(faults) > 1)}{_FAULTS[name]}"
        for name, count in faults.most_common()
    )
    names = [each.name for each in firing if not each.picture_holds]
    which = f" ({', '.join(names)})" if doubtful <= _FEW else ""
    return [f"Do not believe {doubtful} of the {len(firing)} pictures{which}: {reasons}."]


def _faults(feature: Feature) -> list[str]:
    """A blank projection passes no check, but it is like nothing else either."""
    if np.isnan(feature.checks.weights_rho):
        return ["blank"]
    return [name for name, passed in feature.passed.items() if not passed]


def _notes(study: Study, shown: int, firing: int) -> list[str]:
    method, limits = study.method, study.method.limits
    notes = [
        "A feature is one filter of a convolution. Its card shows the held-out inputs that drive "
        f"it hardest, each projected back by {RULES[method.rule]}: red cells count for the "
        "feature, and blue cells against it.",
        _HEARING,
        f"A feature is selective if it prefers a class with an AUC of {method.least_auc:g} in most "
        "speakers, also once loudness and duration are regressed out. Its picture holds if the "
        f"rank correlation ρ is under {limits.weights_rho:g} with an untrained network's picture "
        f"and under {limits.input_rho:g} with the input, and if deleting its strongest cells costs "
        f"the feature {100 * limits.deletion_gain:g} points more than deleting random ones.",
    ]
    if silent := [each.name for each in study.features if not each.fires]:
        notes.append(f"These never fire, and have no card: {', '.join(silent)}.")
    if shown < firing:
        notes.append(
            f"Of {firing} features that fire, the best {shown} have cards "
            "(callbacks.deconvnet.max_cards). The table has them all."
        )
    return notes


def _row(study: Study, feature: Feature, recordings: Recordings) -> dict[str, Any]:
    names, inputs = study.material.names, feature.of.inputs
    ranked = [names[each] for each in feature.ranked_classes]
    row = {
        "layer": feature.of.layer.name,
        "unit": feature.unit,
        "verdict": feature.verdict,
        "prefers": " ".join(preferred_names(feature)),
        "best_auc": feature.auc,
        "picture_holds": feature.picture_holds if feature.fires else None,
        **feature.checks._asdict(),
        "top_inputs": " ".join(
            names[x] for x in study.material.labels[inputs.item[feature.projections]]
        ),
        "top_averages": " ".join(ranked[:JUDGED]),
        "averages_negative": bool(feature.of.ranking.value[feature.unit, 0] <= 0),
    }
    if study.phonetic:
        phones = [study.material.phones.get(name) for name in ranked]
        row["prefers_phonetically"] = ", ".join(preferred_names(feature, features=True))
        row |= {"sensitive_to": sensitivity(phones), "front_back": front_back_score(phones)}
    return row | (_place(feature, feature.projections[0], recordings) if feature.fires else {})


def _place(feature: Feature, index: int, recordings: Recordings) -> dict[str, float]:
    front_end, fields = recordings.front_end, feature.of.layer.fields
    assert fields
    rows, frames = field_cells(fields, feature.of.inputs.targets[index, 1:], front_end.shape)
    centres, times = front_end.row_centres[rows], front_end.frame_centres_ms[frames]
    unit = "hz" if recordings.in_hz else "coefficient"
    keys = f"low_{unit}", f"high_{unit}", "from_ms", "to_ms"
    return dict(zip(keys, np.round([*centres[[0, -1]], *times[[0, -1]]], 1).tolist(), strict=True))


def _input_rows(study: Study, recordings: Recordings) -> list[dict[str, Any]]:
    rows = []
    for feature in study.features:
        found, items = feature.of.inputs, recordings.items
        for rank, index in enumerate(feature.projections, 1):
            item = found.item[index]
            utterance = items.utterances[items.utterance[item]]
            rows.append(
                {"layer": feature.of.layer.name, "unit": feature.unit, "rank": rank}
                | {"label": study.material.names[items.label[item]]}
                | {"activation": found.value[index], "duration_ms": recordings.milliseconds(item)}
                | _place(feature, index, recordings)
                | found.checks[index]._asdict()
                | {"speaker": utterance.speaker, "utterance": utterance.id}
                | {"start_sample": items.spans[item, 0]}
            )
    return rows
