"""A job's W&B run. Nothing that goes wrong with W&B stops the job."""

import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytorch_lightning.loggers import WandbLogger

from phonecnn.errors import require_choice
from phonecnn.progress import console
from phonecnn.report.panels import log_panels
from phonecnn.run.config_values import build
from phonecnn.store.atomic import write_text
from phonecnn.store.sweep_folder import SweepRecord


@dataclass(frozen=True)
class WandbOptions:
    project: str = "phonecnn"
    entity: str | None = None
    tags: tuple[str, ...] = ()
    mode: str | None = None
    upload_audio: bool = False


class PatientLogger(WandbLogger):
    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        with _optional("log an epoch"):
            super().log_metrics(metrics, step)


@dataclass(frozen=True)
class Tracker:
    """`logger` is None without W&B. `fresh` says that the run has no rows yet."""

    folder: Path
    logger: WandbLogger | None = None
    upload_audio: bool = False
    fresh: bool = False
    shareable: bool = False

    def replay(self, rows: list[dict[str, float]]) -> None:
        """Log the epochs before a resume, which a killed offline run has lost."""
        if self.logger and self.fresh:
            for row in rows:
                values = {key: value for key, value in row.items() if key != "step"}
                self.logger.log_metrics(values | {"epoch": row["epoch"] - 1}, int(row["step"]) - 1)

    def publish(self) -> None:
        if self.logger:
            with _optional("take the results"):
                log_panels(self.logger, self.folder, self.upload_audio, self.shareable)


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
        with _optional("start"):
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

    id_file, online = folder / "wandb" / "run-id", mode in ("online", "run")
    if not id_file.exists():
        write_text(id_file, secrets.token_hex(6))
    # The run is logged again from the start, so that the job keeps exactly one.
    for earlier in id_file.parent.glob(f"offline-run-*-{id_file.read_text()}"):
        shutil.rmtree(earlier)
    in_sweep = SweepRecord.file(folder.parent).exists()
    synthetic = config.get("provenance", {}).get("synthetic")
    run = wandb.init(
        name=folder.name,
        dir=folder,
        id=id_file.read_text(),
        project=options.project,
        entity=options.entity,
        group=folder.parent.name if in_sweep else folder.name,
        job_type=job_type,
        tags=[*options.tags, _kind(config), *(["synthetic"] if synthetic else [])],
        config=config,
        mode=mode,
        resume="allow" if online else None,
        settings=wandb.Settings(
            silent=not online, console="off", init_timeout=30, login_timeout=30, finish_timeout=120
        ),
    )
    run.define_metric("*", step_metric="trainer/global_step")
    logger = PatientLogger(experiment=run, save_dir=folder)
    shareable = config["report"].get("shareable", False)
    return Tracker(folder, logger, options.upload_audio, not run.resumed, shareable)


def _kind(config: dict[str, Any]) -> str:
    """Give the tag by which a workspace finds the run: its model's module, such as `phone_cnn`."""
    return config["model"]["_target_"].split(".")[-2] if "model" in config else "analysis"


@contextmanager
def _optional(action: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        console.print(f"W&B could not {action}, and the job goes on without it: {error}")
