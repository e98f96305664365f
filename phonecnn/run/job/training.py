"""The work of one job: prepare the data, train, test, analyse and report."""

import platform
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.utilities.exceptions import SIGTERMException

from phonecnn import __version__
from phonecnn.data.module import SpeechData
from phonecnn.errors import require, require_choice
from phonecnn.models.base import SpeechModel
from phonecnn.progress import console
from phonecnn.report.section import Section
from phonecnn.report.section_files import load_sections, save_section
from phonecnn.report.sections.corpus import corpus_section, corpus_text
from phonecnn.report.sections.training import training_section
from phonecnn.report.style import Style
from phonecnn.report.writing import clear_report, write_report
from phonecnn.run.config.values import build, build_each
from phonecnn.run.exits import STOPPED
from phonecnn.run.job import cluster
from phonecnn.run.job.assembling import (
    open_data,
    quieten_lightning,
    testing_trainer,
    training_trainer,
)
from phonecnn.run.job.checkpointing import Checkpoints
from phonecnn.run.job.epoch_log import EpochLog
from phonecnn.run.job.resume import require_same_corpus
from phonecnn.run.job.tracking import Tracker, tracking
from phonecnn.run.sources.corpus_record import corpus_record
from phonecnn.store.atomic import json_text, write_json
from phonecnn.store.checkpoints import read_checkpoint
from phonecnn.store.own_files import OwnFiles
from phonecnn.store.run_folder import RunFolder

_PACKAGES = ("torch", "torchaudio", "pytorch-lightning", "numpy", "scipy", "soundfile")


def train_and_test(folder: RunFolder, config: dict[str, Any], slot: int | None = None) -> None:
    """Every rank trains. The leader alone goes on to test, from the checkpoint, and to write."""
    quieten_lightning()
    leader = cluster.is_leader()
    console.quiet = not leader
    require_choice("test_checkpoint", config["test_checkpoint"], ("best", "last"))
    style = build("report", config["report"], Style)
    log = EpochLog(config["trainer"]["enable_progress_bar"])
    analyses = _analyses(config)
    trainer = training_trainer(
        config["trainer"], folder.path, [*analyses, log, Checkpoints(folder)], slot
    )
    data = open_data(config)
    require_same_corpus(folder, config, data.corpus.fingerprint)
    data.setup()
    found = corpus_section(data)
    console.print(corpus_text(found))
    front_end = deepcopy(data.front_end)  # `trainer.precision` may cast the one that trains.
    model = _model(config, data)
    if leader:
        config = record_provenance(folder, config, data)
    with (
        tracking(folder.path, config, "train")
        if leader
        else nullcontext(Tracker(folder.path)) as tracker
    ):
        _fit(trainer, model, data, folder, log, tracker)
        if leader:
            data.front_end = front_end
            clear_report(folder.path)
            save_section(folder.path, replace(found, heading=f"What {model.kind} learned"))
            _test(folder, config, data, trainer.strategy.root_device)
            conclude(folder, style, tracker)


def record_provenance(
    folder: RunFolder, config: dict[str, Any], data: SpeechData
) -> dict[str, Any]:
    """Write the splits, and add to the config what else it takes to repeat the run."""
    versions = {"phonecnn": __version__, "python": platform.python_version()}
    versions |= {name: version(name) for name in _PACKAGES}
    corpus = {"corpus": data.corpus.fingerprint, "synthetic": data.corpus.synthetic}
    corpus["automatic_labels"] = data.corpus.automatic
    config = config | {"provenance": corpus | {"versions": versions}}
    folder.write_config(config)
    write_json(folder.splits_file, data.splits.by_name())
    if "analyses" not in config:
        write_json(folder.corpus_file, corpus_record(data))
    return config


def conclude(folder: RunFolder, style: Style, tracker: Tracker) -> None:
    """Write the report and, if no analysis failed, the metrics that mark the job as finished."""
    page = write_report(folder.path, style)
    sections = load_sections(folder.path)
    console.print("\n".join(finding for section in sections for finding in section.findings))
    console.print(f"Report{' (synthetic speech)' * sections[0].synthetic}: {page}")
    tracker.publish()
    failed = [f"{section.title} failed: {section.error}" for section in sections if section.error]
    require(not failed, " ".join([*failed, "The checkpoints and the rest of the report are kept."]))
    metrics = {name: value for section in sections for name, value in section.metrics.items()}
    OwnFiles(folder.path).write_text(folder.metrics_file, json_text(dict(sorted(metrics.items()))))


def _analyses(config: dict[str, Any]) -> list[pl.Callback]:
    callbacks = build_each("results", config["results"]) + build_each(
        "callbacks", config["callbacks"]
    )
    for callback in callbacks:
        if hasattr(callback, "after_fit"):
            callback.after_fit = False  # The test follows, and they run there.
    return callbacks


def _model(config: dict[str, Any], data: SpeechData) -> SpeechModel:
    fitted = {"front_end": data.front_end, "classes": data.classes, "seed": config["seed"]}
    return build("model", config["model"], **fitted)


def _fit(
    trainer: pl.Trainer,
    model: SpeechModel,
    data: SpeechData,
    folder: RunFolder,
    log: EpochLog,
    tracker: Tracker,
) -> None:
    last = folder.checkpoint("last")
    resuming = last.exists()
    if resuming:
        rows = read_checkpoint(last)["callbacks"][log.state_key]["rows"]
        console.print(f"Resuming after epoch {len(rows)}.")
        tracker.replay(rows)
    trainer.logger = tracker.logger
    try:
        trainer.fit(model, datamodule=data, ckpt_path=last if resuming else None, weights_only=True)
    except SIGTERMException:
        raise SystemExit(STOPPED) from None
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


def _test(
    folder: RunFolder, config: dict[str, Any], data: SpeechData, device: torch.device
) -> None:
    """Test new objects made from the files, so that it does not matter how training was run."""
    last = read_checkpoint(folder.checkpoint("last"))
    which = config["test_checkpoint"]
    tested = last if which == "last" else read_checkpoint(folder.checkpoint(which))
    model, analyses, log = _model(config, data), _analyses(config), EpochLog()
    model.load_state_dict(tested["state_dict"])
    for callback in [*analyses, log]:
        if state := last["callbacks"].get(callback.state_key):
            callback.load_state_dict(state)
    if log.rows:
        section = _training_section(log.rows, tested["epoch"] + 1, which, model.monitor)
        save_section(folder.path, replace(section, synthetic=data.corpus.synthetic))
    # Without TF32, so that a GPU's test agrees with what `load` gives on a CPU.
    with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        testing_trainer(device, folder.path, analyses).test(model, datamodule=data, verbose=False)


def _training_section(
    rows: list[dict[str, float]], epoch: int, which: str, monitor: str
) -> Section:
    chosen = which == "best" and any(monitor in row for row in rows)
    return training_section(rows, epoch, f"the best by {monitor}" if chosen else "the last")
