"""The listening experiment on the user's stimuli: each layer's boundary, and how it shifts."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from phonecnn.analyses.continua.listening import Continuum, Heard, Reader
from phonecnn.analyses.continua.report.common import (
    discrimination_figure,
    listening_tables,
    why_no_boundary,
)
from phonecnn.analyses.continua.shifts import (
    Bias,
    Shift,
    find_biases,
    find_shifts,
    mean_over_voices,
)
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.report.estimates import cells, line, named_layers
from phonecnn.report.highlights import CLEAR, MEASURED
from phonecnn.report.section import Figure, Highlight, Section, Sound, Table
from phonecnn.report.sounds import audible
from phonecnn.stats.intervals import FEWEST_SPEAKERS, Estimate

_READERS = {"probe": "the probe", "output": "the output"}
_SAME_LENGTH = SAMPLE_RATE // 100
_METHOD = (
    "Each stimulus is played alone, and its target is read at each layer. Steps count from 0. A "
    "boundary needs most voices to be heard as meant at both ends, and to cross once, with no "
    "third sound between. A layer without one may still tell the ends apart."
)
_BIAS = (
    "The share of steps at which the second end leads, less that in the other continuum, with a "
    "95% interval over the voices. It is a forced choice, whatever is heard, and has no verdict."
)


def stimuli_section(heard: list[Heard], judge: Reader, notes: Sequence[str] = ()) -> Section:
    """`judge` is the reader of the findings and metrics, and owes nothing to the stimuli."""
    judged, shifts = [x for x in heard if x.reader == judge], find_shifts(heard)
    valid, continua = [x for x in judged if x.boundary is not None], [x.continuum for x in judged]
    pairs: dict[tuple[str, str], list[Shift]] = {}
    for shift in shifts:
        pairs.setdefault((shift.first.continuum.name, shift.second.continuum.name), []).append(
            shift
        )
    moved = {pair: own for pair, own in pairs.items() if any(x.shifts for x in own)}
    invalid = [
        f"No valid result for {x.continuum.name} from {_named(judge)}: {why_no_boundary(x)}."
        for x in judged
        if x.boundary is None
    ]
    unmoved = [
        _no_shift(first, second, pairs.get((first.name, second.name), []))
        for first, second in combinations(continua, 2)
        if (first.name, second.name) not in moved
    ]
    metrics = {f"continua/{x.continuum.name}/boundary": x.boundary or 0.0 for x in valid}
    metrics |= {
        f"continua/{first}/shift_to/{second}": x.steps.value
        for (first, second), own in pairs.items()
        for x in own
        if x.first.reader == judge
    }
    biases = find_biases(heard)
    compared = [_shift_table(shifts), _bias_table(biases)]
    return Section(
        name="continua",
        title="Listening experiment",
        order=45,
        findings=[*map(_boundary, valid), *(_shift(own, judge) for own in moved.values())],
        highlights=[*map(_shift_highlight, moved.values()), *map(_boundary_highlight, valid)],
        notes=[
            _METHOD,
            *invalid,
            *unmoved,
            *(x for each in continua for x in _doubts(each)),
            *notes,
        ],
        metrics=metrics,
        tables=[*(x for x in compared if x.rows), *listening_tables(heard)],
        figures=[*_figures(heard, judged), *([_bias_figure(biases)] if biases else [])],
        sounds=[
            Sound(
                f"continuum-{number}",
                each.name,
                np.concatenate([audible(x.wave) for x in each.stimuli[0]]),
            )
            for number, each in enumerate(continua, 1)
        ],
    )


def _named(reader: Reader) -> str:
    return f"{_READERS[reader.kind]} at layer {reader.layer}"


def _interval(found: Estimate, sign: str = "") -> str:
    limits = "" if found.low is None else f" ({found.low:{sign}z.2f} to {found.high:{sign}z.2f})"
    return f"{found.value:{sign}z.2f}{limits}"


def _boundary(heard: Heard) -> str:
    (first, second), crossings = heard.continuum.ends, list(heard.crossings.values())
    return (
        f"To {_named(heard.reader)}, {first} turns into {second} at step "
        f"{_interval(mean_over_voices(crossings))} of the continuum {heard.continuum.name}, in the "
        f"{len(crossings)} of {len(heard.margin)} voices that cross once and as meant."
    )


def _shift(own: list[Shift], judge: Reader) -> str:
    first, second = own[0].first.continuum, own[0].second.continuum
    sentences = [f"The boundary shifts from the continuum {first.name} to {second.name}."]
    for sign, end in zip((1, -1), first.ends, strict=True):
        readers = [x.first.reader for x in own if x.shifts and sign * x.steps.value > 0]
        by_kind = {kind: [x.layer for x in readers if x.kind == kind] for kind in _READERS}
        where = [f"{_READERS[kind]} at {named_layers(x)}" for kind, x in by_kind.items() if x]
        if where:
            sentences += [f"More of {second.name} is heard as {end} by {', and by '.join(where)}."]
    sentences += [
        f"To {_named(judge)}, the difference is {_interval(x.steps, '+')} steps in {x.voices} "
        f"voices{'' if x.shifts else ', which is not shown to be a shift'}."
        for x in own
        if x.first.reader == judge
    ]
    return " ".join(sentences)


def _boundary_highlight(heard: Heard) -> Highlight:
    first, second = heard.continuum.ends
    return Highlight(
        f"In {heard.continuum.name}, “{first}” turns into “{second}” at step {heard.boundary:.1f}.",
        f"{len(heard.crossings)} of {len(heard.margin)} voices cross once and as meant.",
        MEASURED,
        f"That is by {_named(heard.reader)}, with steps counted from 0.",
        figure="identification",
    )


def _shift_highlight(own: list[Shift]) -> Highlight:
    shown = max((each for each in own if each.shifts), key=lambda each: abs(each.steps.value))
    first, second = shown.first.continuum, shown.second.continuum
    end = first.ends[shown.steps.value < 0]
    return Highlight(
        f"More of {second.name} than of {first.name} is heard as “{end}”.",
        f"In the same {shown.voices} voices, the boundary moves by {abs(shown.steps.value):.1f} "
        "steps.",
        CLEAR,
        f"That is the largest shift shown, by {_named(shown.first.reader)}.",
        figure="boundaries",
    )


def _no_shift(first: Continuum, second: Continuum, own: list[Shift]) -> str:
    between = f"the continua {first.name} and {second.name}"
    if first.numbers != second.numbers:
        return f"No shift is measured between {between}, since their steps have other numbers."
    if not own:
        return (
            f"No shift is measured between {between}, since no layer has a boundary in both for "
            "the same voices. The table of biases compares their forced choices."
        )
    if all(x.shifts is None for x in own):
        return (
            f"The shift between {between} is not tested, since that needs {FEWEST_SPEAKERS} voices "
            "with a boundary in both."
        )
    return f"No shift is shown between {between}. Its intervals say how large one could still be."


def _doubts(continuum: Continuum) -> list[str]:
    name, gaps, found = continuum.name, np.diff(continuum.numbers), []
    if not np.allclose(gaps, gaps[:1], rtol=0.05):
        numbers = " ".join(f"{x:g}" for x in continuum.numbers)
        found += [
            f"The files of {name} are unevenly numbered ({numbers}). Each counts as one step."
        ]
    lengths = [[x.phone[1] - x.phone[0] for x in own] for own in continuum.stimuli]
    if np.ptp(lengths, axis=1).max() > _SAME_LENGTH:
        found += [
            f"The target of {name} changes its length from step to step. A peak of discrimination "
            "may come from that alone."
        ]
    return found


def _pair(x: Shift | Bias) -> dict[str, Any]:
    names = {"from": x.first.continuum.name, "to": x.second.continuum.name}
    return names | {"layer": x.first.reader.layer, "reader": x.first.reader.kind}


def _bias_table(biases: list[Bias]) -> Table:
    rows = [_pair(x) | cells("bias", x.share) | {"voices": x.voices} for x in biases]
    return Table("biases", "Biases", rows, _BIAS)


def _bias_figure(biases: list[Bias]) -> Figure:
    panels = []
    for kind in dict.fromkeys(x.first.reader.kind for x in biases):
        own = [x for x in biases if x.first.reader.kind == kind]
        points: dict[str, list[Estimate]] = {}
        for x in own:
            name = f"{x.second.continuum.name} less {x.first.continuum.name}"
            points.setdefault(name, []).append(x.share)
        panels.append(
            {
                "title": _READERS[kind].capitalize(),
                "ylabel": f"Difference in share of {own[0].first.continuum.ends[1]}",
                "limits": (-1, 1),
                "level": 0,
                "ticks": list(dict.fromkeys(x.first.reader.layer for x in own)),
                "lines": [line(name, each) for name, each in points.items()],
            }
        )
    data = {"panels": panels, "xlabel": "Layer"}
    return Figure("biases", "The bias at each layer", "profiles", data, _BIAS)


def _shift_table(shifts: list[Shift]) -> Table:
    rows = [
        _pair(x) | cells("shift", x.steps) | {"voices": x.voices, "shown_to_shift": x.shifts}
        for x in shifts
    ]
    caption = (
        "In steps, paired over the voices. Above 0, more steps are heard as the first end. Each "
        "interval is 95% on its own, while the verdict allows for all the rows."
    )
    return Table(
        "boundary_shifts",
        "Shifts of the boundary",
        rows,
        caption,
        headings={"shift": "Shift, in steps"},
    )


def _figures(heard: list[Heard], judged: list[Heard]) -> list[Figure]:
    share = f"Share heard as {judged[0].continuum.ends[1]}"
    curves = {"ylabel": share, "limits": (-0.03, 1.03), "level": 0.5}
    curves["lines"] = [line(x.continuum.name, x.second, x.continuum.steps) for x in judged]
    band = f"A band is a 95% interval over the voices, if there are {FEWEST_SPEAKERS}."
    figures = [
        Figure(
            "identification",
            f"Identification by {_named(judged[0].reader)}",
            "profiles",
            {"panels": [curves], "xlabel": "Step"},
            f"A forced choice between the ends, whether or not they are heard as meant. {band}",
            (4.5, 2.8),
        )
    ]
    kinds = dict.fromkeys(x.reader.kind for x in heard if x.boundary is not None)
    if panels := [_by_layer([x for x in heard if x.reader.kind == kind]) for kind in kinds]:
        caption = "A layer without a valid boundary has no point. The table has all 95% intervals."
        data = {"panels": panels, "xlabel": "Layer"}
        figures += [Figure("boundaries", "The boundary at each layer", "profiles", data, caption)]
    for number, each in enumerate(judged, 1):
        own = [x for x in heard if x.continuum is each.continuum]
        figures += [
            _identification(number, own, share),
            discrimination_figure(str(number), each.continuum.name, each),
        ]
    return figures


def _by_layer(heard: list[Heard]) -> dict[str, Any]:
    points: dict[str, list[Estimate | None]] = {}
    for x in heard:
        mean = None if x.boundary is None else mean_over_voices(list(x.crossings.values()))
        points.setdefault(x.continuum.name, []).append(mean)
    return {
        "title": _READERS[heard[0].reader.kind].capitalize(),
        "ylabel": "Boundary (step)",
        "limits": (0, max(x.continuum.steps[-1] for x in heard)),
        "ticks": list(dict.fromkeys(x.reader.layer for x in heard)),
        "lines": [line(name, own) for name, own in points.items()],
    }


def _identification(number: int, heard: list[Heard], share: str) -> Figure:
    continuum = heard[0].continuum
    grid = {
        "values": np.array([(x.margin > 0).mean(0) for x in heard]),
        "rows": [f"{x.reader.kind} {x.reader.layer}" for x in heard],
        "columns": [f"{step:.0f}" for step in continuum.steps],
        "xlabel": "Step",
        "ylabel": "Reader and layer",
        "quantity": share,
        "top": 1.0,
    }
    title, size = f"Identification, {continuum.name}", (5.5, max(2.4, 1.0 + 0.15 * len(heard)))
    return Figure(f"identification_{number}", title, "grid", grid, "A forced choice.", size)
