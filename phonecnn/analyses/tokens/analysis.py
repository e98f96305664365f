"""What users need for statistics of their own."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np

from phonecnn.analyses.base import Analysis, Rows
from phonecnn.corpus.labels.textgrid_writing import textgrid_text
from phonecnn.corpus.records import Interval
from phonecnn.data.rows import write_rows
from phonecnn.errors import require
from phonecnn.report.section import Section, Table
from phonecnn.store.own_files import OwnFiles
from phonecnn.subject.predictions import predictions, predictor
from phonecnn.subject.subject import Subject
from phonecnn.subject.token_table import inner_path, token_rows

_EXPORTS = {
    "activations": "activations/<layer>.npy has a row for each row of tables/tokens.csv.",
    "textgrids": "textgrids/ has the labels and the predictions of each recording that was scored.",
}


class Listed(NamedTuple):
    subject: Subject
    rows: list[dict[str, Any]]
    predictor: str | None


@dataclass(frozen=True)
class TokenFiles(Analysis[Listed]):
    """`tables/tokens.csv` and, if asked for, the pooled activations and TextGrids."""

    name = "tokens"
    title = "Tokens"

    activations: bool = False
    textgrids: bool = False

    def __post_init__(self) -> None:
        for option, value in vars(self).items():
            require(isinstance(value, bool), f"Give analyses.tokens.{option} as true or false.")

    @property
    def exports_the_corpus(self) -> bool:
        return self.activations or self.textgrids

    def compute(self, subject: Subject) -> Listed:
        guess = predictions(subject)
        rows = token_rows(subject.token_arrays, subject.corpus.root, guess)
        return Listed(subject, rows, predictor(subject) if (guess >= 0).any() else None)

    def sections(self, result: Listed, history: Rows = ()) -> list[Section]:
        rows = result.rows
        source = (
            f"A prediction is that of {result.predictor}, and only a scored token has one. It is "
            "right if it equals scored_as."
            if result.predictor
            else "There are too few tokens for a probe, so there are no predictions."
        )
        notes = [f"{source} A shareable report leaves this table out."]
        notes += [note for option, note in _EXPORTS.items() if getattr(self, option)]
        # In order, even the phones alone would spell out what was said.
        table = Table("tokens", "Every token", rows, shown=False, private=list(rows[0]))
        return [Section(self.name, self.title, 70, notes=notes, tables=[table])]

    def export(self, result: Listed, folder: Path) -> None:
        if self.activations:
            _write_activations(result.subject, folder)
        if self.textgrids:
            _write_textgrids(result.subject, folder)


def _write_activations(subject: Subject, output: Path) -> None:
    files, folder = OwnFiles(output), output / "activations"
    for layer in subject.encoder.layers:
        vectors = subject.activations(layer)
        blocks = (vectors[start : start + 4096] for start in range(0, len(vectors), 4096))
        with files.writing(folder / f"{quote(layer, safe='')}.npy") as partial:
            write_rows(partial, vectors.shape, np.float32, blocks)


def _write_textgrids(subject: Subject, output: Path) -> None:
    """Write one TextGrid for each recording that has predictions, with tiers for each speaker."""
    tokens, guess = subject.token_arrays, predictions(subject)
    scored = tokens.classes.scored
    files, recordings = OwnFiles(output), defaultdict(list)
    for utterance, own in tokens.by_utterance(np.flatnonzero(guess >= 0)):
        said = [Interval(*tokens.spans[index].tolist(), scored[guess[index]]) for index in own]  # type: ignore[call-arg]
        recordings[utterance.audio].append((utterance, said))
    for audio, parts in recordings.items():
        tiers: dict[str, Any] = {}
        for utterance, said in parts:
            owner = f"{utterance.id.rpartition('#')[2]} - " if len(parts) > 1 else ""
            tiers |= {f"{owner}words": utterance.words} if utterance.words else {}
            tiers |= {f"{owner}phones": utterance.intervals, f"{owner}predictions": said}
        path = output / "textgrids" / inner_path(audio, subject.corpus.root)
        text = textgrid_text(tiers, parts[0][0].num_samples)
        files.write_text(path.with_suffix(".TextGrid"), text)
