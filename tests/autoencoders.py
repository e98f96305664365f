"""Small autoencoder runs for tests."""

import pytorch_lightning as pl

from phonecnn.data.frames import FrameData
from phonecnn.run.job.assembling import quieten_lightning
from tests.commands import QUICK, SMALL_CORPUS

SMALL = [*SMALL_CORPUS, *QUICK, "model.members=3", "data.max_frames=256", "trainer.max_epochs=4"]
SPARSE = [*SMALL, "model=sparse_ae", "callbacks.kl.min_frames=40", "callbacks.kl.em_steps=3"]
TANH = [
    *SMALL,
    "model=tanh_ae",
    "callbacks.morphing.fit_frames=256",
    "callbacks.morphing.score_frames=256",
    "callbacks.morphing.iterations=30",
]


def small_data(**options):
    options = {"max_frames": 256, "iterations": 5} | options
    data = FrameData(synthetic_speakers=6, synthetic_utterances=2, **options)
    data.setup()
    return data


def trainer(folder, epochs, callbacks=(), **options):
    quieten_lightning()
    return pl.Trainer(
        **{"accelerator": "cpu", "devices": 1, "precision": "64-true"} | options,
        max_epochs=epochs,
        callbacks=list(callbacks),
        default_root_dir=folder,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        num_sanity_val_steps=0,
    )
