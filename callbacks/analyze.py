"""The Lightning callback, which decides when analyses run and where their results go."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import pytorch_lightning as pl
from pytorch_lightning.trainer.states import TrainerFn

from phonecnn.analyses.base import Analysis
from phonecnn.analyses.runner import History, as_analyses, check_analyses, follow, run_analyses
from phonecnn.data.module import SpeechData
from phonecnn.encoders.base import weights_digest
from phonecnn.encoders.families import encoder_of
from phonecnn.errors import require, require_count
from phonecnn.progress import console
from phonecnn.report.placing import drop_earlier_sections, results_folder
from phonecnn.subject.subject import Subject


class Analyze(pl.Callback):
    """Runs an analysis, or a list of them, after `test` and `validate`, and after `fit`.

    Only after `test` are the test speakers scored, except that the KL always uses them. The
    sections are saved under the trainer's `default_root_dir`, in place of any about other weights.
    With `every_n_epochs`, each analysis also follows the training on the validation speakers, and
    its history travels in the checkpoint. Analyses run on rank 0 alone. If one fails, training
    goes on. If none suits the model, training is refused, unless they are not `required`.
    """

    def __init__(
        self,
        analysis: Analysis | Sequence[Analysis],
        every_n_epochs: int | None = None,
        after_fit: bool = True,
        required: bool = True,
    ) -> None:
        if every_n_epochs is not None:
            require_count("every_n_epochs", every_n_epochs)
        self.analyses = as_analyses(analysis if isinstance(analysis, list | tuple) else [analysis])
        self.every_n_epochs, self.after_fit, self.required = every_n_epochs, after_fit, required
        self.histories = {each.name: History() for each in self.analyses}
        self._reasons: dict[str, str] = {}
        self._used = False

    @property
    def state_key(self) -> str:
        kind = type(self).__name__
        return f"{kind}({', '.join(self.histories)})" if kind == "Analyze" else kind

    def state_dict(self) -> dict[str, Any]:
        return {name: vars(history) for name, history in self.histories.items()}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.histories |= {k: History(**x) for k, x in state_dict.items() if k in self.histories}
        self._used = False

    def on_fit_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if self._used and trainer.current_epoch == 0:  # Those rows are of another training.
            self.histories = {each.name: History() for each in self.analyses}
        self._used = True
        self._reasons = check_analyses(self._subject(trainer, pl_module, "test"), self.analyses)
        if self.every_n_epochs:
            followed = self._subject(trainer, pl_module, "val")
            require(
                followed.items,
                f"{self.analyses[0].title} follows training on the validation speakers, and there "
                "are none. Give data.val_speakers, or set its every_n_epochs to null.",
            )
            check_analyses(followed, self.analyses)
        require(
            not self.required or any(each.name not in self._reasons for each in self.analyses),
            f"{self.analyses[0].title} cannot run. {self._reasons.get(self.analyses[0].name)}",
        )

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        epoch = trainer.current_epoch + 1
        if self.every_n_epochs and epoch % self.every_n_epochs == 0 and trainer.is_global_zero:
            self._follow(trainer, pl_module, epoch)
            for analysis in self.analyses:
                rows = self.histories[analysis.name].rows
                if rows and rows[-1]["epoch"] == epoch:
                    pl_module.log_dict(analysis.curves(rows[-1]), rank_zero_only=True)

    def on_train_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if self.after_fit:
            self._conclude(trainer, pl_module, "val")

    def on_validation_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if trainer.state.fn == TrainerFn.VALIDATING:
            self._conclude(trainer, pl_module, "val")

    def on_test_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self._conclude(trainer, pl_module, "test")

    def _subject(self, trainer: Any, model: Any, split: str) -> Subject:
        encoder, data = encoder_of(model), trainer.datamodule
        require(isinstance(data, SpeechData), "Analyses need one of phonecnn's data modules.")
        return Subject(encoder, data, split, seed=model.seed)

    def _follow(self, trainer: pl.Trainer, model: pl.LightningModule, epoch: int) -> None:
        subject = self._subject(trainer, model, "val")
        for analysis in self.analyses:
            if analysis.name not in self._reasons:
                follow(subject, analysis, self.histories[analysis.name], epoch)

    def _conclude(self, trainer: pl.Trainer, model: pl.LightningModule, split: str) -> None:
        if trainer.is_global_zero and len((subject := self._subject(trainer, model, split)).items):
            root = Path(trainer.default_root_dir)
            if (folder := results_folder(root, drawn=False)) != root:
                console.print(f"{root} holds other results, so these go to {folder}.")
            self._save(subject, folder, weights_digest(model))

    def _save(self, subject: Subject, folder: Path, weights: str) -> None:
        origin = {"analysis": self.state_key, "weights": weights}
        drop_earlier_sections(folder, **origin)
        run_analyses(subject, self.analyses, folder, self.histories, origin)


class Named(Analyze):
    """The callback of one `kind` of analysis, whose options it takes as its own."""

    kind: ClassVar[type[Analysis]]

    def __init__(
        self,
        *values: Any,
        every_n_epochs: int | None = None,
        after_fit: bool = True,
        required: bool = True,
        **options: Any,
    ) -> None:
        super().__init__(self.kind(*values, **options), every_n_epochs, after_fit, required)
