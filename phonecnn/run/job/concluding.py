"""How every job ends: its analyses on the test speakers, its report and its metrics."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pytorch_lightning as pl

from phonecnn.analyses.base import Analysis
from phonecnn.analyses.runner import History, as_analyses, run_analyses
from phonecnn.callbacks.analyze import Analyze
from phonecnn.errors import explain, require
from phonecnn.layers.modes import full_precision
from phonecnn.models.side_trainer import side_trainer
from phonecnn.progress import console
from phonecnn.report.highlights import FirstScreen
from phonecnn.report.section import Section
from phonecnn.report.section_files import load_sections
from phonecnn.report.style import Style
from phonecnn.report.writing import write_page_so_far, write_report
from phonecnn.run.job.foreign_callbacks import is_lightnings
from phonecnn.run.job.tracking import Tracker
from phonecnn.store.atomic import json_text
from phonecnn.store.own_files import OwnFiles
from phonecnn.store.run_folder import RunFolder
from phonecnn.subject.subject import Subject


def analyses_of(callbacks: Sequence[Any], others: Sequence[Analysis] = ()) -> list[Analysis]:
    """Give the callbacks' analyses and the others, which replace any of the same name."""
    brought = [x for each in callbacks if isinstance(each, Analyze) for x in each.analyses]
    names = [analysis.name for analysis in as_analyses(others)]
    return as_analyses([*(x for x in brought if x.name not in names), *others])


def require_shareable(style: Style, analyses: Sequence[Analysis]) -> None:
    require(
        not (style.shareable and any(each.exports_the_corpus for each in analyses)),
        "Activations, frames and TextGrids give the corpus away, so a shareable report cannot have "
        "them. Ask for them without report.shareable, and redraw into another output_dir to share.",
    )


def examine(
    subject: Subject,
    callbacks: Sequence[Any],
    folder: Path,
    tracker: Tracker,
    others: Sequence[Analysis] = (),
    of_checkpoints: Mapping[str, History] | None = None,
    show: Callable[[list[str]], None] | None = None,
) -> None:
    """Run all analyses on the one subject. A callback of the user's gets a test of Lightning's.

    The histories `of_checkpoints` take the place of any that the callbacks bring.
    """
    ours = [each for each in callbacks if isinstance(each, Analyze)]
    histories = {name: x for each in ours for name, x in each.histories.items()}
    for analysis in others:
        histories.pop(analysis.name, None)
    histories |= of_checkpoints or {}
    run_analyses(
        subject, analyses_of(ours, others), folder, histories, loggers=tracker.loggers, show=show
    )
    foreign: list[pl.Callback] = [
        each for each in callbacks if not (each in ours or is_lightnings(each))
    ]
    if foreign and (model := subject.encoder.model):
        device = model.device
        with full_precision():
            trainer = side_trainer(
                device, default_root_dir=folder, callbacks=foreign, logger=tracker.loggers or False
            )
            trainer.test(model, subject.data, verbose=False)
        model.to(device).eval()  # Lightning hands it back on the CPU.


def show_so_far(folder: Path, style: Style, to_come: list[str]) -> None:
    """Print the findings and write the page. If that fails, the analyses go on."""
    _print_findings(load_sections(folder))
    try:
        console.print(f"The report so far: {write_page_so_far(folder, style, to_come)}")
    except Exception as error:
        console.print(f"The report so far could not be written: {explain(error)}")


def _print_findings(sections: list[Section]) -> None:
    console.print("\n".join(FirstScreen.of(sections).lines))


def conclude(folder: RunFolder, style: Style, tracker: Tracker) -> None:
    """Write the report and, if no analysis failed, the metrics that mark the job as finished."""
    console.print("Writing the report")
    sections = load_sections(folder.path)
    page = write_report(folder.path, style, saved=sections)
    _print_findings(sections)
    console.print(f"Report{' (synthetic speech)' * sections[0].synthetic}: {page}")
    tracker.publish(sections)
    failed = [f"{section.title} failed: {section.error}" for section in sections if section.error]
    require(not failed, " ".join([*failed, "The checkpoints and the rest of the report are kept."]))
    metrics = {name: value for section in sections for name, value in section.metrics.items()}
    OwnFiles(folder.path).write_text(folder.metrics_file, json_text(dict(sorted(metrics.items()))))
