"""The Lightning callback, which decides when analyses run and where their results go."""

from collections.abc import Mapping, Sequence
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
from phonecnn.layers.modes import analysing
from phonecnn.progress import console
from phonecnn.report.placing import drop_earlier_sections, results_folder
from phonecnn.subject.subject import Subject


class Analyze(pl.Callback):
    """Runs an analysis, or a list of them, after `test` and `validate`, and after `fit`.

    Only after `test` are the test speakers scored, except that the KL always uses them. The
    sections are saved under the trainer's `default_root_dir`, in place of any about other weights.
    With `every_n_epochs`, or in its place `every_n_steps` of the optimiser, each analysis also
    follows the training on the validation speakers, and its history travels in the checkpoint.
    Analyses run on rank 0 alone. If one fails, training goes on. If none suits the model, training
    is refused, unless they are not `required`.
    """

    def __init__(
        self,
        analysis: Analysis | Sequence[Analysis],
        every_n_epochs: int | None = None,
        after_fit: bool = True,
        required: bool = True,
        every_n_steps: int | None = None,
    ) -> None:
        for name, count in (("every_n_epochs", every_n_epochs), ("every_n_steps", every_n_steps)):
            if count is not None:
                require_count(name, count)
        self.analyses = as_analyses(analysis if isinstance(analysis, list | tuple) else [analysis])
        self.every_n_epochs = None if every_n_steps else every_n_epochs
        self.every_n_steps, self.after_fit, self.required = every_n_steps, after_fit, required
        self.histories = {each.name: History() for each in self.analyses}
        self.reading: Mapping[str, Any] = {}
        """The `data.*` options, with which a probe's further tiers are read."""
        self._reasons: dict[str, str] = {}
        self._used = False
        self._step = 0
        self._epoch: float = 0

    @property
    def follows(self) -> bool:
        return bool(self.every_n_epochs or self.every_n_steps)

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
        if self.follows:
            followed = self._subject(trainer, pl_module, "val")
            require(
                followed.items,
                f"{self.analyses[0].title} follows training on the validation speakers, and there "
                "are none. Give data.val_speakers, or set its every_n_epochs and every_n_steps to "
                "null.",
            )
            check_analyses(followed, self.analyses)
        require(
            not self.required or any(each.name not in self._reasons for each in self.analyses),
            f"{self.analyses[0].title} cannot run. {self._reasons.get(self.analyses[0].name)}",
        )

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self._step, self._epoch = trainer.global_step, trainer.current_epoch
        if trainer.global_step == 0:
            self._log_step(trainer, self._follow(trainer, pl_module, 0, self._spanning(trainer)))

    def on_train_batch_end(
        self, trainer: pl.Trainer, pl_module: Any, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        # A batch may take no step, as when gradients accumulate, or one for each optimiser.
        before, self._step = self._step, trainer.global_step
        if self.every_n_steps and self._step // self.every_n_steps > before // self.every_n_steps:
            epoch = round(trainer.current_epoch + (batch_idx + 1) / trainer.num_training_batches, 4)
            self._log_step(trainer, self._follow(trainer, pl_module, epoch, self.analyses))

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        epoch, batches = trainer.current_epoch + 1, trainer.num_training_batches
        done = trainer.fit_loop.epoch_loop.batch_progress.current.completed
        cut_short = 0 < done / batches < 1 and not trainer.is_last_batch
        self._epoch = round(epoch - 1 + done / batches, 4) if cut_short else epoch
        if self.every_n_epochs and epoch % self.every_n_epochs == 0:
            if curves := self._follow(trainer, pl_module, self._epoch, self.analyses):
                pl_module.log_dict(curves, rank_zero_only=True)
        elif trainer.should_stop or epoch == trainer.max_epochs or self._step == trainer.max_steps:
            self.follow_to_the_end(trainer, pl_module)

    def follow_to_the_end(self, trainer: pl.Trainer, model: pl.LightningModule) -> None:
        """Observe a training's last weights, unless that has been done.

        Early stopping decides after this callback's `on_train_epoch_end`, so whoever then writes
        the last checkpoint calls this first.
        """
        self._log_step(trainer, self._follow(trainer, model, self._epoch, self._spanning(trainer)))

    def on_train_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self.follow_to_the_end(trainer, pl_module)
        if self.after_fit:
            self._conclude(trainer, pl_module, "val")

    def on_validation_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if trainer.state.fn == TrainerFn.VALIDATING:
            self._conclude(trainer, pl_module, "val")

    def on_test_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self._conclude(trainer, pl_module, "test")

    def _subject(self, trainer: Any, model: Any, split: str) -> Subject:
        with analysing(model, 0, "measuring"):  # In mid-epoch, no random number may be used up.
            encoder, data = encoder_of(model), trainer.datamodule
        require(isinstance(data, SpeechData), "Analyses need one of phonecnn's data modules.")
        return Subject(encoder, data, split, seed=model.seed, reading=self.reading)

    def _spanning(self, trainer: pl.Trainer) -> list[Analysis]:
        """Give the analyses that want a training's ends, and have not seen the present step."""
        last = {name: x.rows[-1].get("step") for name, x in self.histories.items() if x.rows}
        unseen = [each for each in self.analyses if last.get(each.name) != trainer.global_step]
        return [each for each in unseen if each.spans_training and self.follows]

    def _follow(
        self, trainer: pl.Trainer, model: Any, epoch: float, analyses: Sequence[Analysis]
    ) -> dict[str, float]:
        """Add a row to the history of each of these analyses, and give the values to log."""
        curves: dict[str, float] = {}
        analyses = [each for each in analyses if each.name not in self._reasons]
        if analyses and trainer.is_global_zero:
            subject = self._subject(trainer, model, "val")
            for analysis in analyses:
                history = self.histories[analysis.name]
                follow(subject, analysis, history, epoch=epoch, step=trainer.global_step)
                curves |= {} if history.error else analysis.curves(history.rows[-1])
        return curves

    def _log_step(self, trainer: pl.Trainer, curves: dict[str, float]) -> None:
        """Go to the loggers directly, since Lightning passes on only every so many steps."""
        for logger in trainer.loggers if curves else ():
            logger.log_metrics(dict(curves), trainer.global_step)

    def _conclude(self, trainer: pl.Trainer, model: pl.LightningModule, split: str) -> None:
        if trainer.is_global_zero and len((subject := self._subject(trainer, model, split)).items):
            root = Path(trainer.default_root_dir)
            if (folder := results_folder(root, drawn=False)) != root:
                console.print(f"{root} holds other results, so these go to {folder}.")
            self._save(subject, folder, weights_digest(model), trainer.loggers)

    def _save(self, subject: Subject, folder: Path, weights: str, loggers: Sequence[Any]) -> None:
        origin = {"analysis": self.state_key, "weights": weights}
        drop_earlier_sections(folder, **origin)
        run_analyses(subject, self.analyses, folder, self.histories, origin, loggers)


class Named(Analyze):
    """The callback of one `kind` of analysis, whose options it takes as its own."""

    kind: ClassVar[type[Analysis]]

    def __init__(
        self,
        *values: Any,
        every_n_epochs: int | None = None,
        after_fit: bool = True,
        required: bool = True,
        every_n_steps: int | None = None,
        **options: Any,
    ) -> None:
        analysis = self.kind(*values, **options)
        super().__init__(analysis, every_n_epochs, after_fit, required, every_n_steps)
