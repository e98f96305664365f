"""Analyses as a callback for a user's own LightningModule."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytorch_lightning as pl

from phonecnn.analyses.base import Analysis
from phonecnn.analyses.causes.analysis import LayerRemoval
from phonecnn.analyses.continua.analysis import Continua
from phonecnn.analyses.profile.analysis import LayerProfile
from phonecnn.analyses.selectivity.analysis import UnitSelectivity
from phonecnn.analyses.tokens.analysis import TokenFiles
from phonecnn.corpus.capping import cap_utterances
from phonecnn.data.tokens import TokenData
from phonecnn.encoders.base import weights_digest
from phonecnn.encoders.own import OwnEncoder, PerLayer
from phonecnn.layers.modes import analysing
from phonecnn.progress import console
from phonecnn.report.placing import results_folder
from phonecnn.report.section_files import save_section
from phonecnn.report.sections.corpus import corpus_section
from phonecnn.report.writing import clear_files, write_report
from phonecnn.subject.options import ProbeSettings
from phonecnn.subject.subject import Subject

from .analyze import Analyze

_USUAL: list[Analysis] = [
    LayerProfile(),
    UnitSelectivity(),
    LayerRemoval(),
    Continua(),
    TokenFiles(),
]


class AnyModel(Analyze):
    """Writes a report into the trainer's `default_root_dir` after `fit`, `validate` and `test`.

    The module's `forward` takes waveforms; see `OwnEncoder`. It may train on any data, since this
    reads a corpus of its own from `root`, with the further keywords of `CorpusSource`. The report
    scores that corpus's test speakers. `targets` and `method` are the options of `probes`. If the
    trainer's folder holds files that the report would overwrite, it goes into `phonecnn-report`.
    """

    def __init__(
        self,
        root: str | Path | None,
        layers: Sequence[str],
        frame_rate: PerLayer,
        first_frame_ms: PerLayer = None,
        analyses: Sequence[Analysis] | None = None,
        targets: Sequence[str] | None = None,
        max_utterances: int | None = None,
        after_fit: bool = True,
        method: str = ProbeSettings.method,
        every_n_epochs: int | None = None,
        seed: int = 0,
        every_n_steps: int | None = None,
        **corpus: Any,
    ) -> None:
        super().__init__(analyses or _USUAL, every_n_epochs, after_fit, every_n_steps=every_n_steps)
        self.layers, self.frame_rate, self.first_frame_ms = layers, frame_rate, first_frame_ms
        self.probing, self.reading = ProbeSettings(targets, method=method), corpus
        self.data = data = TokenData(seed, max_utterances, root=root and str(root), **corpus)
        data.corpus, data.splits = cap_utterances(data.corpus, data.splits, max_utterances)
        data.setup()

    def _subject(self, trainer: Any, model: Any, split: str) -> Subject:
        seed = self.data.seed
        with analysing(model, seed, "measuring"):
            encoder = OwnEncoder(model, self.layers, self.frame_rate, self.first_frame_ms)
        # Weights that are still being trained would fill the cache with vectors used only once.
        subject = Subject(encoder, self.data, split, self.probing, seed=seed, reading=self.reading)
        return replace(subject, cache=False)

    def _conclude(self, trainer: pl.Trainer, model: pl.LightningModule, split: str) -> None:
        if trainer.is_global_zero:
            folder = results_folder(Path(trainer.default_root_dir), drawn=True)
            clear_files(folder, [])
            origin = {"analysis": self.state_key, "weights": weights_digest(model)}
            subject = self._subject(trainer, model, "test")
            self._save(subject, folder, origin["weights"], trainer.loggers)
            save_section(folder, replace(corpus_section(self.data), origin=origin))
            console.print(f"Report: {write_report(folder)}")
