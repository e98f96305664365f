"""What a listening experiment shows, whoever made its stimuli."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from phonecnn.analyses.continua.listening import Heard
from phonecnn.analyses.continua.shifts import mean_over_voices
from phonecnn.report.estimates import cells
from phonecnn.report.section import Figure, Table


def listening_tables(heard: Sequence[Heard]) -> list[Table]:
    boundaries = [
        _whose(x)
        | {"voice": voice, "crossover": at, "counts": voice in x.crossings}
        | {"as_meant": bool(as_meant), "first_heard_as": str(own[0]), "last_heard_as": str(own[-1])}
        for x in heard
        for voice, at, as_meant, own in zip(
            x.continuum.voices, x.crossovers, x.as_meant, x.heard_as, strict=True
        )
    ]
    means = [_mean(x) for x in heard if x.boundary is not None]
    identification = [
        _whose(x)
        | {"step": step, "second_end": x.continuum.ends[1]}
        | cells("share", share)
        | {"commonest_answer": answer, "valid": x.boundary is not None}
        for x in heard
        for step, share, answer in zip(x.continuum.steps, x.second, x.answers, strict=True)
    ]
    discrimination = [
        {"continuum": name, "layer": layer, "from": first, "to": second, "degrees": angle}
        for name, x in {each.continuum.name: each for each in heard}.items()
        for layer, angles in x.discrimination.items()
        for (first, second), angle in zip(pairwise(x.continuum.steps), angles.tolist(), strict=True)
    ]
    leading = ["continuum", "voice", "layer", "reader", "crossover"]
    return [
        *([Table("mean_boundaries", "Boundaries", means)] if means else []),
        Table(
            "boundaries", "Crossovers", boundaries, shown=False, columns=leading, private=["voice"]
        ),
        Table("identification", "Identification", identification, shown=False),
        Table("discrimination", "Angles between neighbouring steps", discrimination, shown=False),
    ]


def discrimination_figure(suffix: str, title: str, heard: Heard) -> Figure:
    continuum, angles = heard.continuum, np.array(list(heard.discrimination.values()))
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
    size = (5.5, max(2.4, 1.0 + 0.17 * len(angles)))
    return Figure(
        f"discrimination_{suffix}", f"Discrimination, {title}", "grid", grid, caption, size
    )


def why_no_boundary(heard: Heard) -> str:
    answers, voices = heard.answers, len(heard.margin)
    others = sorted(set(heard.heard_as[heard.as_meant].ravel().tolist()) - set(heard.meant))
    if (answers[0], answers[-1]) != heard.meant:
        return f"the model hears the ends as {answers[0]} and {answers[-1]}"
    if 2 * heard.as_meant.sum() <= voices:
        return f"both ends are heard as meant in only {heard.as_meant.sum()} of {voices} voices"
    if others:
        return f"the model hears {' or '.join(others)} between the ends"
    return "the model goes back and forth between the ends"


def _whose(heard: Heard) -> dict[str, Any]:
    layer, kind = heard.reader
    return {"continuum": heard.continuum.name, "layer": layer, "reader": kind}


def _mean(heard: Heard) -> dict[str, Any]:
    crossings = list(heard.crossings.values())
    row = _whose(heard) | cells("boundary", mean_over_voices(crossings))
    return row | {"voices": len(crossings), "earliest": min(crossings), "latest": max(crossings)}
