"""The dictionary's tables."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from phonecnn.analyses.dictionary.effects import Changed
from phonecnn.analyses.dictionary.labels import KINDS
from phonecnn.analyses.dictionary.naming import DEAD, UNEXPLAINED, Name
from phonecnn.analyses.dictionary.study import LayerStudy, Studies
from phonecnn.report.estimates import cells
from phonecnn.report.section import Table

Row = dict[str, Any]
_BRIEF = ("layer", "size", "explained_variance", "pca_explained_variance", "l0", "dead")
_BRIEF_F1 = ("feature_f1", "unit_f1", "untrained_f1", "recurring")
_OF_NAME = ("threshold", "top", "precision", "recall", "f1", "chance", "precision_of_all", "tokens")
_REWRITTEN = 4
_HEADINGS = {
    "size": "Features",
    "pca_explained_variance": "The same by PCA",
    "l0": "Active in a frame",
    "feature_f1": "F1 of the best feature",
    "unit_f1": "Of the best unit",
    "untrained_f1": "Untrained",
    "recurring": "Recur under another seed",
    "changed": "Output that changes",
    "control_changed": "Control",
    "statistic=two_children": "share with two children",
}
_SHARES = [
    "explained_variance",
    "pca_explained_variance",
    "dead",
    "recurring",
    "covered",
    "changed",
    "control_changed",
]


def kind_of(name: Name | None, alive: bool = True) -> str:
    return name.label.kind if name and name.named else UNEXPLAINED if alive else DEAD


def kind_shares(study: LayerStudy) -> dict[str, dict[str, float]]:
    """Give the live features' kinds, for the dictionary and for each control."""
    found, blank = study.found, study.untrained
    named = {"trained": (found.names, found.alive)}
    named |= {"untrained": (blank.names, blank.alive)} if blank else {}
    named["shuffled labels"] = found.shuffled_names, found.alive
    shares = {}
    for which, (names, alive) in named.items():
        counts = Counter(map(kind_of, names, alive))
        shares[which] = {x: counts[x] / max(int(alive.sum()), 1) for x in (*KINDS, UNEXPLAINED)}
    return shares


def named_share(shares: dict[str, float] | None) -> float | None:
    return sum(shares[kind] for kind in KINDS) if shares else None


def layer_row(layer: str, study: LayerStudy) -> Row:
    found, blank, outputs, shares = study.found, study.untrained, study.outputs, kind_shares(study)
    own, tuning = found.held_out, found.validation
    row: Row = {"layer": layer}
    row |= cells("explained_variance", own.variance.estimate)
    row |= cells("pca_explained_variance", study.pca.estimate)
    row |= {
        "l0": own.l0,
        "dead": float(1 - found.alive.mean()),
        "silent": float(found.silent.mean()),
    }
    row |= cells("feature_f1", own.detection.estimate) | cells("unit_f1", study.units.estimate)
    row |= cells("untrained_f1", blank.held_out.detection.estimate if blank else None)
    row |= {
        "untrained_explained_variance": blank and blank.held_out.variance.value,
        "untrained_l0": blank and blank.held_out.l0,
        "untrained_dead": blank and float(1 - blank.alive.mean()),
        "named": named_share(shares["trained"]),
        "untrained_named": named_share(shares.get("untrained")),
        "shuffled_named": named_share(shares["shuffled labels"]),
        "recurring": study.recurrence.share,
        "recurring_by_chance": study.recurrence.chance,
    }
    row |= cells("spliced_changed", outputs.spliced.share.estimate if outputs else None)
    row |= cells("pca_spliced_changed", outputs.pca_spliced.share.estimate if outputs else None)
    row |= cells("mean_spliced_changed", outputs.mean_spliced.share.estimate if outputs else None)
    row["val_explained_variance"] = tuning and tuning.variance.value
    row["val_feature_f1"] = tuning and tuning.detection.estimate.value
    recipe = study.recipe
    return row | {"size": recipe.size, "k": recipe.k, "steps": recipe.steps, "frames": study.frames}


def feature_rows(layer: str, study: LayerStudy) -> list[Row]:
    found, tree, rows = study.found, study.descent, []
    among_live = np.cumsum(found.alive) - 1
    for feature, (name, alive) in enumerate(zip(found.names, found.alive.tolist(), strict=True)):
        kind, place = kind_of(name, alive), among_live[feature]
        row: Row = {"layer": layer, "feature": feature, "kind": kind}
        row["name"] = name.label.name if name and name.named else kind
        row["nearest"] = name and name.label.name
        row |= {key: name and getattr(name, key) for key in _OF_NAME}
        row["rate"] = float(found.rate[feature])
        row["recurrence"] = float(study.recurrence.cosine[place]) if alive else None
        row["parent"] = int(tree.parent[place]) if tree and alive else None
        row["parent_angle"] = float(tree.angle[place]) if tree and alive else None
        rows.append(row)
    return rows


def tables(result: Studies, rows: list[Row], features: list[Row]) -> list[Table]:
    brief = [{key: row[key] for key in (*_BRIEF, *_BRIEF_F1)} for row in rows]
    kinds = [
        {"layer": layer, "dictionary": which, **shares}
        for layer, study in result.layers.items()
        for which, shares in kind_shares(study).items()
    ]
    # Shareable tables drop any column called speaker.
    kinds = [{("voice" if k == "speaker" else k): x for k, x in row.items()} for row in kinds]
    parts = zip(("fitting", "validation", "held out"), result.speakers, strict=True)
    roles = [{"speaker": speaker, "role": role} for role, own in parts for speaker in own]
    studies, names = result.layers.items(), result.tokens.classes.scored
    found = [
        Table(
            "dictionary_in_brief",
            "Each layer's dictionary",
            brief,
            "On held-out speakers. tables/dictionary.csv adds the intervals and the other "
            "controls.",
        ),
        Table("dictionary", "Every score", rows, shown=False),
        Table("dictionary_features", "Every feature", features, shown=False),
        Table(
            "dictionary_speakers",
            "Who fits and who is scored",
            roles,
            shown=False,
            private=["role"],
        ),
        Table("dictionary_kinds", "The share of each kind of name", kinds, shown=False),
        Table(
            "dictionary_phones",
            "Each phone's features",
            [row for layer, study in studies for row in _phone_rows(layer, study, names)],
            "Its held-out frames; the F1 of its best feature and of the two controls; how many "
            "features are named after it or a part of it; and the share of its frames that those "
            "cover together.",
        ),
        Table(
            "dictionary_switched_off",
            "The output with one feature switched off",
            [row for layer, study in studies for row in _off_rows(layer, study, names)],
            "The share of the output that changes without a phone's best feature. The control "
            "takes as much away in the same frames, along another feature.",
            private=["rewritten"],
        ),
        Table(
            "dictionary_genealogy",
            "The genealogy against its nulls",
            [row for layer, study in studies for row in _genealogy_rows(layer, study)],
            "The mean angle in degrees to the nearest feature of the next smaller dictionary, and "
            "the share of parents with exactly two children. The mirrors' least p is 0.05.",
        ),
    ]
    return [replace(x, headings=_HEADINGS, shares=_SHARES) for x in found if x.rows]


def rewritten(changed: Changed) -> str:
    commonest = changed.rewritten.most_common(_REWRITTEN)
    return "; ".join(
        f"{old or '∅'} → {new or '∅'}" + f" ({n})" * (n > 1) for (old, new), n in commonest
    )


def _phone_rows(layer: str, study: LayerStudy, names: list[str]) -> list[Row]:
    own, blank, rows = study.found.held_out.detection, study.untrained, []
    for place, phone in enumerate(own.phones.tolist()):
        division = study.divisions.get(phone)
        row = {
            "layer": layer,
            "phone": names[phone],
            "frames": int(own.counts[2, :, place].sum()),
            "feature": str(own.column[place]),
            "feature_f1": float(own.by_phone[place]),
            "unit_f1": float(study.units.by_phone[place]),
            "untrained_f1": blank and float(blank.held_out.detection.by_phone[place]),
            "features": len(division.features) if division else 0,
            "covered": division.covered if division else 0.0,
        }
        rows.append(row)
    return rows


def _off_rows(layer: str, study: LayerStudy, names: list[str]) -> list[Row]:
    return [
        {"layer": layer, "feature": str(each.feature), "best_for": names[each.phone]}
        | cells("changed", each.changed.share.estimate)
        | {"control_changed": each.control.share.value, "rewritten": rewritten(each.changed)}
        for each in (study.outputs.switched_off if study.outputs else ())
    ]


def _genealogy_rows(layer: str, study: LayerStudy) -> list[Row]:
    return [
        {"layer": layer, "statistic": statistic, "value": test.value, "null": null}
        | {"expected": expected, "p": test.p_values[null]}
        for statistic, test in (study.descent.genealogy.tests.items() if study.descent else ())
        for null, expected in test.expected.items()
    ]
