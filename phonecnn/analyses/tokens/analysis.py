"""What users need for statistics of their own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from phonecnn.analyses.base import Analysis, Rows
from phonecnn.analyses.tokens.files import (
    write_activations,
    write_textgrids,
)
from phonecnn.errors import require
from phonecnn.report.section import Section, Table
from phonecnn.subject.subject import Subject
from phonecnn.subject.token_table import token_rows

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

    def compute(self, subject: Subject) -> Listed:
        guess = subject.predictions
        rows = token_rows(subject.token_arrays, subject.corpus.root, guess)
        return Listed(subject, rows, subject.predictor if (guess >= 0).any() else None)

    def sections(self, result: Listed, history: Rows = ()) -> list[Section]:
        rows, predictor = result.rows, result.predictor
        predictions = (
            f"A prediction is that of {predictor}, and only a scored token has one. It is right if "
            "it equals scored_as."
            if predictor
            else "There are too few tokens for a probe, so there are no predictions."
        )
        notes = [f"{predictions} A shareable report leaves this table out."]
        notes += [note for option, note in _EXPORTS.items() if getattr(self, option)]
        # In order, even the phones alone would spell out what was said.
        table = Table("tokens", "Every token", rows, shown=False, private=list(rows[0]))
        return [Section(self.name, self.title, 70, notes=notes, tables=[table])]

    def export(self, result: Listed, folder: Path) -> None:
        if self.activations:
            write_activations(result.subject, folder)
        if self.textgrids:
            write_textgrids(result.subject, folder)
