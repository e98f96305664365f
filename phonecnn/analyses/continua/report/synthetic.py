"""The listening experiment: what a network hears along synthetic continua."""

import numpy as np

from phonecnn.analyses.continua.listening import Heard
from phonecnn.analyses.continua.report.common import (
    discrimination_figure,
    listening_tables,
    why_no_boundary,
)
from phonecnn.report.estimates import line
from phonecnn.report.highlights import MEASURED
from phonecnn.report.section import Figure, Highlight, Section, Sound
from phonecnn.report.sounds import audible


def continua_section(results: list[Heard], judge: str, notes: list[str]) -> Section:
    valid = [each for each in results if each.boundary is not None]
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
        highlights=[_highlight(each, judge) for each in valid],
        notes=[method, *(_invalid(x) for x in results if x.boundary is None), *notes],
        metrics={
            f"continua/{x.continuum.name}/boundary": x.boundary
            for x in results
            if x.boundary is not None
        },
        tables=listening_tables(results),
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


def _place(heard: Heard) -> str:
    vot, at = heard.continuum.name == "vot", heard.boundary
    return f"at a voice onset time of {at:.0f} ms" if vot else f"{at:.0f}% of the way"


def _highlight(heard: Heard, judge: str) -> Highlight:
    first, second = heard.continuum.ends
    return Highlight(
        f"To {judge}, “{first}” turns into “{second}” {_place(heard)}.",
        f"{len(heard.crossings)} of {len(heard.margin)} voices cross once and as meant.",
        MEASURED,
        caveat="The sounds are synthetic.",
        figure=f"identification_{heard.continuum.name}",
    )


def _finding(heard: Heard, judge: str) -> str:
    (first, second), crossings = heard.continuum.ends, heard.crossings.values()
    place = _place(heard)
    return (
        f"To {judge}, a synthetic {first} turns into {second} {place}. That is the mean of the "
        f"{len(crossings)} of {len(heard.margin)} voices that cross once and as meant, which range "
        f"from {min(crossings):.0f} to {max(crossings):.0f}."
    )


def _invalid(heard: Heard) -> str:
    return f"No valid result from {' to '.join(heard.continuum.ends)}: {why_no_boundary(heard)}."


def _figures(heard: Heard) -> list[Figure]:
    continuum, title = heard.continuum, " to ".join(heard.continuum.ends)
    curve = {"ylabel": f"Share heard as {continuum.ends[1]}", "limits": (-0.03, 1.03), "level": 0.5}
    curve["lines"] = [line("heard", heard.second, continuum.steps)]
    return [
        Figure(
            f"identification_{continuum.name}",
            f"Identification, {title}",
            "profiles",
            {"panels": [curve], "xlabel": continuum.quantity},
            "A forced choice between synthetic ends. The band is a 95% interval over the voices.",
            (4.5, 2.4),
        ),
        discrimination_figure(continuum.name, title, heard),
    ]
