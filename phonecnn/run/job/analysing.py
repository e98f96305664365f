"""The work of a job that trains nothing: open a model and a corpus, analyse and report."""

from dataclasses import replace
from itertools import chain
from typing import Any

import torch

from phonecnn.analyses.runner import as_analyses, check_analyses
from phonecnn.building import build
from phonecnn.progress import console
from phonecnn.report.section_files import save_section
from phonecnn.report.sections.corpus import corpus_section, corpus_text
from phonecnn.report.style import Style
from phonecnn.report.writing import clear_report
from phonecnn.run.config.arguments import InMemory
from phonecnn.run.config.values import build_each
from phonecnn.run.devices import device_name
from phonecnn.run.job.assembling import quieten_lightning
from phonecnn.run.job.concluding import analyses_of, conclude, examine, require_shareable
from phonecnn.run.job.provenance import record_provenance
from phonecnn.run.job.tracking import tracking
from phonecnn.run.sources.opening import open_subject, source_callbacks
from phonecnn.store.run_folder import RunFolder


def analyse(folder: RunFolder, config: dict[str, Any], slot: int | None, given: InMemory) -> None:
    quieten_lightning()
    style = build("report", config["report"], Style)
    asked = as_analyses(build_each("analyses", config["analyses"], given))
    require_shareable(style, asked)  # Before the model is loaded.
    subject = open_subject(config, given, slot)
    callbacks, encoder = source_callbacks(config, subject), subject.encoder
    found = corpus_section(subject.data)
    console.print(corpus_text(found))
    require_shareable(style, analyses_of(callbacks))
    check_analyses(subject, analyses_of(callbacks, asked))
    tensors = chain(encoder.network.parameters(), encoder.network.buffers())
    device = next((each.device for each in tensors), torch.device("cpu"))
    config = record_provenance(folder, config, subject.data, device_name(device), subject)
    with tracking(folder.path, config, "analyze") as tracker:
        clear_report(folder.path)
        redactions = found.redactions | {encoder.name: encoder.public_name}
        heading = f"What {encoder.name} learned"
        save_section(folder.path, replace(found, heading=heading, redactions=redactions))
        examine(subject, callbacks, folder.path, tracker, asked)
        conclude(folder, style, tracker)
