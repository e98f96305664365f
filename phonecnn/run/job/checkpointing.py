"""The last and the best checkpoint, written at the end of each epoch."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
from lightning_utilities import apply_to_collection
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins.io import TorchCheckpointIO
from pytorch_lightning.utilities.model_helpers import is_overridden
from torch import Tensor

from phonecnn.callbacks.analyze import Analyze
from phonecnn.progress import console
from phonecnn.run.job.callback_state import plain_state
from phonecnn.stats.direction import is_maximised
from phonecnn.store.checkpoints import write_checkpoint
from phonecnn.store.run_folder import RunFolder

_LATER = "while training goes on"
_PLAIN = ("phonecnn", "state_dict", "loops", "callbacks", "optimizer_states", "lr_schedulers")


class AtomicCheckpointIO(TorchCheckpointIO):
    """Our own checkpoints are written in order by a thread, since a GPU's epoch is as short."""

    def __init__(self) -> None:
        self._writer: ThreadPoolExecutor | None = None
        self._pending: list[Future[None]] = []
        self._left_out: set[str] = set()

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        self._make_plain(checkpoint)
        if storage_options != _LATER:
            write_checkpoint(checkpoint, Path(path))
            return
        copy = apply_to_collection(checkpoint, Tensor, lambda x: x.detach().to("cpu", copy=True))
        self._wait(leaving=1)
        self._writer = self._writer or ThreadPoolExecutor(max_workers=1)
        self._pending.append(self._writer.submit(self._write, self._pending[-1:], copy, Path(path)))

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        return super().load_checkpoint(path, weights_only=True)

    def teardown(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.shutdown()
        self._wait(leaving=0)

    def _make_plain(self, checkpoint: dict[str, Any]) -> None:
        """Keep the checkpoint readable, whatever a user's model or callbacks have put into it."""
        checkpoint.pop("hyper_parameters", None)  # The model's arguments are saved already.
        states = checkpoint.get("callbacks", {})
        entries = [(states, key) for key in states]
        entries += [(checkpoint, key) for key in checkpoint if key not in _PLAIN]
        for holder, key in entries:
            try:
                holder[key] = plain_state(holder[key])
            except TypeError as error:
                del holder[key]
                if key not in self._left_out:
                    console.print(f"{key} is left out of the checkpoints, since {error}.")
                self._left_out.add(key)

    def _wait(self, leaving: int) -> None:
        while len(self._pending) > leaving:
            self._pending.pop(0).result()

    @staticmethod
    def _write(before: list[Future[None]], checkpoint: dict[str, Any], path: Path) -> None:
        for write in before:
            write.result()  # Or `last` could speak of a `best` that was never written.
        write_checkpoint(checkpoint, path)


class Checkpoints(Checkpoint):
    """Until the model's `monitor` has been logged, the best checkpoint follows the last.

    It comes after all other callbacks, so it sees whether they stop the run.
    """

    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder
        self.best: float | None = None
        self.stopped = False

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: Any) -> None:
        logged = trainer.callback_metrics.get(pl_module.monitor)
        value = trainer.strategy.broadcast(None if logged is None else float(logged))
        self.stopped = trainer.strategy.reduce_boolean_decision(trainer.should_stop, all=False)
        if self.stopped:
            for callback in _of_analyses(trainer):
                callback.follow_to_the_end(trainer, pl_module)
        # The best goes first: after a kill between the two, the epoch is simply done again.
        sign = 1 if is_maximised(pl_module.monitor, pl_module.monitor) else -1
        if self.best is None or (value is not None and sign * value > sign * self.best):
            self.best = value
            # A callback that averages or prunes puts its weights only into a whole checkpoint.
            whole = any(
                is_overridden("on_save_checkpoint", x, pl.Callback) for x in _foreign(trainer)
            )
            trainer.save_checkpoint(self.folder.checkpoint("best"), not whole, _LATER)
        trainer.save_checkpoint(self.folder.checkpoint("last"), False, _LATER)

    def on_load_checkpoint(self, trainer: pl.Trainer, _: Any, checkpoint: dict[str, Any]) -> None:
        """Keep a stop, which Lightning forgets, and close the saved epoch.

        Under `max_steps`, Lightning would enter that epoch again, empty.
        """
        trainer.should_stop = checkpoint["callbacks"][self.state_key].get("stopped", False)
        if trainer.max_steps == -1:
            return
        loop = checkpoint["loops"]["fit_loop"]
        for counts in loop["epoch_progress"].values():
            counts["completed"] = counts["processed"]
        for name in ("epoch_loop.batch_progress", "epoch_loop.val_loop.batch_progress"):
            loop[name].update(current=dict.fromkeys(loop[name]["current"], 0), is_last_batch=False)

    def on_fit_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if trainer.max_epochs == 0:
            self.on_train_epoch_end(trainer, pl_module)
        trainer.strategy.checkpoint_io.teardown()

    def state_dict(self) -> dict[str, Any]:
        return {"best": self.best, "stopped": self.stopped}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.best, self.stopped = state_dict["best"], state_dict.get("stopped", False)


def _of_analyses(trainer: Any) -> list[Analyze]:
    return [each for each in trainer.callbacks if isinstance(each, Analyze)]


def _foreign(trainer: Any) -> list[pl.Callback]:
    return [x for x in trainer.callbacks if not type(x).__module__.startswith("phonecnn.")]
