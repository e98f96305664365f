"""Running analyses: with which seed, mode and precision, and what a failure does."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from phonecnn.analyses.base import Analysis
from phonecnn.analyses.workplace import Workplace
from phonecnn.errors import explain, require
from phonecnn.layers.modes import analysing
from phonecnn.progress import console
from phonecnn.report.rehearsal import rehearse
from phonecnn.report.section import Section
from phonecnn.report.section_files import load_sections, save_section
from phonecnn.subject.subject import Subject

_STOPPED = "Following the training stopped early."


@dataclass
class History:
    """What an analysis saw during training, and the `error` that ended that, if one did.

    `outdated` says, by section, what is old in rows that were migrated.
    """

    rows: list[dict[str, Any]] = field(default_factory=list)
    error: str = ""
    outdated: dict[str, str] = field(default_factory=dict)


def as_analyses(given: Sequence[Any]) -> list[Analysis]:
    for each in given:
        require(
            isinstance(each, Analysis) and hasattr(each, "name") and hasattr(each, "title"),
            f"{each!r} is not an instance of phonecnn.Analysis with a name and a title.",
        )
    names = [each.name for each in given]
    for name in names:
        require(names.count(name) == 1, f"Two analyses are called {name}. Give one at a time.")
    return list(given)


def check_analyses(subject: Subject, analyses: Sequence[Analysis]) -> dict[str, str]:
    """Refuse bad options, and give the reason for each analysis that will not run, by name."""
    reasons = {}
    with analysing(subject.encoder.network, subject.seed, "checks"):
        for analysis in analyses:
            if reason := analysis.unsupported(subject):
                reasons[analysis.name] = reason
            else:
                analysis.check(subject)
    return reasons


def add_row(subject: Subject, analysis: Analysis, history: History, **when: Any) -> None:
    """Observe the subject. `when` says how far its training has come."""
    with analysing(subject.encoder.network, subject.seed, analysis.name):
        row = when | analysis.observe(subject)
        if history.rows and not analysis.continues(history.rows[0], row):
            console.print(f"{analysis.title} has other settings now, so its history starts anew.")
            history.rows = []
        history.rows.append(row if history.rows else row | analysis.controls(subject))


def follow(subject: Subject, analysis: Analysis, history: History, **when: Any) -> None:
    """Add a row to the history. A failure ends the history, and not the training."""
    if history.error:
        return
    try:
        add_row(subject, analysis, history, **when)
    except Exception as error:
        history.error = explain(error)
        console.print(f"{analysis.title} failed: {history.error}")


def run_analyses(
    subject: Subject,
    analyses: Sequence[Analysis],
    folder: Path,
    histories: Mapping[str, History],
    origin: dict[str, str] | None = None,
    loggers: Sequence[Any] = (),
    show: Callable[[list[str]], None] | None = None,
) -> None:
    """Save each one's sections in the folder, or else a line that says why there are none.

    After an analysis that `is_shown_at_once`, `show` gets the titles of any that are still to run.
    """
    taken = {name for section in load_sections(folder) for name in _names(section)}
    encoder, covered, earlier = subject.encoder, dict[str, str](), dict[str, Any]()

    def save(section: Section) -> None:
        redactions = section.redactions | {encoder.name: encoder.public_name}
        marked = replace(section, synthetic=subject.corpus.synthetic, redactions=redactions)
        save_section(folder, replace(marked, origin=origin or {}))

    def log(values: dict[str, float], step: int) -> None:
        for logger in loggers:
            logger.log_metrics(dict(values), step)

    def run(analysis: Analysis, history: History) -> None:
        with analysing(encoder.network, subject.seed, analysis.name):
            if reason := covered.get(analysis.name) or analysis.unsupported(subject):
                console.print(f"{analysis.title}: not run. {reason}")
                save(
                    Section(f"no-{analysis.name}", analysis.title, 95, notes=[f"Not run. {reason}"])
                )
                return
            result = analysis.compute_in(subject, Workplace(folder, log, earlier))
            sections = analysis.sections(result, history.rows)
            if not type(analysis).sections.__module__.startswith("phonecnn."):
                rehearse(sections)
            sections[:1] = [
                replace(first, method=f"{analysis.describe(subject)} {first.method}".strip())
                for first in sections[:1]
            ]
            _require_storable(sections, taken)
            analysis.export(result, folder)
        if any(analysis.name in each.builds_on for each in analyses):
            earlier[analysis.name] = result
        stopped = {f"{_STOPPED} {history.error}": _STOPPED} if history.error else {}
        for section in sections:
            outdated = history.outdated.get(section.name, "")
            notes, redactions = [*stopped, *section.notes], section.redactions | stopped
            save(replace(section, notes=notes, redactions=redactions, outdated=outdated))
        instead = f"{analysis.title} did this on its own layers. For others, run this without it."
        covered.update(dict.fromkeys(analysis.covers, instead))

    waiting = sorted(analyses, key=lambda each: (not each.covers, bool(each.builds_on)))
    while waiting:
        analysis = waiting.pop(0)
        history = histories.get(analysis.name, History())
        attempt(analysis.name, analysis.title, partial(run, analysis, history), save)
        to_come = [each.title for each in waiting if each.name not in covered]
        if show and to_come and analysis.is_shown_at_once:
            show(to_come)


def attempt(
    name: str, title: str, work: Callable[[], None], save: Callable[[Section], None]
) -> None:
    """Do some work. If it fails, save a section that says why, so that the rest can go on."""
    try:
        work()
    except Exception as error:
        reason = explain(error)
        console.print(f"{title} failed: {reason}")
        save(Section(f"no-{name}", title, order=50, error=reason))


def _require_storable(sections: list[Section], taken: set[str]) -> None:
    """Refuse a metric that JSON cannot hold, and a name that would overwrite another result."""
    for section in sections:
        for key, value in section.metrics.items():
            require(math.isfinite(value), f"The metric {key} is {value}. Leave it out.")
        for name in _names(section):
            require(name not in taken, f"Another result is already called {name}. Rename yours.")
            taken.add(name)


def _names(section: Section) -> list[str]:
    names = [f"sections/{section.name}", *(f"the metric {key}" for key in section.metrics)]
    names += [f"tables/{table.name}" for table in section.tables]
    return names + [f"figures/{figure.name}" for figure in section.figures]
