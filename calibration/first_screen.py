"""Holding the first screen to the findings, so that one row of trials serves both."""

from collections.abc import Iterable

from phonecnn.report.highlights import CLEAR
from phonecnn.report.section import Highlight


def on_both(said: bool, highlights: Iterable[Highlight]) -> bool:
    """Give whether a finding `said` it, and fail unless a highlight is clear just then."""
    clear = any(each.certainty == CLEAR for each in highlights)
    assert clear == said, "The first screen and the finding disagree."
    return said
