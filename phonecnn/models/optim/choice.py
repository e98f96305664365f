"""An optimiser or a schedule from the config, in place of a model's own."""

import io
import math
import pickle
import warnings
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.core.optimizer import _configure_optimizers
from torch.optim import Optimizer
from torch.optim.lr_scheduler import ReduceLROnPlateau

from phonecnn.building import bind
from phonecnn.errors import UserError, require, require_choice, require_count
from phonecnn.progress import console

_LENGTHS = ("T_max", "total_steps", "total_iters")
_MOST_REHEARSED = 100_000
_MONITORS = [
    f"{x}/{y}" for x in ("val", "train") for y in ("loss", "accuracy", "balanced_accuracy")
]


@dataclass(frozen=True)
class Optimisation:
    """The blocks `optimizer` and `scheduler` of a config. The model's own schedule is dropped.

    A scheduler's `interval`, `monitor` and `planned_epochs` are ours. Its `T_max`, `total_steps` or
    `total_iters`, if None, becomes the number of steps or epochs that are planned.
    """

    optimizer: dict[str, Any] | None
    scheduler: dict[str, Any] | None

    def configure(self, model: pl.LightningModule, own: Callable[[], Any]) -> dict[str, Any]:
        """Stand in for the model's `own` method `configure_optimizers`."""
        if self.optimizer:
            if "lr" in (getattr(model, "arguments", None) or ()):
                console.print("The rate is optimizer.lr, and model.lr is not used.")
            optimizer = _made("optimizer", self.optimizer, model.parameters())
            require(isinstance(optimizer, Optimizer), "optimizer._target_ gives no optimiser.")
        else:
            optimizer = _unscheduled(own())
        if not self.scheduler:
            return {"optimizer": optimizer}
        schedule = _schedule(dict(self.scheduler), optimizer, model.trainer)
        return {"optimizer": optimizer, "lr_scheduler": schedule}


def _unscheduled(configured: Any) -> Optimizer:
    optimizers, _, _ = _configure_optimizers(configured)
    require(len(optimizers) == 1, "scheduler= needs a model with one optimiser.")
    for group in optimizers[0].param_groups:
        group["lr"] = group.pop("initial_lr", group["lr"])
    return optimizers[0]


def _schedule(config: dict[str, Any], optimizer: Optimizer, trainer: pl.Trainer) -> dict[str, Any]:
    interval, monitor = config.pop("interval", "epoch"), config.pop("monitor", "val/loss")
    planned = config.pop("planned_epochs", None)
    require_choice("scheduler.interval", interval, ("step", "epoch"))
    for name in _LENGTHS:
        if config.get(name, 0) is None:
            config[name] = _length(trainer, planned, interval)
    if config.get("max_lr", 0) is None:
        config["max_lr"] = [group["lr"] for group in optimizer.param_groups]
    scheduler = _made("scheduler", config, optimizer)
    _rehearse(scheduler, trainer, interval)
    if not isinstance(scheduler, ReduceLROnPlateau):
        return {"scheduler": scheduler, "interval": interval}
    require_choice("scheduler.monitor", monitor, _MONITORS)
    mode = "min" if monitor.endswith("loss") else "max"
    require(scheduler.mode == mode, f"With {monitor}, give scheduler.mode={mode}.")
    validated = trainer.datamodule.items["val"] and trainer.limit_val_batches  # type: ignore[attr-defined]
    require(validated or "val/" not in monitor, f"Nothing is validated, so there is no {monitor}.")
    return {
        "scheduler": scheduler,
        "monitor": monitor,
        "frequency": trainer.check_val_every_n_epoch or 1,
    }


def _length(trainer: pl.Trainer, planned: int | None, interval: str) -> int:
    epochs, steps = trainer.max_epochs or 0, trainer.estimated_stepping_batches
    require(
        math.isfinite(steps) and steps >= 0 and (epochs >= 0 or interval == "step"),
        "This scheduler must know how long the training is. Give trainer.max_epochs.",
    )
    length = steps if interval == "step" else epochs
    if planned is not None and planned != epochs:
        require_count("scheduler.planned_epochs", planned, least=epochs)
        require(trainer.max_steps == -1, "Give scheduler.planned_epochs or trainer.max_steps.")
        length = length * planned // max(epochs, 1)
    return max(int(length), 1)


def _rehearse(scheduler: Any, trainer: pl.Trainer, interval: str) -> None:
    """Step a copy through the training, since torch's schedulers check little until then.

    A user's own scheduler may do anything in its step, so it is not rehearsed.
    """
    if not type(scheduler).__module__.startswith("torch."):
        return
    length = trainer.estimated_stepping_batches if interval == "step" else trainer.max_epochs or 0
    copy, no_gain = deepcopy(scheduler), [0.0] * isinstance(scheduler, ReduceLROnPlateau)
    with warnings.catch_warnings(action="ignore"):  # That the optimiser has made no step.
        for number in range(int(min(length, _MOST_REHEARSED)) if math.isfinite(length) else 1):
            try:
                copy.step(*no_gain)
            except (TypeError, ValueError, ArithmeticError) as error:
                raise UserError(
                    f"The scheduler.* options would fail in {interval} {number + 1}: {error}"
                ) from None


def _made(option: str, config: dict[str, Any], first: Any) -> Any:
    """Build it, and see that its state could be read from a checkpoint."""
    make = bind(option, {key: value for key, value in config.items() if key != "_partial_"})
    try:
        made = make(first)
        torch.save(made.state_dict(), buffer := io.BytesIO())
        torch.load(io.BytesIO(buffer.getvalue()), weights_only=True)
    except (TypeError, ValueError, AttributeError) as error:
        raise UserError(f"The {option}.* options do not work: {error}") from None
    except pickle.UnpicklingError:
        raise UserError(f"The state of this {option} holds more than plain values.") from None
    return made
