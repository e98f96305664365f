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

from phonecnn.building import build
from phonecnn.errors import require, require_choice
from phonecnn.progress import console
from phonecnn.report.panels import log_panels
from phonecnn.report.redactions import public_config, sweep_redactions
from phonecnn.report.section import Section
from phonecnn.store.atomic import write_text
from phonecnn.store.sweep_folder import SweepRecord

_ONLINE = ("online", "run")
_FIRST_ID, _LATER_ID = "run-id", "later-run-id"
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
class WandbRun:
    """`fresh` says that the run has no rows yet."""

    logger: WandbLogger
    options: WandbOptions
    fresh: bool

    def publish(self, folder: Path, sections: list[Section]) -> None:
        with _optional("take the results"):
            log_panels(
                self.logger, folder, sections, self.options.upload_audio, self.options.upload_names
            )

    def finish(self, failed: bool) -> None:
        with _optional("finish"):
            self.logger.experiment.finish(exit_code=int(failed))


def choose_mode(asked: str | None) -> str:
    """Go online only if asked to, or if W&B can do so without a prompt."""
    import wandb
    from wandb.sdk.lib.wbauth import read_netrc_auth

    if mode := asked or os.environ.get("WANDB_MODE"):
        require_choice("logger.mode", mode, ("online", "offline", "disabled", "dryrun", "run"))
        return mode
    try:
        settings = wandb.Settings()
        settings.update_from_system_settings()
        settings.update_from_env_vars(dict(os.environ))
        if settings.mode != "online":
            return settings.mode
        known = settings.api_key or settings.identity_token_file
        return "online" if known or read_netrc_auth(host=settings.base_url) else "offline"
    except Exception as error:  # Its text may quote a key, so only its kind is shown.
        console.print(f"W&B could not read its login ({type(error).__name__}), so it is offline.")
        return "offline"


def open_wandb(
    folder: Path, config: dict[str, Any], job_type: str, block: dict[str, Any]
) -> WandbRun | None:
    """Open the folder's one run. If that fails online, open it offline."""
    options = build("logger", block, WandbOptions)
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    mode = choose_mode(options.mode)
    with _optional("start"), _unlogged(folder):
        try:
            return _start(folder, config, job_type, options, mode)
        except Exception as error:
            if mode not in _ONLINE:
                raise
            console.print(f"W&B could not start online, so the run is offline: {error}")
        # The server may hold some of the old run's rows, or refuse its id since it was deleted.
        write_text(folder / "wandb" / _LATER_ID, secrets.token_hex(6))
        return _start(folder, config, job_type, options, "offline")
    return None


def shared_config(config: dict[str, Any], with_names: bool = False) -> dict[str, Any]:
    """Give the config as a logger gets it."""
    settings = {key: value for key, value in config.items() if key not in ("typed", "logger")}
    if not with_names:
        settings = public_config(settings)
        settings["report"].pop("names", None)  # Its keys may be speakers.
    return settings


def _start(
    folder: Path, config: dict[str, Any], job_type: str, options: WandbOptions, mode: Any
) -> WandbRun:
    import wandb

    renewed = (folder / "wandb" / _LATER_ID).exists()
    identity, online = _identity(folder, _LATER_ID if renewed else _FIRST_ID), mode in _ONLINE
    # The run is logged again from the start, so that the job keeps exactly one.
    for earlier in (folder / "wandb").glob(f"offline-run-*-{identity}"):
        shutil.rmtree(earlier)
    home = folder.parent if SweepRecord.file(folder.parent).exists() else folder
    synthetic = config.get("provenance", {}).get("synthetic")
    if options.upload_names:
        name, group, machine = folder.name, home.name, {}
    else:
        group = f"{'sweep' if SweepRecord.file(home).exists() else _kind(config)}-{_identity(home)}"
        name = group if home == folder else _job_name(folder)
        machine = _NOTHING_OF_THE_MACHINE
    run = wandb.init(
        name=name,
        dir=folder,
        id=identity,
        project=options.project,
        entity=options.entity,
        group=group,
        job_type=job_type,
        tags=[*options.tags, _kind(config), *(["synthetic"] if synthetic else [])],
        config=shared_config(config, options.upload_names),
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
    return WandbRun(PatientLogger(experiment=run, save_dir=folder), options, not run.resumed)


def _identity(folder: Path, name: str = _FIRST_ID) -> str:
    """Give the folder's random id, which names its run or its sweep's group."""
    file = folder / "wandb" / name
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
