"""Whether callbacks may steer the training by the values that they monitor."""

import re
from collections.abc import Callable, Sequence
from tempfile import TemporaryDirectory
from typing import Any

import pytorch_lightning as pl
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint

from phonecnn.callbacks.analyze import Analyze
from phonecnn.data.module import SpeechData
from phonecnn.errors import require
from phonecnn.models.base import SpeechModel
from phonecnn.models.side_trainer import side_trainer
from phonecnn.run.job.foreign_callbacks import is_lightnings
from phonecnn.seeding import seeded

_OF_TEST_SPEAKERS = re.compile(r"(test|kl)(_\w+)?/")
_BETTER = {"loss": "min", "accuracy": "max", "explained_variance": "max"}


def require_fair_monitors(callbacks: Sequence[Any], trainer: pl.Trainer) -> None:
    """Refuse what the name of a monitor shows to be wrong."""
    each_epoch = trainer.check_val_every_n_epoch == 1 and trainer.val_check_interval == 1.0
    for callback in _monitoring(callbacks):
        name, monitor = type(callback).__name__, callback.monitor
        require(
            not _OF_TEST_SPEAKERS.match(monitor),
            f"{name} monitors {monitor}, which can come from the test speakers. Monitor a val/ "
            "value.",
        )
        if not isinstance(callback, EarlyStopping | ModelCheckpoint):
            continue
        for ending, mode in _BETTER.items():
            require(
                callback.mode == mode or not monitor.endswith(ending),
                f"{name} would seek the worst {monitor}. Set its mode to {mode}.",
            )
        stops = isinstance(callback, EarlyStopping)
        option = "check_on_train_epoch_end" if stops else "save_on_train_epoch_end"
        require(
            each_epoch or not monitor.startswith("train/") or getattr(callback, f"_{option}"),
            f"{name} would look for {monitor} before the epoch has ended. Set its {option} to "
            "true.",
        )


def require_logged_monitors(
    callbacks: Sequence[Any], trainer: pl.Trainer, data: SpeechData, fresh: Callable[[], Any]
) -> None:
    """Refuse a monitor that a rehearsal of one batch does not log.

    `fresh` gives a model and callbacks for the rehearsal to use up.
    """
    if not _monitoring(callbacks):
        return
    model, copies = fresh()
    following = [x for x in copies if isinstance(x, Analyze) and x.every_n_epochs == 1]
    logged = _rehearse(model, data, following, trainer)
    # The user's callbacks may do anything, so they are not rehearsed, and may log any other name.
    theirs = [x for x in copies if not (isinstance(x, Analyze) or is_lightnings(x))]
    for callback in _monitoring(callbacks):
        monitor = callback.monitor
        counted = isinstance(callback, ModelCheckpoint) and monitor in ("epoch", "step")
        # A model that trains in stages logs its own monitor only in the last.
        of_model = monitor == model.monitor
        later = of_model and not getattr(callback, "strict", True)
        require(
            monitor in logged or counted or later or (theirs and not of_model),
            f"{type(callback).__name__} monitors {monitor}, which is not logged in each epoch. "
            f"Choose one of: {', '.join(logged)}.",
        )


def _monitoring(callbacks: Sequence[Any]) -> list[Any]:
    return [each for each in callbacks if isinstance(getattr(each, "monitor", None), str)]


def _rehearse(
    model: SpeechModel, data: SpeechData, callbacks: list[Any], like: pl.Trainer
) -> list[str]:
    device, epochs = like.strategy.root_device, like.max_epochs or 0
    too_seldom = 0 < epochs < (like.check_val_every_n_epoch or 0)
    with TemporaryDirectory() as scratch, seeded(model.seed, "rehearsal"):
        trainer = side_trainer(
            device,
            precision=like.precision,
            max_epochs=1,
            limit_train_batches=1,
            limit_val_batches=0 if too_seldom or not like.limit_val_batches else 1,
            num_sanity_val_steps=0,
            default_root_dir=scratch,
            callbacks=callbacks,
            enable_model_summary=False,
        )
        trainer.fit(model, datamodule=data)
    data.trainer = None  # `ddp_spawn` would pickle it with the data.
    return sorted(name for name in trainer.callback_metrics if not _OF_TEST_SPEAKERS.match(name))
