"""Callbacks that are not analyses: Lightning's own and the user's, made to fit a job."""

from collections.abc import Sequence
from typing import Any

import pytorch_lightning as pl
from pytorch_lightning.callbacks import (
    BatchSizeFinder,
    DeviceStatsMonitor,
    LambdaCallback,
    LearningRateFinder,
    LearningRateMonitor,
    ModelCheckpoint,
    StochasticWeightAveraging,
)

from phonecnn.callbacks.analyze import Analyze
from phonecnn.errors import UserError, require
from phonecnn.run.job.callback_state import plain_state
from phonecnn.store.run_folder import RunFolder


def is_lightnings(callback: Any) -> bool:
    """Tell whether it is of a kind that Lightning ships. Those have no part in the test."""
    kinds = set(type(callback).__mro__) - {pl.Callback, LambdaCallback}
    return any(kind.__module__.startswith("pytorch_lightning.") for kind in kinds)


def fit_to_job(
    callbacks: Sequence[Any], folder: RunFolder, config: dict[str, Any]
) -> list[pl.Callback]:
    """Refuse a callback that cannot work in this job, and give those that the trainer takes."""
    added: list[pl.Callback] = []
    for callback in (each for each in callbacks if not isinstance(each, Analyze)):
        name = type(callback).__name__
        require(
            isinstance(callback, pl.Callback),
            f"callbacks holds a {name}, which is not a Callback of pytorch_lightning.",
        )
        require(
            not isinstance(callback, BatchSizeFinder | LearningRateFinder),
            f"{name} would change a setting behind the config's back. Sweep over it with -m.",
        )
        require(
            config["logger"] or not isinstance(callback, LearningRateMonitor | DeviceStatsMonitor),
            f"{name} needs a logger. Give one, such as logger=csv.",
        )
        _keep_off_our_checkpoints(callback, folder)
        _require_plain_state(callback)
        if isinstance(callback, StochasticWeightAveraging):
            require(
                config["test_checkpoint"] == "last" and config["trainer"]["max_epochs"] != -1,
                f"{name} gives its weights in the last of trainer.max_epochs. Set that, and "
                "test_checkpoint=last.",
            )
            added.append(_AverageInTime(callback))
    return [*callbacks, *added]


def _keep_off_our_checkpoints(callback: pl.Callback, folder: RunFolder) -> None:
    ours = folder.checkpoint("last").parent.resolve()
    if isinstance(callback, ModelCheckpoint):
        callback.dirpath = callback.dirpath or str(ours / "kept")
        named = ours.joinpath(callback.dirpath, callback.filename or "last").resolve()
        require(
            ours not in (named.parent, ours.joinpath(callback.dirpath).resolve()),
            f"{type(callback).__name__} could overwrite best.ckpt and last.ckpt in {ours}. "
            "Leave out its dirpath.",
        )


def _require_plain_state(callback: pl.Callback) -> None:
    if is_lightnings(callback):  # Some have no state before the training.
        return
    try:
        plain_state(callback.state_dict())
    except TypeError as error:
        raise UserError(
            f"The state of {type(callback).__name__} cannot go into a checkpoint: {error}. Let its "
            "state_dict give tensors, numbers, texts, lists and dicts."
        ) from None
    except AttributeError:  # It makes its state once the training starts.
        return


class _AverageInTime(pl.Callback):
    """Hands the model its averaged weights before the last validation and the last checkpoint.

    Lightning does so only after both. The average is complete once the last epoch has begun.
    """

    def __init__(self, averaging: StochasticWeightAveraging) -> None:
        self.averaging = averaging

    def on_train_batch_end(self, trainer: pl.Trainer, pl_module: Any, *others: Any) -> None:
        last_batch = others[-1] + 1 == trainer.num_training_batches or trainer.is_last_batch
        if last_batch and trainer.current_epoch + 1 == trainer.max_epochs:
            state = self.averaging.state_dict()
            if state["n_averaged"]:
                for name, weights in pl_module.named_parameters():
                    weights.detach().copy_(state["average_model_state"][name])
