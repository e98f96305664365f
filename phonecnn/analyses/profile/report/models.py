"""Several models side by side, on the tokens that all of them scored. This is a reducer."""

from typing import Any

import numpy as np

from phonecnn.analyses.profile.comparing import Answers, Standing, compare
from phonecnn.report.estimates import cells, line, percent, points, rivals, tied_cell
from phonecnn.report.section import Figure, Section, Table
from phonecnn.report.sections.sweep import describe_settings
from phonecnn.stats.intervals import Estimate, side
from phonecnn.store.run_folder import SweepJob

Models = dict[str, Standing]
"""By name. The others are set against the first."""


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
    models = dict(zip(names, found.models, strict=True))
    rows = [
        {"model": name, "layer": layer}
        | cells("probe_accuracy", accuracy)
        | {"reference_layer": answers[0].layers[partner]}
        | cells("difference", difference if index else None)
        for index, (name, each) in enumerate(models.items())
        for layer, accuracy, partner, difference in zip(
            each.answers.layers, each.accuracy, each.partner, each.difference, strict=True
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
    likeness, figures = _likeness(models)
    return Section(
        name="models",
        title="Models",
        order=1,
        findings=[
            *_findings(models),
            *dict.fromkeys(y for x in answers for y in x.caveats),
        ],
        notes=notes,
        tables=[
            Table("models_best", "Each model's best layer", _best_rows(models)),
            Table("models", "Probes and paired differences", rows, shown=False),
            Table("models_cka", "CKA between the models", likeness, shown=False),
        ],
        figures=[_profiles(models), *figures],
        redactions={x.name: x.public_name for x in answers},
    )


def _name(job: SweepJob, answers: Answers) -> str:
    others = job.settings.keys() - {"source"}
    return answers.name + (f", {describe_settings(job.settings, ('source',))}" if others else "")


def _findings(models: Models) -> list[str]:
    findings = []
    for index, (name, each) in enumerate(models.items()):
        ranking, layers = each.ranking, each.answers.layers
        findings.append(
            f"Model {name} scores {percent(ranking.top)} in layer {layers[ranking.best]}."
            + rivals(ranking, layers, "That beats its other layers.")
            + (f" {_against_first(each.lead)}" if index else "")
        )
    return findings


def _against_first(lead: Estimate) -> str:
    verdict = {1: "is above", 0: "is not shown to differ from", -1: "is below"}[side(lead)]
    return f"Its best {verdict} model 0's: {points(lead)}."


def _best_rows(models: Models) -> list[dict[str, Any]]:
    return [
        {"model": name, "layer": each.answers.layers[each.ranking.best]}
        | cells("probe_accuracy", each.ranking.top)
        | tied_cell(each.ranking, each.answers.layers)
        | cells("lead", each.lead if index else None)
        for index, (name, each) in enumerate(models.items())
    ]


def _profiles(models: Models) -> Figure:
    answers = [each.answers for each in models.values()]
    alike = len({(*x.layers, *x.depths) for x in answers}) == 1
    places = [None if alike else x.depths for x in answers]
    shared = {"ticks": answers[0].layers} if alike else {}
    each = list(zip(models, models.values(), places, strict=True))
    panels = [
        {"ylabel": "Probe accuracy", "limits": (0, 1), **shared}
        | {"lines": [line(name, x.accuracy, at) for name, x, at in each]},
        {"ylabel": "Paired difference from the first", "level": 0, **shared}
        | {"lines": [line(name, x.difference, at) for name, x, at in each[1:]]},
    ]
    data = {"panels": panels, "xlabel": "Layer" if alike else "Relative depth"}
    return Figure("models", "Layer profiles", "profiles", data, size=(7.5, 3.1 + 0.1 * len(each)))


def _likeness(models: Models) -> tuple[list[dict[str, Any]], list[Figure]]:
    first, rows, figures = next(iter(models)), [], []
    columns = models[first].answers.layers
    for index, (name, each) in enumerate(models.items()):
        if each.cka is None:
            continue
        rows += [
            {"model": name, "layer": each.answers.layers[row]}
            | {"reference_layer": columns[column], "cka": value, "tokens": each.sampled}
            for (row, column), value in np.ndenumerate(each.cka)
        ]
        data = {"values": each.cka, "rows": each.answers.layers, "columns": columns, "top": 1.0}
        data |= {"xlabel": first, "ylabel": name, "quantity": "Debiased linear CKA"}
        title, caption = f"Likeness of models 0 and {index}", f"On {each.sampled:,} tokens."
        figures.append(Figure(f"models_cka_{index}", title, "grid", data, caption, (5.5, 3.6)))
    return rows, figures
