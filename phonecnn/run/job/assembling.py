"""A job's trainers, made from its plain config."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from lightning_fabric.utilities.exceptions import MisconfigurationException
from lightning_fabric.utilities.warnings import PossibleUserWarning
from pytorch_lightning.callbacks import ProgressBar
from pytorch_lightning.plugins.environments import (
    ClusterEnvironment,
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)

from phonecnn.building import build
from phonecnn.errors import UserError, require, require_count
from phonecnn.run.devices import ACCELERATORS, choose_device
from phonecnn.run.job import cluster
from phonecnn.run.job.checkpointing import AtomicCheckpointIO

_OURS = ("callbacks", "logger", "default_root_dir", "enable_checkpointing", "plugins")
_COUNTS = {
    "max_epochs": -1,
    "min_epochs": 0,
    "max_steps": -1,
    "accumulate_grad_batches": 1,
    "check_val_every_n_epoch": 1,
}


class _Slurm(SLURMEnvironment):
    """Lightning refuses `srun --ntasks`, lest ranks be missing. We count them ourselves."""

    @staticmethod
    def _validate_srun_variables() -> None:
        return


def quieten_lightning() -> None:
    """Hide its advertisements, and its advice on DataLoaders, which we do not use."""
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", category=PossibleUserWarning)
    warnings.filterwarnings(
        "ignore",
        message=".*(LeafSpec|Total length of `list`|returned `None`|kept exists and is not).*",
    )


@contextmanager
def callbacks_heard() -> Iterator[None]:
    """Let Lightning's callbacks speak. `ModelSummary`, for one, prints through its log."""
    log = logging.getLogger("pytorch_lightning.callbacks")
    level = log.level
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.setLevel(level)


def training_trainer(
    settings: dict[str, Any], folder: Path, callbacks: list[pl.Callback], slot: int | None
) -> pl.Trainer:
    for name in _OURS:
        require(name not in settings, f"trainer.{name} is set by phonecnn. Remove it.")
    _check_limits(settings)
    settings = {"num_sanity_val_steps": 0, "enable_model_summary": False, **settings}
    if settings["accelerator"] in ACCELERATORS:
        settings |= _devices(settings, slot)
    torch.backends.cudnn.deterministic = True
    environment = _environment(settings)
    try:
        trainer: pl.Trainer = build(
            "trainer",
            settings,
            pl.Trainer,
            default_root_dir=folder,
            callbacks=callbacks,
            logger=False,
            enable_progress_bar=any(isinstance(each, ProgressBar) for each in callbacks),
            use_distributed_sampler=False,
            plugins=[AtomicCheckpointIO(), environment],
        )
    except (
        MisconfigurationException,
        AssertionError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise UserError(f"The trainer.* options do not work: {error}") from None
    asked = trainer.num_devices * trainer.num_nodes
    require(
        isinstance(environment, LightningEnvironment) or environment.world_size() == asked,
        f"{environment.world_size()} tasks were started, but trainer.devices x trainer.num_nodes "
        f"is {asked}. Start one task, or one for each device.",
    )
    return trainer


def _devices(settings: dict[str, Any], slot: int | None) -> dict[str, Any]:
    devices = settings["devices"]
    index = cluster.local_rank() if slot is None or devices != 1 else slot
    if isinstance(devices, list) and devices and all(isinstance(x, int) for x in devices):
        index = devices[index % len(devices)]
    several = devices != "auto" and cluster.is_distributed(settings | {"strategy": "auto"})
    device = choose_device(settings["accelerator"], index, several)
    spread = slot is not None and device.type == "cuda" and devices == 1
    return {"accelerator": device.type, "devices": [device.index] if spread else devices}


def _check_limits(settings: dict[str, Any]) -> None:
    """Lightning takes these as they come, and fails once training has begun."""
    for name, least in _COUNTS.items():
        if settings.get(name) is not None:
            require_count(f"trainer.{name}", settings[name], least)
    for name in ("max_steps", "limit_train_batches"):
        require(
            settings.get(name) != 0,
            f"trainer.{name} is 0. To test an untrained model, give trainer.max_epochs=0.",
        )
    require(
        isinstance(settings.get("max_time"), str | dict | None),
        "Give trainer.max_time as days:hours:minutes:seconds, as in 00:12:00:00.",
    )


def _environment(settings: dict[str, Any]) -> ClusterEnvironment:
    """Choose who starts the ranks. Left to itself, Lightning takes one SLURM task for all."""
    if not (cluster.ranks_are_started() and cluster.command_is_repeated(settings)):
        return LightningEnvironment()
    # Requeueing is left to submitit, and resuming to our checkpoints.
    torchrun = cluster.under_torchrun()
    return TorchElasticEnvironment() if torchrun else _Slurm(auto_requeue=False)
