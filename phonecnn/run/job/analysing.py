"""The work of a job that trains nothing: open a model and a corpus, analyse and report."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from phonecnn.analyses.base import Analysis
from phonecnn.analyses.runner import History, add_row, as_analyses, check_analyses
from phonecnn.building import build
from phonecnn.errors import require
from phonecnn.progress import console
from phonecnn.report.section_files import save_section
from phonecnn.report.sections.corpus import corpus_section, corpus_text
from phonecnn.report.style import Style
from phonecnn.report.writing import clear_report
from phonecnn.run.config.arguments import InMemory
from phonecnn.run.config.values import build_each
from phonecnn.run.devices import device_name
from phonecnn.run.job.assembling import quieten_lightning
from phonecnn.run.job.concluding import (
    analyses_of,
    conclude,
    examine,
    require_shareable,
    show_so_far,
)
from phonecnn.run.job.describing import analysed_model
from phonecnn.run.job.loggers import require_loggers
from phonecnn.run.job.provenance import record_provenance
from phonecnn.run.job.tracking import Tracker, tracking
from phonecnn.run.sources.opening import (
    checkpoint_subjects,
    has_checkpoints,
    open_subject,
    source_callbacks,
)
from phonecnn.run.sources.series import Checkpoint
from phonecnn.store.run_folder import RunFolder
from phonecnn.subject.subject import Subject


def analyse(folder: RunFolder, config: dict[str, Any], slot: int | None, given: InMemory) -> None:
    quieten_lightning()
    style = build("report", config["report"], Style)
    require_loggers(config["logger"])
    asked = as_analyses(build_each("analyses", config["analyses"], given))
    require_shareable(style, asked)  # Before the model is loaded.
    subject = open_subject(config, given, slot)
    callbacks, encoder = source_callbacks(config, subject), subject.encoder
    found = corpus_section(subject.data)
    console.print(corpus_text(found))
    require_shareable(style, analyses_of(callbacks))
    check_analyses(subject, analyses_of(callbacks, asked))
    for analysis in asked:
        analysis.require_room(subject, folder.path)
    config = record_provenance(folder, config, subject.data, device_name(encoder.device), subject)
    with tracking(folder.path, config, "analyze") as tracker:
        histories = {}
        if has_checkpoints(config):
            subjects = checkpoint_subjects(config, subject, given, slot)
            histories = _follow_checkpoints(subjects, analyses_of(callbacks, asked), tracker)
        clear_report(folder.path)
        redactions = found.redactions | {encoder.name: encoder.public_name}
        heading = f"What {encoder.name} learned"
        method = f"{found.method} {analysed_model(subject)}"
        caveats = [*encoder.caveats, *found.caveats]
        save_section(
            folder.path,
            replace(found, heading=heading, method=method, caveats=caveats, redactions=redactions),
        )
        show = partial(show_so_far, folder.path, style)
        examine(subject, callbacks, folder.path, tracker, asked, histories, show)
        conclude(folder, style, tracker)


def _follow_checkpoints(
    subjects: Iterable[tuple[Checkpoint, Subject]], analyses: list[Analysis], tracker: Tracker
) -> dict[str, History]:
    """Give the histories that callbacks would have kept, and log their curves."""
    analyses = [each for each in analyses if each.spans_training]
    require(analyses, "Several checkpoints are compared by the layer profile. Add layers to ask.")
    histories = {each.name: History() for each in analyses}
    for checkpoint, subject in subjects:
        console.print(f"Observing {checkpoint.unit} {checkpoint.step:,}: {checkpoint.path}")
        for analysis in analyses:
            history = histories[analysis.name]
            add_row(subject, analysis, history, step=checkpoint.step, unit=checkpoint.unit)
            for logger in tracker.loggers:
                logger.log_metrics(analysis.curves(history.rows[-1]), checkpoint.step)
    return histories
