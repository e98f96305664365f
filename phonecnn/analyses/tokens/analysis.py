"""What users need for statistics of their own."""

from dataclasses import dataclass

from phonecnn.analyses.base import Question
from phonecnn.analyses.tokens.files import (
    tokens_section,
    write_activations,
    write_textgrids,
)
from phonecnn.errors import require
from phonecnn.report.section import Section
from phonecnn.subject.subject import Inquiry


@dataclass(frozen=True)
class TokenFiles(Question):
    """`tables/tokens.csv` and, if asked for, the pooled activations and TextGrids."""

    name = "tokens"
    title = "Tokens"

    activations: bool = False
    textgrids: bool = False

    def __post_init__(self) -> None:
        for option, value in vars(self).items():
            require(isinstance(value, bool), f"Give analyses.tokens.{option} as true or false.")

    def ask(self, inquiry: Inquiry) -> list[Section]:
        writers = [write_activations] * self.activations + [write_textgrids] * self.textgrids
        return [tokens_section(inquiry, [write(inquiry) for write in writers])]
