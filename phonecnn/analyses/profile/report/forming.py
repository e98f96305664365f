"""The layer profile over training, and when each contrast appears."""

from itertools import product
from typing import Any

import numpy as np

from phonecnn.analyses.profile.forming import DRAWS, MOST, Contrast, Course, Onset
from phonecnn.analyses.profile.report import plot_by_step, plot_over_training
from phonecnn.counts import counted
from phonecnn.report.estimates import cells
from phonecnn.report.highlights import certainty
from phonecnn.report.section import Figure, Highlight, Section, Table
from phonecnn.stats.intervals import FEWEST_SPEAKERS
from phonecnn.stats.scoring import Scored

_COLUMNS = 3
_MEASURES = {"accuracy": "Accuracy", "r2": "R²"}


def forming_curves(row: dict[str, Any]) -> dict[str, float]:
    """Give one step's scores under the names that loggers get."""
    return {
        f"{row['split']}_probe/{layer}/{target.replace(' ', '_')}_{plain['measure']}": value
        for target, own in row["scores"].items()
        for layer, plain in own.items()
        if np.isfinite(value := Scored.from_plain(plain).value)
    }


def forming_section(course: Course) -> Section:
    tested = [(x, x.onset()) for x in course.contrasts if x.stays is not None]
    onsets = [_onset_row(course, contrast, onset) for contrast, onset in tested]
    caption = (
        "The best layer is that with the highest final score, of those that end above untrained. "
        "The gain's interval allows for the number of layers. It is two-sided, so it can just hold "
        "zero where the one-sided test passes."
    )
    headings = {
        "appears": f"Above untrained from {course.unit}",
        "first_layers": "At first in",
        "layer": "Best layer",
        "most_from": f"Has {MOST:.0%} of that from {course.unit}",
    }
    table = Table("onsets", "When each contrast appears", onsets, caption, headings=headings)
    tables = [table] if onsets else []
    tables.append(Table("over_training", "Every probe at every step", _rows(course), shown=False))
    return Section(
        name="over_training",
        title="Over training",
        order=3,
        findings=_findings(course, tested),
        highlights=_highlights(course, tested),
        notes=_notes(course, bool(tested)),
        method=_method(course, bool(tested)),
        metrics={f"appears/{x.name}": course.steps[onset.step] for x, onset in tested if onset},
        tables=tables,
        figures=[_grid_figure(course, bool(tested)), _curves_figure(course)],
    )


def _method(course: Course, any_tested: bool) -> str:
    whose = "validation" if course.split == "val" else "held-out"
    test = (
        " A contrast appeared at the step from which a layer stayed above those by a paired test "
        "over speakers, corrected for the number of layers."
    )
    return (
        f"The layers were also probed at {counted(len(course.steps), 'point')} of the training, on "
        f"the {whose} speakers, beside {DRAWS} untrained copies.{test * any_tested}"
    )


def _findings(course: Course, tested: list[tuple[Contrast, Onset | None]]) -> list[str]:
    """Give one sentence for all the contrasts that appear at the same step."""
    by_step: dict[int, list[str]] = {}
    for contrast, onset in tested:
        if onset:
            by_step.setdefault(onset.step, []).append(contrast.name)
    findings = []
    for index, names in sorted(by_step.items()):
        earlier = (
            f"That is not shown at {course.unit} {course.steps[index - 1]:,}."
            if index
            else f"No earlier {course.unit} was looked at."
            if course.steps[0] or course.unit != "step"
            else "That is before this training began."
        )
        findings.append(
            f"From {course.unit} {course.steps[index]:,} on, a layer stays above untrained "
            f"networks for: {', '.join(names)}. {earlier}"
        )
    if missing := [contrast.name for contrast, onset in tested if not onset]:
        findings.append(
            f"At {course.unit} {course.steps[-1]:,}, the last that was looked at, no layer is "
            f"shown to be above untrained networks for: {', '.join(missing)}."
        )
    return findings


def _highlights(course: Course, tested: list[tuple[Contrast, Onset | None]]) -> list[Highlight]:
    """Only the first target, since each is tested at its own level."""
    if not tested:
        return []
    contrast, onset = tested[0]
    what = course.classes if contrast.name == "phone" else contrast.name
    claim = f"No layer is shown to learn the {what} during this training."
    if onset:
        step = f"{course.unit} {course.steps[onset.step]:,}"
        claim = f"From {step} on, a layer tells the {what} better than untrained."
    control = f"The control is the same layer in {DRAWS} untrained copies."
    return [Highlight(claim, control, certainty(onset), figure="over_training")]


def _notes(course: Course, any_tested: bool) -> list[str]:
    whose = (
        "The rest of this report is about the last checkpoint."
        if course.epochs[0] is None
        else "The test speakers had no part in this section."
    )
    notes = [
        f"{course.method} {whose} Untrained is the median of {DRAWS} copies with weights drawn "
        "afresh. A target among a class of phones asks only which of that class's phones it is."
    ]
    if any_tested:
        notes.append(
            "A layer is above untrained if a paired test over the speakers says so, and its score "
            "is beyond what a further untrained copy would reach. Both allow for the number of "
            "layers. A contrast may have begun to form before it is shown, most of all one with "
            "few tokens, so the order in which they appear is not itself a tested result."
        )
    if untested := [each.name for each in course.contrasts if each.stays is None]:
        which = ", ".join(untested) if any_tested else "any contrast"
        advice = (
            "Name more data.val_speakers, or keep checkpoints and analyse those."
            if course.split == "val"
            else "Name more data.test_speakers."
        )
        notes.append(
            f"It takes {FEWEST_SPEAKERS} scored speakers to say when {which} appears. {advice}"
        )
    return notes


def _onset_row(course: Course, contrast: Contrast, onset: Onset | None) -> dict[str, Any]:
    row: dict[str, Any] = {"target": contrast.name, "measure": contrast.measure}
    first = onset and [course.layers[index] for index in onset.layers]
    return row | {
        "appears": onset and course.steps[onset.step],
        "first_layers": first and " ".join(first),
        "layer": onset and course.layers[onset.best],
        **cells("final_gain", onset.final_gain if onset else None),
        "most_from": onset and course.steps[onset.mostly],
    }


def _rows(course: Course) -> list[dict[str, Any]]:
    places = product(course.contrasts, range(len(course.layers)), range(len(course.steps)))
    return [
        {"target": contrast.name, "layer": course.layers[layer], "epoch": course.epochs[step]}
        | {course.unit: course.steps[step], "measure": contrast.measure}
        | cells("score", contrast.scores[layer][step].estimate)
        | {"untrained": contrast.untrained[layer].value}
        | cells("gain", contrast.gain(layer, step))
        | {"stays_above": None if contrast.stays is None else bool(contrast.stays[layer, step])}
        for contrast, layer, step in places
    ]


def _grid_figure(course: Course, any_tested: bool) -> Figure:
    panels = [
        {"title": each.name, "values": each.scaled, "marked": each.stays}
        for each in course.contrasts
    ]
    data = {"panels": panels, "layers": course.layers, "columns": _COLUMNS}
    data |= {"steps": np.array(course.steps), "xlabel": course.unit.capitalize()}
    caption = (
        "Each probe's score, scaled so that 0 is that layer untrained and 1 is perfect. There is a "
        f"column for each {course.unit} that was looked at, however far apart they lie."
    ) + " A dot marks a layer that is above untrained from there on." * any_tested
    scaled = np.array([each.scaled for each in course.contrasts])
    if np.isnan(scaled).any():
        caption += " A cell is grey if the layer is perfect untrained, or has no score."
    if (scaled < -1).any():
        caption += " Values below -1 have the colour of -1."
    height = min(0.7 + 0.14 * len(course.layers), 4.0)
    size = 9.0, 0.6 + max(height, 1.5) * -(-len(panels) // _COLUMNS)
    title = "The layer profile over training"
    return Figure("over_training", title, plot_over_training.draw, data, caption, size)


def _curves_figure(course: Course) -> Figure:
    panels = [
        {"title": each.name, "ylabel": _MEASURES[each.measure], "values": each.values}
        for each in course.contrasts
    ]
    data = {"panels": panels, "layers": course.layers, "columns": _COLUMNS}
    data |= {"steps": np.array(course.steps), "xlabel": course.unit.capitalize()}
    caption = "The same scores as they are. tables/over_training.csv has any intervals."
    size = 9.0, 0.6 + 1.9 * -(-len(panels) // _COLUMNS)
    return Figure("probes_by_step", "Probes over training", plot_by_step.draw, data, caption, size)
