"""The work of one job: prepare the data, train, test, analyse and report."""

import signal
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import replace
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import ProgressBar
from pytorch_lightning.utilities.exceptions import MisconfigurationException, SIGTERMException

from phonecnn.building import build
from phonecnn.callbacks.analyze import Analyze
from phonecnn.data.module import SpeechData
from phonecnn.encoders.families import encoder_of
from phonecnn.errors import UserError, require_choice
from phonecnn.models.base import SpeechModel
from phonecnn.progress import console
from phonecnn.report.section import Section
from phonecnn.report.section_files import save_section
from phonecnn.report.sections.corpus import corpus_section, corpus_text
from phonecnn.report.sections.training import training_section
from phonecnn.report.style import Style
from phonecnn.report.writing import clear_report
from phonecnn.run.config.arguments import NOTHING, InMemory
from phonecnn.run.config.values import build_each
from phonecnn.run.devices import device_name
from phonecnn.run.exits import STOPPED
from phonecnn.run.job import cluster
from phonecnn.run.job.assembling import (
    callbacks_heard,
    quieten_lightning,
    training_trainer,
)
from phonecnn.run.job.checkpointing import Checkpoints
from phonecnn.run.job.concluding import analyses_of, conclude, examine, require_shareable
from phonecnn.run.job.describing import trained_model
from phonecnn.run.job.epoch_log import EpochLog
from phonecnn.run.job.foreign_callbacks import fit_to_job, is_lightnings
from phonecnn.run.job.journal import Journal
from phonecnn.run.job.loggers import require_loggers
from phonecnn.run.job.modelling import build_model
from phonecnn.run.job.monitors import require_fair_monitors, require_logged_monitors
from phonecnn.run.job.provenance import record_provenance, require_same_corpus
from phonecnn.run.job.tracking import Tracker, tracking
from phonecnn.run.sources.data import open_data
from phonecnn.store.checkpoints import read_checkpoint, restore_callbacks
from phonecnn.store.run_folder import RunFolder
from phonecnn.subject.subject import Subject


def train_and_test(
    folder: RunFolder, config: dict[str, Any], slot: int | None = None, given: InMemory = NOTHING
) -> None:
    """Every rank trains. The leader alone goes on to test, from the checkpoint, and to write."""
    quieten_lightning()
    leader = cluster.is_leader()
    console.quiet = not leader
    require_choice("test_checkpoint", config["test_checkpoint"], ("best", "last"))
    style = build("report", config["report"], Style)
    require_loggers(config["logger"])
    callbacks = _callbacks(config, given)
    has_bar = any(isinstance(each, ProgressBar) for each in callbacks)
    log, journal = EpochLog(config["trainer"]["enable_progress_bar"] and not has_bar), Journal()
    require_shareable(style, analyses_of(callbacks))
    taken = [*fit_to_job(callbacks, folder, config), journal, log, Checkpoints(folder)]
    trainer = training_trainer(config["trainer"], folder.path, taken, slot)
    require_fair_monitors(callbacks, trainer)
    data = open_data(config)
    require_same_corpus(folder, config, data.corpus.fingerprint)
    data.setup()
    found = corpus_section(data)
    console.print(corpus_text(found))
    front_end = deepcopy(data.front_end)  # `trainer.precision` may cast the one that trains.
    model = build_model(config, data)
    if leader:
        require_logged_monitors(
            callbacks, trainer, data, lambda: (build_model(config, data), _callbacks(config, given))
        )
        device = device_name(trainer.strategy.root_device, trainer.num_devices * trainer.num_nodes)
        config = record_provenance(folder, config, data, device)
    with (
        tracking(folder.path, config, "train")
        if leader
        else nullcontext(Tracker(folder.path)) as tracker
    ):
        trainer.loggers = [*tracker.loggers, journal] if config["logger"] else []
        _fit(trainer, model, data, folder, tracker)
        if leader:
            data.front_end = front_end
            clear_report(folder.path)
            method = f"{found.method} {trained_model(config, model, data)}"
            heading = f"What {model.kind} learned"
            save_section(folder.path, replace(found, heading=heading, method=method))
            _test(folder, config, data, trainer.strategy.root_device, given, tracker)
            conclude(folder, style, tracker)


def _callbacks(config: dict[str, Any], given: InMemory) -> list[pl.Callback]:
    callbacks = build_each("results", config["results"])
    try:
        callbacks += build_each("callbacks", config["callbacks"], deepcopy(given))
    except (MisconfigurationException, ImportError, TypeError) as error:
        raise UserError(f"The callbacks.* options do not work: {error}") from None
    for callback in callbacks:
        if isinstance(callback, Analyze):
            callback.after_fit = False  # The test follows, and they run there.
            callback.reading = config["data"]
    return callbacks


def _fit(
    trainer: pl.Trainer,
    model: SpeechModel,
    data: SpeechData,
    folder: RunFolder,
    tracker: Tracker,
) -> None:
    last = folder.checkpoint("last")
    resuming = last.exists()
    if resuming:
        log, journal = EpochLog(), Journal()
        restore_callbacks([log, journal], read_checkpoint(last))
        console.print(f"Resuming after epoch {len(log.rows)}.")
        tracker.replay(journal.replay(log.rows))
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        with callbacks_heard():
            trainer.fit(
                model, datamodule=data, ckpt_path=last if resuming else None, weights_only=True
            )
    except MisconfigurationException as error:
        raise UserError(str(error)) from None
    except SIGTERMException:
        raise SystemExit(STOPPED) from None
    except SystemExit as stop:
        if not isinstance(stop.__context__, KeyboardInterrupt):
            raise
        signal.signal(signal.SIGINT, on_interrupt)  # Lightning ignores it from now on, and exits.
        raise KeyboardInterrupt from None
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


def _test(
    folder: RunFolder,
    config: dict[str, Any],
    data: SpeechData,
    device: torch.device,
    given: InMemory,
    tracker: Tracker,
) -> None:
    """Test new objects made from the files, so that it does not matter how training was run."""
    last = read_checkpoint(folder.checkpoint("last"))
    which = config["test_checkpoint"]
    tested = last if which == "last" else read_checkpoint(folder.checkpoint(which))
    model, callbacks, log = build_model(config, data), _callbacks(config, given), EpochLog()
    model.load_state_dict(tested["state_dict"])
    callbacks, checkpoints = (
        [each for each in callbacks if not is_lightnings(each)],
        Checkpoints(folder),
    )
    restore_callbacks([*callbacks, log, checkpoints], last)
    if log.rows:
        section = _training_section(log.rows, tested["epoch"] + 1, which, model.monitor)
        stop = [f"Training was stopped after epoch {len(log.rows)}."] * checkpoints.stopped
        for note in stop:
            console.print(note)
        notes = [*stop, *section.notes]
        save_section(folder.path, replace(section, notes=notes, synthetic=data.corpus.synthetic))
    encoder = encoder_of(model.to(device).eval())
    subject = Subject(encoder, data, seed=config["seed"], reading=config["data"])
    examine(subject, callbacks, folder.path, tracker)


def _training_section(
    rows: list[dict[str, float]], epoch: int, which: str, monitor: str
) -> Section:
    chosen = which == "best" and any(monitor in row for row in rows)
    return training_section(rows, epoch, f"the best by {monitor}" if chosen else "the last")
