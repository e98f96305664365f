"""A job's W&B run. Nothing that goes wrong with W&B stops the job."""

import logging
import os
import re
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from filelock import FileLock
from pytorch_lightning.loggers import WandbLogger

from phonecnn.errors import require, require_choice
from phonecnn.progress import console
from phonecnn.report.panels import log_panels
from phonecnn.report.redactions import public_config, sweep_redactions
from phonecnn.run.config.values import build
from phonecnn.store.atomic import write_text
from phonecnn.store.sweep_folder import SweepRecord

# W&B would otherwise record the host, the user, the command line, paths and the git remote.
_NOTHING_OF_THE_MACHINE: dict[str, Any] = {
    "host": "",
    "docker": "",
    "disable_git": True,
    "disable_code": True,
    "save_code": False,
    "x_disable_meta": True,
    "x_disable_stats": True,
    "x_disable_machine_info": True,
    "x_save_requirements": False,
}


@dataclass(frozen=True)
class WandbOptions:
    project: str = "phonecnn"
    entity: str | None = None
    tags: tuple[str, ...] = ()
    mode: str | None = None
    upload_audio: bool = False
    upload_names: bool = False

    def __post_init__(self) -> None:
        for option in ("upload_audio", "upload_names"):
            require(isinstance(getattr(self, option), bool), f"logger.{option} is true or false.")


class PatientLogger(WandbLogger):
    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        with _optional("log an epoch"):
            super().log_metrics(metrics, step)


@dataclass(frozen=True)
class Tracker:
    """`logger` is None without W&B. `fresh` says that the run has no rows yet."""

    folder: Path
    logger: WandbLogger | None = None
    options: WandbOptions = WandbOptions()
    fresh: bool = False

    def replay(self, rows: list[dict[str, float]]) -> None:
        """Log the epochs before a resume, which a killed offline run has lost."""
        if self.logger and self.fresh:
            for row in rows:
                values = {key: value for key, value in row.items() if key != "step"}
                self.logger.log_metrics(values | {"epoch": row["epoch"] - 1}, int(row["step"]) - 1)

    def publish(self) -> None:
        if self.logger:
            with _optional("take the results"):
                options = self.options
                log_panels(self.logger, self.folder, options.upload_audio, options.upload_names)


def choose_mode(asked: str | None) -> str:
    """Go online only if asked to, or if W&B can do so without a prompt."""
    import wandb
    from wandb.sdk.lib.wbauth import read_netrc_auth

    if mode := asked or os.environ.get("WANDB_MODE"):
        require_choice("logger.mode", mode, ("online", "offline", "disabled", "dryrun", "run"))
        return mode
    settings = wandb.Settings()
    settings.update_from_system_settings()
    settings.update_from_env_vars(dict(os.environ))
    if settings.mode != "online":
        return settings.mode
    known = settings.api_key or settings.identity_token_file
    return "online" if known or read_netrc_auth(host=settings.base_url) else "offline"


@contextmanager
def tracking(folder: Path, config: dict[str, Any], job_type: str) -> Iterator[Tracker]:
    """Open the folder's one run, and finish it with an exit code that tells the truth."""
    tracker = Tracker(folder)
    if config["logger"]:
        options = build("logger", config["logger"], WandbOptions)
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        mode = choose_mode(options.mode)
        with _optional("start"), _unlogged(folder):
            tracker = _start(folder, config, job_type, options, mode)
    exit_code = 1
    try:
        yield tracker
        exit_code = 0
    finally:
        if tracker.logger:
            with _optional("finish"):
                tracker.logger.experiment.finish(exit_code=exit_code)


def _start(
    folder: Path, config: dict[str, Any], job_type: str, options: WandbOptions, mode: Any
) -> Tracker:
    import wandb

    identity, online = _identity(folder), mode in ("online", "run")
    # The run is logged again from the start, so that the job keeps exactly one.
    for earlier in (folder / "wandb").glob(f"offline-run-*-{identity}"):
        shutil.rmtree(earlier)
    home = folder.parent if SweepRecord.file(folder.parent).exists() else folder
    synthetic = config.get("provenance", {}).get("synthetic")
    settings = {key: value for key, value in config.items() if key not in ("typed", "logger")}
    if options.upload_names:
        name, group, machine = folder.name, home.name, {}
    else:
        group = f"{'sweep' if SweepRecord.file(home).exists() else _kind(config)}-{_identity(home)}"
        name = group if home == folder else _job_name(folder)
        settings, machine = public_config(settings), _NOTHING_OF_THE_MACHINE
        settings["report"].pop("names", None)  # Its keys may be speakers.
    run = wandb.init(
        name=name,
        dir=folder,
        id=identity,
        project=options.project,
        entity=options.entity,
        group=group,
        job_type=job_type,
        tags=[*options.tags, _kind(config), *(["synthetic"] if synthetic else [])],
        config=settings,
        mode=mode,
        resume="allow" if online else None,
        reinit="create_new",  # The caller may have a run of their own.
        settings=wandb.Settings(
            silent=not online,
            console="off",
            init_timeout=30,
            login_timeout=30,
            finish_timeout=120,
            **machine,
        ),
    )
    run.define_metric("*", step_metric="trainer/global_step")
    return Tracker(folder, PatientLogger(experiment=run, save_dir=folder), options, not run.resumed)


def _identity(folder: Path) -> str:
    """Give the folder's random id, which names its run or its sweep's group."""
    file = folder / "wandb" / "run-id"
    file.parent.mkdir(exist_ok=True)
    with FileLock(file.with_name(".run-id.lock")):  # A sweep's jobs may start together.
        if not (file.exists() and re.fullmatch(rb"[0-9a-f]{12}", file.read_bytes())):
            write_text(file, secrets.token_hex(6))
    return file.read_text()


def _job_name(folder: Path) -> str:
    """Give the name of a job's folder or, if a private setting is in it, the job's number."""
    jobs = SweepRecord.read(folder.parent).jobs(folder.parent)
    known = any(job.name == folder.name for job in jobs)
    return sweep_redactions(jobs).get(folder.name, folder.name) if known else "job"


def _kind(config: dict[str, Any]) -> str:
    """Give the tag by which a workspace finds the run: its model's kind, such as `phone_cnn`."""
    return resolve_name(config["model"]["_target_"]).kind if "model" in config else "analysis"


@contextmanager
def _unlogged(folder: Path) -> Iterator[None]:
    """Keep the folder's path out of W&B's debug log, which travels with an offline run."""

    def without_path(record: logging.LogRecord) -> bool:
        return str(folder) not in record.getMessage()

    logging.getLogger("wandb").addFilter(without_path)
    try:
        yield
    finally:
        logging.getLogger("wandb").removeFilter(without_path)


@contextmanager
def _optional(action: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        console.print(f"W&B could not {action}, and the job goes on without it: {error}")
