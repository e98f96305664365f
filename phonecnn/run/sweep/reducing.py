"""From a sweep's job folders to its summary and report."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from phonecnn.analyses.runner import attempt
from phonecnn.building import bind, build
from phonecnn.progress import console
from phonecnn.report.highlights import FirstScreen
from phonecnn.report.redactions import sweep_redactions
from phonecnn.report.section import Section, Table
from phonecnn.report.section_files import load_sections, save_section
from phonecnn.report.sections.sweep import ranking_section, summary_table
from phonecnn.report.style import Style
from phonecnn.report.table_files import table_text
from phonecnn.report.writing import clear_report, write_report
from phonecnn.run.sweep.objective import Objective
from phonecnn.run.sweep.saved_code import allowed_reducers
from phonecnn.store.migration import migrate_metrics
from phonecnn.store.own_files import OwnFiles
from phonecnn.store.run_folder import SweepJob

_AS_IN_WANDB = ("jobs", "ranking", "comparison")


def reduce_sweep(
    output: Path,
    jobs: list[SweepJob],
    commanded: list[dict[str, Any]],
    objectives: list[Objective],
) -> list[str]:
    """Rank the jobs and run the reducers, and give the errors of those that failed.

    A reducer takes all the jobs, unfinished ones too, and gives a section or None. `commanded` has
    the configs of this command's jobs, the first in the style of the sweep's own report.
    """
    config = commanded[0]
    configs = [job.folder.read_config() for job in jobs]
    synthetic = any(each.get("provenance", {}).get("synthetic") for each in configs)
    old = [job.name for job in jobs if job.folder.outdated]
    OwnFiles(output).write_text(output / "summary.csv", table_text(_summary(jobs, old), synthetic))
    reducers = allowed_reducers(configs, commanded)
    sections = [_reduce(name, each, jobs) for name, each in reducers.items() if each]
    rankings = (ranking_section(jobs, each.metric, each.maximised) for each in objectives)
    if ranking := next(filter(None, rankings), None):
        sections.append(ranking)
    clear_report(output)
    for section in filter(None, sections):
        redactions = sweep_redactions(jobs) | section.redactions
        marked = replace(section, synthetic=synthetic, redactions=redactions, outdated=_notice(old))
        save_section(output, marked)
    page = write_report(output, build("report", config["report"], Style))
    saved = load_sections(output)
    console.print("\n" + "\n".join(FirstScreen.of(saved).lines))
    console.print(f"Summary: {output / 'summary.csv'}\nReport: {page}")
    # W&B compares runs by itself, so the sweep gets a run only for what goes beyond that.
    if config["logger"] and any(s and s.name not in _AS_IN_WANDB for s in sections):
        from phonecnn.run.job.tracking import tracking

        with tracking(output, config, job_type="sweep") as tracker:
            tracker.publish(saved)
    return [
        f"{section.title}: {section.error}" for section in sections if section and section.error
    ]


def _summary(jobs: list[SweepJob], old: list[str]) -> Table:
    table = summary_table(jobs)
    if not old:
        return table
    rows = [
        migrate_metrics(row) | {"methods": "old"}
        if row["job"] in old
        else row | {"methods": "current"}
        for row in table.rows
    ]
    return replace(table, rows=rows)


def _notice(old: list[str]) -> str:
    if not old:
        return ""
    return (
        f"The figures of these jobs came from methods that have since been corrected: "
        f"{', '.join(old)}. Their own reports say which, once they are redrawn."
    )


def _reduce(name: str, config: dict[str, Any], jobs: list[SweepJob]) -> Section | None:
    sections: list[Section | None] = []

    def work() -> None:
        sections.append(bind(f"reducers.{name}", config)(jobs))

    attempt(name, name.capitalize(), work, sections.append)
    return sections[0]
