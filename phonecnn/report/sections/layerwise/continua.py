"""The listening experiment: what a network hears along synthetic continua."""

from itertools import pairwise

import numpy as np

from phonecnn.analysis.layerwise.continuum import Heard
from phonecnn.analysis.listening import audible
from phonecnn.report.section import Figure, Section, Sound, Table
from phonecnn.report.sections.layerwise.estimates import cells, line


def continua_section(results: list[Heard], judge: str, notes: list[str]) -> Section:
    identification = [
        {"continuum": x.continuum.name, "step": step, "second_end": x.continuum.ends[1]}
        | cells("share", share)
        | {"commonest_answer": answer}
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
        f"{judge} chooses between the two ends. A model that knows only human speech may hear "
        "neither end in them, so see the commonest answers."
    )
    return Section(
        name="continua",
        title="Listening experiment",
        order=45,
        findings=[_finding(each) for each in results],
        notes=[method, *notes],
        tables=[
            Table("identification", "Identification", identification),
            Table(
                "discrimination", "Angles between neighbouring steps", discrimination, shown=False
            ),
        ],
        figures=[figure for each in results for figure in _figures(each)],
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


def _finding(heard: Heard) -> str:
    (first, second), at = heard.continuum.ends, heard.boundary
    ends = heard.answers[0], heard.answers[-1]
    subject = f"The synthetic continuum from {first} to {second}"
    free = f" Given every class, its ends are heard as {' and '.join(ends)}." * (
        ends != (first, second)
    )
    if heard.second[0].value > 0.5 > heard.second[-1].value:
        return f"{subject} is heard the wrong way round.{free}"
    if at is None:
        return f"{subject} gives no boundary between them.{free}"
    vot = heard.continuum.name == "vot"
    place = f"at a voice onset time of {at:.0f} ms" if vot else f"{at:.0f}% of the way"
    return f"{subject} crosses over {place}, in a forced choice.{free}"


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
    caption = "A categorical layer has one bright column, at the boundary, that the input lacks."
    return [
        Figure(
            f"identification_{continuum.name}",
            f"Identification, {title}",
            "profiles",
            {"panels": [curve], "xlabel": continuum.quantity},
            "Synthetic stimuli. The band is a 95% interval over the voices.",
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
