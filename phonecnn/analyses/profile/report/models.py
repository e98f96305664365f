"""Several models side by side, on the tokens that all of them scored. This is a reducer."""

from typing import Any

import numpy as np

from phonecnn.analyses.profile.comparing import Answers, Compared, Standing, compare
from phonecnn.counts import counted
from phonecnn.report.estimates import (
    MEASURES,
    cells,
    line,
    percent,
    points,
    rivals,
    roughly,
    tied_cell,
    worded,
)
from phonecnn.report.highlights import certainty
from phonecnn.report.section import Figure, Highlight, Section, Table
from phonecnn.report.sections.sweep import describe_settings
from phonecnn.stats.intervals import FEWEST_SPEAKERS, Estimate, side
from phonecnn.store.run_folder import SweepJob

Models = dict[str, Standing]
"""By name. The others are set against the first."""
_LEAD = {"lead": "Lead over model 0"}
_VERDICTS = {1: "is above", 0: "is not shown to differ from", -1: "is below"}


def models_section(jobs: list[SweepJob]) -> Section | None:
    ready = [job for job in jobs if job.folder.finished and Answers.file(job.folder.path).exists()]
    if len(ready) < 2:
        return None
    answers = [Answers.read(job.folder.path) for job in ready]
    titles = list(map(_name, ready, answers))
    names = [f"{index}: {title}" for index, title in enumerate(titles)]
    found = compare(answers)
    if found is None:
        note = (
            "No valid result: these jobs scored no tokens in common. Give them one corpus, and the "
            "same data.test_speakers."
        )
        return Section("models", "Models", 1, notes=[note])
    models = dict(zip(names, found.models, strict=True))
    others, unmatched = _other_targets(answers)
    notes = [
        f"All {answers[0].unit} probes are scored on the same {found.tokens:,} tokens of "
        f"{counted(found.speakers, 'speaker')}. Each "
        f"layer is set against the one at the nearest relative depth in {names[0]}. The 95% "
        "intervals are from the jackknife over the speakers, so they hold for these very weights, "
        "and not for another training run. Those of the best layers allow for the number of layers "
        "and models; the bands do not."
    ]
    if len({x.fitting for x in answers}) > 1:
        notes.append(
            "Their probes were not all fitted on the same tokens, which also makes a difference."
        )
    if unmatched:
        notes.append(
            f"Not compared: {', '.join(unmatched)}. That takes the same target in every job, "
            "scored on some of the same tokens and, for the speaker, among as many speakers."
        )
    likeness, figures = _likeness(models)
    return Section(
        name="models",
        title="Models",
        order=1,
        findings=[
            *_findings(models),
            *(_target_finding(target, each) for target, each in others.items()),
        ],
        highlights=_highlights(titles, found),
        caveats=list(dict.fromkeys(y for x in answers for y in x.caveats)),
        method=(
            "The models' probes were compared on the tokens that all of them scored, with paired "
            "95% intervals from the jackknife over speakers, and their layers by debiased linear "
            "CKA (Kornblith et al. 2019)."
        ),
        notes=notes,
        tables=[
            Table(
                "models_best",
                "Each model's best layer",
                _best_rows(names, found),
                headings=_LEAD,
                points=["lead"],
            ),
            Table("models", "Probes and paired differences", _rows(names, found), shown=False),
            *_target_tables(names, others),
            Table("models_cka", "CKA between the models", likeness, shown=False),
        ],
        figures=[_profiles(models), *_target_figure(names, others), *figures],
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


def _highlights(titles: list[str], found: Compared) -> list[Highlight]:
    """Set each model against the first."""
    reference, *others = found.models

    def best(model: Standing) -> str:
        ranking = model.ranking
        return f"{roughly(ranking.top.value)} in layer {model.answers.layers[ranking.best]}"

    def claim(index: int, lead: float) -> str:
        gap = f"{abs(100 * lead):.1f} points {'below' if lead < 0 else 'above'}"
        this, that = (f"model {each} ({titles[each]})" for each in (index, 0))
        return f"In identifying {reference.answers.unit}s, {this} is {gap} {that}."

    return [
        Highlight(
            claim(index, each.lead.value),
            f"It reaches {best(each)}, against {best(reference)}.",
            certainty(side(each.lead), found.speakers),
            figure="models",
        )
        for index, each in enumerate(others, 1)
    ]


def _against_first(lead: Estimate) -> str:
    if lead.low is None:
        return f"Its best differs from model 0's by {points(lead)}, on too few speakers for a test."
    return f"Its best {_VERDICTS[side(lead)]} model 0's: {points(lead)}."


def _other_targets(answers: list[Answers]) -> tuple[dict[str, Compared], list[str]]:
    """Compare the models on each further target, and name those on which they cannot be."""
    compared, unmatched = {}, []
    for target in dict.fromkeys(name for each in answers for name in each.others):
        if all(target in each.others for each in answers) and (found := compare(answers, target)):
            compared[target] = found
        else:
            unmatched.append(target)
    return compared, unmatched


def _target_finding(target: str, found: Compared) -> str:
    parts, tested = [], found.speakers >= FEWEST_SPEAKERS
    for index, each in enumerate(found.models):
        ranking, quantity = each.ranking, "an R² of " * (found.measure == "r2")
        parts.append(
            f"model {index} reaches {quantity}{worded(ranking.top, found.measure)} in layer "
            f"{each.answers.layers[ranking.best]}"
            + (f", which {_VERDICTS[side(each.lead)]} model 0's" if index and tested else "")
        )
    untested = f" A test of that takes {FEWEST_SPEAKERS} speakers, and they share {found.speakers}."
    return f"For {target}, {'; '.join(parts)}.{'' if tested else untested}"


def _target_tables(names: list[str], targets: dict[str, Compared]) -> list[Table]:
    best, every = (
        [{"target": target} | row for target, x in targets.items() for row in rows(names, x)]
        for rows in (_best_rows, _rows)
    )
    tables = [
        Table(
            "models_targets_best",
            "Each model's best layer for the other targets",
            best,
            headings=_LEAD,
        ),
        Table("models_targets", "The other targets by layer", every, shown=False),
    ]
    return tables if targets else []


def _rows(names: list[str], found: Compared) -> list[dict[str, Any]]:
    return [
        {"model": name, "layer": layer}
        | cells(f"probe_{found.measure}", score)
        | {"reference_layer": found.models[0].answers.layers[partner]}
        | cells("difference", difference if index else None)
        for index, (name, each) in enumerate(zip(names, found.models, strict=True))
        for layer, score, partner, difference in zip(
            each.answers.layers, each.scores, each.partner, each.difference, strict=True
        )
    ]


def _best_rows(names: list[str], found: Compared) -> list[dict[str, Any]]:
    return [
        {"model": name, "layer": each.answers.layers[each.ranking.best]}
        | cells(f"probe_{found.measure}", each.ranking.top)
        | tied_cell(each.ranking, each.answers.layers)
        | cells("lead", each.lead if index else None)
        | {"tokens": found.tokens, "speakers": found.speakers}
        for index, (name, each) in enumerate(zip(names, found.models, strict=True))
    ]


def _axis(models: list[Standing]) -> tuple[str, dict[str, Any], list[np.ndarray | None]]:
    """Give the label of the layers' axis, a panel's ticks, and each model's places on it."""
    answers = [each.answers for each in models]
    if len({(*x.layers, *x.depths) for x in answers}) == 1:
        return "Layer", {"ticks": answers[0].layers}, [None] * len(answers)
    return "Relative depth", {}, [x.depths for x in answers]


def _profiles(models: Models) -> Figure:
    label, ticks, places = _axis(list(models.values()))
    each = list(zip(models, models.values(), places, strict=True))
    panels = [
        {"ylabel": "Probe accuracy", "limits": (0, 1), **ticks}
        | {"lines": [line(name, x.scores, at) for name, x, at in each]},
        {"ylabel": "Paired difference from the first", "level": 0, **ticks}
        | {"lines": [line(name, x.difference, at) for name, x, at in each[1:]]},
    ]
    data = {"panels": panels, "xlabel": label}
    unit = next(iter(models.values())).answers.unit
    caption = f"How many {unit}s a probe reads right from each layer of each model."
    return Figure(
        "models", "Layer profiles", "profiles", data, caption, (7.5, 3.1 + 0.1 * len(each))
    )


def _target_figure(names: list[str], targets: dict[str, Compared]) -> list[Figure]:
    if not targets:
        return []
    label, ticks, places = _axis(next(iter(targets.values())).models)
    panels = [
        {"title": target, "ylabel": MEASURES[found.measure], **ticks}
        | {"limits": (0, 1) if found.measure == "accuracy" else (-0.25, 1)}
        | {"lines": list(map(line, names, (x.scores for x in found.models), places))}
        for target, found in targets.items()
    ]
    data = {"panels": panels, "xlabel": label, "columns": 3}
    size = (8.0, 0.6 + 0.1 * len(names) + 2.3 * -(-len(panels) // 3))
    return [Figure("models_targets", "The other targets", "profiles", data, size=size)]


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
