"""A training step of each model, through the train command's own trainer and through stock code."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from torch.utils.flop_counter import FlopCounterMode

from benchmarks import stock
from benchmarks.timing import Row, StepClock, matrix_rate
from phonecnn.building import build
from phonecnn.run.config.arguments import Arguments
from phonecnn.run.config.composing import single_config
from phonecnn.run.job.assembling import training_trainer
from phonecnn.run.job.checkpointing import Checkpoints
from phonecnn.run.job.epoch_log import EpochLog
from phonecnn.run.sources.data import open_data
from phonecnn.store.run_folder import RunFolder

ROUNDS, EPOCHS = 2, 3


@dataclass(frozen=True)
class Race:
    """The two take turns. A fit's first epoch, with its start-up, is shown apart."""

    device: str
    graphs: bool = True

    def run(
        self, job: str, make_stock: Callable[..., stock.Job], *overrides: str, copies: int = 1
    ) -> Row:
        fixed = [f"trainer.accelerator={self.device}", "trainer.limit_val_batches=0"]
        fixed.append(f"model.cuda_graph={self.graphs and self.device == 'cuda'}")
        config = single_config(
            "train", Arguments([*overrides, *fixed, f"trainer.max_epochs={EPOCHS}"])
        )
        assert config
        data = open_data(config)
        data.setup()

        def model() -> Any:
            return build("model", config["model"], front_end=data.front_end, classes=data.classes)

        ours, theirs = [], []
        for _ in range(ROUNDS):
            theirs.append(self._stock(*make_stock(model(), data)))
            ours.append(self._ours(model(), data, config))
        first, steady = (
            [median(ms for epochs in side for ms in epochs[part]) for side in (theirs, ours)]
            for part in (slice(1), slice(1, None))
        )
        floor = copies * _flops(*make_stock(model(), data)) / matrix_rate(self.device)
        note = f"{copies * first[0] / first[1]:.1f}x in the first epoch"
        return Row(job, copies * steady[0], steady[1], floor, note)

    def _ours(self, model: pl.LightningModule, data: Any, config: dict[str, Any]) -> list[float]:
        with TemporaryDirectory() as name:
            clock, folder = StepClock(), RunFolder(Path(name))
            callbacks = [clock, EpochLog(), Checkpoints(folder)]
            training_trainer(config["trainer"], folder.path, callbacks, None).fit(model, data)
        return clock.epochs

    def _stock(self, module: pl.LightningModule, loader: Any) -> list[float]:
        torch.backends.cudnn.deterministic, clock = False, StepClock()
        trainer = pl.Trainer(
            accelerator=self.device,
            devices=1,
            max_epochs=EPOCHS,
            callbacks=[clock],
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            plugins=[LightningEnvironment()],
        )
        trainer.fit(module, loader)
        return clock.epochs


def _flops(module: Any, loader: Any) -> int:
    inputs, targets = next(iter(loader))
    with FlopCounterMode(display=False) as counter:
        module.loss(module.network(inputs), targets).backward()
    return counter.get_total_flops()


def phone(device: str) -> Iterator[Row]:
    size = f"data.per_class={1000 if device == 'cuda' else 160}"
    yield Race(device).run("phone_cnn step", stock.phone_job, size)
    if device == "cuda":
        plain = Race(device, graphs=False)
        yield plain.run("phone_cnn step, no CUDA graph", stock.phone_job, size)
        half = "trainer.precision=16-mixed"
        yield replace(plain.run("phone_cnn step, float16", stock.phone_job, size, half), floor=None)
    # Where bfloat16 is emulated, a step takes ten times as long.
    if device == "cpu" and torch.cpu._is_avx512_bf16_supported():
        half = "trainer.precision=bf16-mixed"
        row = Race(device).run("phone_cnn step, bfloat16", stock.phone_job, size, half)
        yield replace(row, floor=None)


def keyword(device: str) -> Iterator[Row]:
    size = [
        "data.synthetic_speakers=24",
        f"data.synthetic_utterances={12 if device == 'cuda' else 3}",
    ]
    rows = []
    for n_h in (2, 4, 8, 16, 32):
        options = ["model=keyword_cnn", f"model.n_h={n_h}", *size]
        rows.append(Race(device).run(f"keyword_cnn step, n_h={n_h}", stock.keyword_job, *options))
        yield rows[-1]
    sums = {part: sum(getattr(row, part) for row in rows) for part in ("stock", "ours", "floor")}
    yield replace(rows[0], job="keyword_cnn, the five together", note="", **sums)


def autoencoders(device: str) -> Iterator[Row]:
    options = ["model=tanh_ae", "model.optimizer=adam", "trainer.precision=32-true"]
    options += ["data.batch_size=256", "data.max_frames=16384", "data.iterations=64"]
    yield Race(device).run("16 autoencoders, Adam step", stock.autoencoder_job, *options, copies=16)
