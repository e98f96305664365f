"""The questions of `analyze.py`, as a callback for a user's own LightningModule."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
from torch import nn

from phonecnn.analyses.base import Question, ask_all
from phonecnn.analyses.causes.analysis import Removal
from phonecnn.analyses.continua.analysis import Continua
from phonecnn.analyses.profile.analysis import Layers
from phonecnn.analyses.selectivity.analysis import Units
from phonecnn.analyses.tokens.analysis import TokenFiles
from phonecnn.corpus.capping import cap_utterances
from phonecnn.data.tokens import TokenData, Tokens
from phonecnn.encoders.own import OwnEncoder, PerLayer
from phonecnn.layers.capture import evaluating
from phonecnn.progress import console
from phonecnn.report.placing import results_folder
from phonecnn.report.section import Section
from phonecnn.report.sections.corpus import corpus_section
from phonecnn.report.writing import clear_files, write_report
from phonecnn.store.cache import scratch_folder
from phonecnn.subject.subject import TARGETS, Inquiry, ProbeSettings

from .base import Analysis, Subject


class AnyModel(Analysis):
    """Writes a report into the trainer's `default_root_dir` after `fit`, `validate` and `test`.

    The module's `forward` takes waveforms; see `OwnEncoder`. It may train on any data, since this
    reads a corpus of its own from `root`, with the further keywords of `CorpusSource`. `targets`
    and `method` are `probes.targets` and `probes.method`. If the trainer's folder holds files that
    the report would overwrite, it goes into `phonecnn-report` there.
    """

    name = "profile"
    title = "Layer profile"

    def __init__(
        self,
        root: str | Path | None,
        layers: Sequence[str],
        frame_rate: PerLayer,
        first_frame_ms: PerLayer = None,
        questions: Sequence[Question] | None = None,
        targets: Sequence[str] = TARGETS,
        max_utterances: int | None = None,
        after_fit: bool = True,
        method: str = ProbeSettings.method,
        **corpus: Any,
    ) -> None:
        super().__init__(after_fit=after_fit)
        self.layers, self.frame_rate, self.first_frame_ms = layers, frame_rate, first_frame_ms
        self.questions = questions or [Layers(), Units(), Removal(), Continua(), TokenFiles()]
        self.settings, self.reading = ProbeSettings(targets, method=method), corpus
        self.data = data = TokenData(root=root and str(root), **corpus)
        data.corpus, data.splits = cap_utterances(data.corpus, data.splits, max_utterances)
        data.setup()
        self._folder = Path()

    def check(self, subject: Subject) -> None:
        with evaluating(subject.model):
            self._inquiry(subject.model, self._folder).targets  # noqa: B018 (checks them)

    def analyse(self, subject: Subject) -> list[Section]:
        with scratch_folder() as scratch:
            inquiry = self._inquiry(subject.model, scratch)
            return [*ask_all(inquiry, self.questions), corpus_section(self.data)]

    def _inquiry(self, model: nn.Module, scratch: Path) -> Inquiry:
        encoder = OwnEncoder(model, self.layers, self.frame_rate, self.first_frame_ms)
        given = self.data.corpus, Tokens.of(self.data), self._folder, scratch
        # Weights that are still being trained would fill the cache with vectors used only once.
        return Inquiry(encoder, *given, self.settings, self.reading, cache=False)

    def _subject(self, trainer: Any, model: pl.LightningModule, split: str) -> Subject:
        return Subject(model, self.data, "test")

    def _own_folder(self, root: Path) -> Path:
        self._folder = results_folder(root, drawn=True)
        clear_files(self._folder, [])
        return self._folder

    def _conclude(self, trainer: pl.Trainer, model: pl.LightningModule, split: str) -> None:
        self._folder = self.run_folder or self._folder
        super()._conclude(trainer, model, split)
        if trainer.is_global_zero:
            console.print(f"Report: {write_report(self._folder)}")
