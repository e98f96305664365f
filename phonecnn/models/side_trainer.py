"""A trainer for work beside a job's own training."""

from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment


def side_trainer(device: torch.device, logger: Any = False, **options: Any) -> pl.Trainer:
    """Make a quiet trainer on one device, by default in float32."""
    return pl.Trainer(
        accelerator=device.type,
        devices=[device.index or 0] if device.type == "cuda" else 1,
        enable_checkpointing=False,
        enable_progress_bar=False,
        plugins=[LightningEnvironment()],
        logger=logger,
        **options,
    )
