"""The listening experiment: what a network hears along synthetic continua."""

from itertools import pairwise
from typing import Any

import numpy as np

from phonecnn.analyses.continua.listening import Heard
from phonecnn.report.estimates import cells, line
from phonecnn.report.section import Figure, Section, Sound, Table
from phonecnn.report.sounds import audible


def continua_section(results: list[Heard], judge: str, notes: list[str]) -> Section:
    valid = [each for each in results if each.boundary is not None]
    identification = [
        {"continuum": x.continuum.name, "step": step, "second_end": x.continuum.ends[1]}
        | cells("share", share)
        | {"commonest_answer": answer, "valid": x.boundary is not None}
        for x in results
        for step, share, answer in zip(x.continuum.steps, x.second, x.answers, strict=True)
    ]
    discrimination = [
        {
            "continuum": x.continuum.name,
            "layer": layer,
            "from": first,
            "to": second,
            "degrees": angle,
        }
        for x in results
        for layer, angles in x.discrimination.items()
        for (first, second), angle in zip(pairwise(x.continuum.steps), angles.tolist(), strict=True)
    ]
    method = (
        f"Each step is spoken alone by {len(results[0].continuum.stimuli)} synthetic voices, and "
        f"{judge} names it. A boundary needs most voices to be heard as meant at both ends, and to "
        "cross once, with no third sound between. A model that knows only human speech may not "
        "hear synthetic sounds as meant."
    )
    return Section(
        name="continua",
        title="Listening experiment",
        order=45,
        findings=[_finding(each, judge) for each in valid],
        notes=[method, *(_invalid(x) for x in results if x.boundary is None), *notes],
        metrics={
            f"continua/{x.continuum.name}/boundary": x.boundary
            for x in results
            if x.boundary is not None
        },
        tables=[
            *([Table("boundaries", "Boundaries", [*map(_row, valid)])] if valid else []),
            Table("identification", "Identification", identification, shown=bool(valid)),
            Table(
                "discrimination", "Angles between neighbouring steps", discrimination, shown=False
            ),
        ],
        figures=[figure for each in valid for figure in _figures(each)],
        sounds=[
            Sound(
                f"continuum-{x.continuum.name}",
                " to ".join(x.continuum.ends),
                audible(np.concatenate([each.wave for each in x.continuum.stimuli[0]])),
                private=False,
            )
            for x in results
        ],
    )


def _row(heard: Heard) -> dict[str, Any]:
    crossings = heard.crossings
    row = {"continuum": heard.continuum.name, "boundary": heard.boundary, "voices": len(crossings)}
    return row | {"earliest": min(crossings), "latest": max(crossings)}


def _finding(heard: Heard, judge: str) -> str:
    (first, second), crossings = heard.continuum.ends, heard.crossings
    vot, at = heard.continuum.name == "vot", heard.boundary
    place = f"at a voice onset time of {at:.0f} ms" if vot else f"{at:.0f}% of the way"
    return (
        f"To {judge}, a synthetic {first} turns into {second} {place}. That is the mean of the "
        f"{len(crossings)} of {len(heard.margin)} voices that cross once and as meant, which range "
        f"from {min(crossings):.0f} to {max(crossings):.0f}."
    )


def _invalid(heard: Heard) -> str:
    answers, voices = heard.answers, len(heard.margin)
    others = np.setdiff1d(heard.heard_as[heard.as_meant], heard.meant).tolist()
    if (answers[0], answers[-1]) != heard.meant:
        why = f"the model hears the ends as {answers[0]} and {answers[-1]}"
    elif 2 * heard.as_meant.sum() <= voices:
        why = f"both ends are heard as meant in only {heard.as_meant.sum()} of {voices} voices"
    elif others:
        why = f"the model hears {' or '.join(others)} between the ends"
    else:
        why = "the model goes back and forth between the ends"
    return f"No valid result from {' to '.join(heard.continuum.ends)}: {why}."


def _figures(heard: Heard) -> list[Figure]:
    continuum, angles = heard.continuum, np.array(list(heard.discrimination.values()))
    title = " to ".join(continuum.ends)
    curve = {"ylabel": f"Share heard as {continuum.ends[1]}", "limits": (-0.03, 1.03), "level": 0.5}
    curve["lines"] = [line("heard", heard.second, continuum.steps)]
    with np.errstate(invalid="ignore"):
        relative = angles / angles.mean(1, keepdims=True)
    grid = {
        "values": relative,
        "rows": list(heard.discrimination),
        "columns": [f"{first:.0f}–{second:.0f}" for first, second in pairwise(continuum.steps)],
        "xlabel": continuum.quantity,
        "ylabel": "Layer",
        "quantity": "Angle / the layer's mean",
    }
    caption = (
        "A categorical layer would have one bright column, at the boundary, that the input lacks. "
        "That is not tested."
    )
    return [
        Figure(
            f"identification_{continuum.name}",
            f"Identification, {title}",
            "profiles",
            {"panels": [curve], "xlabel": continuum.quantity},
            "A forced choice between synthetic ends. The band is a 95% interval over the voices.",
            (4.5, 2.4),
        ),
        Figure(
            f"discrimination_{continuum.name}",
            f"Discrimination, {title}",
            "grid",
            grid,
            caption,
            (5.5, max(2.4, 1.0 + 0.17 * len(angles))),
        ),
    ]
