"""All that a job's loggers were given, kept in its checkpoint so that they can start anew."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import pytorch_lightning as pl
from pytorch_lightning.loggers import Logger


class Journal(pl.Callback, Logger):
    """A logger, and a callback for its state. Every rank has it, so none is without a logger."""

    name, version = "journal", None

    def __init__(self) -> None:
        self.entries: list[dict[str, Any]] = []
        self._trainer: pl.Trainer | None = None

    def setup(self, trainer: pl.Trainer, pl_module: pl.LightningModule, stage: str) -> None:
        self._trainer = trainer

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        assert self._trainer
        values = {name: x if isinstance(x, int) else float(x) for name, x in metrics.items()}
        at = self._trainer.global_step if step is None else int(step)
        self.entries.append({"epoch": self._trainer.current_epoch, "step": at, "values": values})

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        """They come from the config each time."""

    def state_dict(self) -> dict[str, Any]:
        return {"entries": self.entries}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.entries = state_dict["entries"]

    def replay(self, rows: list[dict[str, float]]) -> Iterator[tuple[dict[str, float], int]]:
        """Give the values and the step of each call, for the epochs of an `EpochLog`'s rows.

        A row adds what no entry has. Lightning logs an epoch only after its checkpoint, and
        earlier epochs may have had no logger.
        """
        by_epoch = defaultdict(list)
        for entry in self.entries:
            by_epoch[entry["epoch"]].append(entry)
        for row in rows:
            epoch, seen = int(row["epoch"]) - 1, {"epoch", "step"}
            for entry in by_epoch[epoch]:
                seen.update(entry["values"])
                yield dict(entry["values"]), entry["step"]
            if rest := {name: value for name, value in row.items() if name not in seen}:
                yield rest | {"epoch": epoch}, int(row["step"]) - 1
