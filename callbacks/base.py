"""When an analysis runs, what it is given, and where its result goes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import pytorch_lightning as pl
import torch
from pytorch_lightning.trainer.states import TrainerFn

from phonecnn.data.items import Items
from phonecnn.data.module import SpeechData
from phonecnn.encoders.base import weights_digest
from phonecnn.errors import explain, require, require_count
from phonecnn.layers.capture import evaluating
from phonecnn.progress import console
from phonecnn.report.placing import drop_earlier_sections, results_folder
from phonecnn.report.section import Section
from phonecnn.report.section_files import save_section
from phonecnn.seeding import seeded


@dataclass(frozen=True)
class Subject:
    """What an analysis looks at: a model in eval mode, and a split of held-out speakers."""

    model: Any
    data: SpeechData
    split: str

    @property
    def items(self) -> Items:
        return self.data.items[self.split]


class Analysis(pl.Callback):
    """Runs `analyse` after `test` and `validate`, and after `fit` on the validation speakers.

    Its sections are saved under the trainer's `default_root_dir`, in place of any about other
    weights. With `every_n_epochs`, what `observe` gives during training joins `history`, which
    travels in the checkpoint. An analysis runs on rank 0 alone, with gradients available, and
    leaves the random state as it was. If it fails, training goes on and its section says why.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    run_folder: Path | None = None
    """Set by our own commands, which see to it that the folder holds one model's results."""

    def __init__(self, every_n_epochs: int | None = None, after_fit: bool = True) -> None:
        if every_n_epochs is not None:
            require_count("every_n_epochs", every_n_epochs)
        self.every_n_epochs, self.after_fit = every_n_epochs, after_fit
        self.history: list[dict[str, Any]] = []
        self.error = ""
        self.outdated: dict[str, str] = {}  # By section, what is old in a migrated `history`.

    def analyse(self, subject: Subject) -> list[Section]:
        raise NotImplementedError

    def observe(self, subject: Subject) -> dict[str, Any]:
        """Give tensors and plain values for `history`. The epoch, from 1, is added to them."""
        return {key: value for s in self.analyse(subject) for key, value in s.metrics.items()}

    def check(self, subject: Subject) -> None:
        """Raise a `UserError` if the settings do not fit the model, before any time is spent."""

    def state_dict(self) -> dict[str, Any]:
        return {"history": self.history, "error": self.error, "outdated": self.outdated}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.history, self.error = state_dict["history"], state_dict["error"]
        self.outdated = state_dict.get("outdated", {})

    def on_fit_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        subject = self._subject(trainer, pl_module, "val")
        require(
            len(subject.items) or self.every_n_epochs is None,
            f"{self.title} follows training on the validation speakers, and there are none. "
            "Give data.val_speakers, or set its every_n_epochs to null.",
        )
        with evaluating(pl_module), seeded(0, self.name):
            self.check(subject)

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        epoch = trainer.current_epoch + 1
        due = self.every_n_epochs is not None and epoch % self.every_n_epochs == 0
        if due and trainer.is_global_zero and not self.error:
            with self._guarded(pl_module):
                seen = self.observe(self._subject(trainer, pl_module, "val"))
                self.history.append({"epoch": epoch, **seen})

    def on_train_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if self.after_fit:
            self._conclude(trainer, pl_module, "val")

    def on_validation_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if trainer.state.fn == TrainerFn.VALIDATING:
            self._conclude(trainer, pl_module, "val")

    def on_test_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self._conclude(trainer, pl_module, "test")

    def _subject(self, trainer: Any, model: pl.LightningModule, split: str) -> Subject:
        return Subject(model, trainer.datamodule, split)

    def _conclude(self, trainer: pl.Trainer, model: pl.LightningModule, split: str) -> None:
        subject = self._subject(trainer, model, split)
        if not trainer.is_global_zero or not len(subject.items):
            return
        folder, origin = self.run_folder, {}
        if folder is None:
            folder = self._own_folder(Path(trainer.default_root_dir))
            origin = {"analysis": self.name, "weights": weights_digest(model)}
        earlier, self.error, sections = self.error, "", []
        with self._guarded(model):
            sections = self.analyse(subject)
        if self.error:
            sections = [Section(self.name, self.title, order=50, error=self.error)]
        elif earlier:
            note = f"Following the training stopped early. {earlier}"
            sections[0] = replace(sections[0], notes=[note, *sections[0].notes])
        self.error = earlier
        if origin:
            drop_earlier_sections(folder, **origin)
        for section in sections:
            marked = replace(section, synthetic=subject.data.corpus.synthetic, origin=origin)
            save_section(folder, replace(marked, outdated=self.outdated.get(section.name, "")))

    def _own_folder(self, root: Path) -> Path:
        """Choose where the results go under a user's own Trainer."""
        if (folder := results_folder(root, drawn=False)) != root:
            console.print(f"{root} holds other results, so those of {self.title} go to {folder}.")
        return folder

    @contextmanager
    def _guarded(self, model: pl.LightningModule) -> Iterator[None]:
        try:
            with torch.inference_mode(False), evaluating(model), seeded(0, self.name):
                yield
        except Exception as error:
            self.error = explain(error)
            console.print(f"{self.title} failed: {self.error}")
