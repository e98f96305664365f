"""What a job's validation will log, found out before anything trains."""

from typing import Any

import torch

from phonecnn.errors import require
from phonecnn.models.side_trainer import side_trainer
from phonecnn.run.job.assembling import quieten_lightning
from phonecnn.run.job.modelling import build_model
from phonecnn.run.sources.data import open_data


class Rehearsal:
    """A job's data and its untrained model, on the CPU. The job finds their features cached."""

    def __init__(self, config: dict[str, Any]) -> None:
        quieten_lightning()
        self.data = open_data(config)
        trainer = config["trainer"]
        every, epochs = trainer.get("check_val_every_n_epoch") or 1, trainer.get("max_epochs")
        require(
            self.data.splits.by_name()["val"] and trainer.get("limit_val_batches") != 0,
            "These jobs have no validation speakers to be judged by. Give data.val_speakers, and "
            "do not set trainer.limit_val_batches=0.",
        )
        require(
            epochs in (None, -1) or epochs >= every,
            f"With trainer.max_epochs={epochs}, these jobs end before their first validation.",
        )
        require(
            config["test_checkpoint"] == "best" or not (epochs or 0) % every,
            "The last epoch is tested but not validated. Make trainer.max_epochs a multiple of "
            "trainer.check_val_every_n_epoch.",
        )
        self.data.setup()
        self.model = build_model(config, self.data)

    def validation_metrics(self) -> list[str]:
        trainer = side_trainer(torch.device("cpu"), limit_val_batches=1)
        trainer.validate(self.model, self.data, verbose=False)
        return [name for name in trainer.callback_metrics if name.startswith("val/")]
