"""Several models side by side, on the tokens that all of them scored. This is a reducer."""

from typing import Any

import numpy as np

from phonecnn.analyses.profile.comparing import Answers, Compared, compare
from phonecnn.report.estimates import cells, line, percent, points, rivals, tied_cell
from phonecnn.report.section import Figure, Section, Table
from phonecnn.report.sections.sweep import describe_settings
from phonecnn.stats.cka import FEWEST_TOKENS, cka
from phonecnn.stats.intervals import Estimate, side
from phonecnn.store.run_folder import SweepJob


def models_section(jobs: list[SweepJob]) -> Section | None:
    ready = [job for job in jobs if job.folder.finished and Answers.file(job.folder.path).exists()]
    if len(ready) < 2:
        return None
    answers = [Answers.read(job.folder.path) for job in ready]
    names = [f"{k}: {_name(job, x)}" for k, (job, x) in enumerate(zip(ready, answers, strict=True))]
    found = compare(answers)
    if found is None:
        note = (
            "No valid result: these jobs scored no tokens in common. Give them one corpus, and the "
            "same data.test_speakers."
        )
        return Section("models", "Models", 1, notes=[note])
    rows = [
        {"model": name, "layer": layer}
        | cells("probe_accuracy", accuracy)
        | {"reference_layer": answers[0].layers[partner]}
        | cells("difference", difference if index else None)
        for index, (name, x, each) in enumerate(zip(names, answers, found.models, strict=True))
        for layer, accuracy, partner, difference in zip(
            x.layers, each.accuracy, each.partner, each.difference, strict=True
        )
    ]
    notes = [
        f"All are scored on the same {found.tokens:,} tokens of {found.speakers} speaker(s). Each "
        f"layer is set against the one at the nearest relative depth in {names[0]}. The 95% "
        "intervals are from the jackknife over the speakers, so they hold for these very weights, "
        "and not for another training run. Those of the best layers allow for the number of layers "
        "and models; the bands do not."
    ]
    if len({x.fitting for x in answers}) > 1:
        notes.append(
            "Their probes were not all fitted on the same tokens, which also makes a difference."
        )
    likeness, figures = _likeness(names, answers)
    return Section(
        name="models",
        title="Models",
        order=1,
        findings=[
            *_findings(names, answers, found),
            *dict.fromkeys(y for x in answers for y in x.caveats),
        ],
        notes=notes,
        tables=[
            Table("models_best", "Each model's best layer", _best_rows(names, answers, found)),
            Table("models", "Probes and paired differences", rows, shown=False),
            Table("models_cka", "CKA between the models", likeness, shown=False),
        ],
        figures=[_profiles(names, answers, found), *figures],
        redactions={x.name: x.public_name for x in answers},
    )


def _name(job: SweepJob, answers: Answers) -> str:
    others = job.settings.keys() - {"source"}
    return answers.name + (f", {describe_settings(job.settings, ('source',))}" if others else "")


def _findings(names: list[str], answers: list[Answers], found: Compared) -> list[str]:
    findings = []
    for index, (name, x, each) in enumerate(zip(names, answers, found.models, strict=True)):
        findings.append(
            f"Model {name} scores {percent(each.ranking.top)} in layer "
            f"{x.layers[each.ranking.best]}."
            + rivals(each.ranking, x.layers, "That beats its other layers.")
            + (f" {_against_first(each.lead)}" if index else "")
        )
    return findings


def _against_first(lead: Estimate) -> str:
    verdict = {1: "is above", 0: "is not shown to differ from", -1: "is below"}[side(lead)]
    return f"Its best {verdict} model 0's: {points(lead)}."


def _best_rows(names: list[str], answers: list[Answers], found: Compared) -> list[dict[str, Any]]:
    return [
        {"model": name, "layer": x.layers[each.ranking.best]}
        | cells("probe_accuracy", each.ranking.top)
        | tied_cell(each.ranking, x.layers)
        | cells("lead", each.lead if index else None)
        for index, (name, x, each) in enumerate(zip(names, answers, found.models, strict=True))
    ]


def _profiles(names: list[str], answers: list[Answers], found: Compared) -> Figure:
    alike = len({(*x.layers, *x.depths) for x in answers}) == 1
    places = [None if alike else x.depths for x in answers]
    shared = {"ticks": answers[0].layers} if alike else {}
    each = list(zip(names, found.models, places, strict=True))
    panels = [
        {"ylabel": "Probe accuracy", "limits": (0, 1), **shared}
        | {"lines": [line(name, x.accuracy, at) for name, x, at in each]},
        {"ylabel": "Paired difference from the first", "level": 0, **shared}
        | {"lines": [line(name, x.difference, at) for name, x, at in each[1:]]},
    ]
    data = {"panels": panels, "xlabel": "Layer" if alike else "Relative depth"}
    return Figure("models", "Layer profiles", "profiles", data, size=(7.5, 3.1 + 0.1 * len(names)))


def _likeness(
    names: list[str], answers: list[Answers]
) -> tuple[list[dict[str, Any]], list[Figure]]:
    first, rows, figures = answers[0], [], []
    for index, other in enumerate(answers[1:], 1):
        shared, mine, theirs = np.intersect1d(first.sample, other.sample, return_indices=True)
        if len(shared) < FEWEST_TOKENS:
            continue
        values = cka((x[theirs] for x in other.vectors), (x[mine] for x in first.vectors))
        rows += [
            {"model": names[index], "layer": other.layers[row]}
            | {"reference_layer": first.layers[column], "cka": value, "tokens": len(shared)}
            for (row, column), value in np.ndenumerate(values)
        ]
        data = {"values": values, "rows": other.layers, "columns": first.layers, "top": 1.0}
        data |= {"xlabel": names[0], "ylabel": names[index], "quantity": "Debiased linear CKA"}
        title, caption = f"Likeness of models 0 and {index}", f"On {len(shared):,} tokens."
        figures.append(Figure(f"models_cka_{index}", title, "grid", data, caption, (5.5, 3.6)))
    return rows, figures
