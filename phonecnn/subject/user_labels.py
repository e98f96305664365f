"""A user's speaker columns and tiers, found by the name of a target. It needs no torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from phonecnn.corpus.formats import FORMATS
from phonecnn.corpus.reading import has_tier, read_corpus
from phonecnn.corpus.records import Corpus
from phonecnn.errors import UserError, require
from phonecnn.subject.options import BUILT_IN

_READING = ("labels", "format", "speaker_pattern", "speakers", "keep_sa", "skip_bad")


@dataclass(frozen=True)
class UserLabels:
    """`reading` holds the `data.*` options with which the corpus was read."""

    corpus: Corpus
    reading: Mapping[str, Any]

    def heading(self, name: str) -> str | None:
        """Find the speaker column of this name, whatever its case."""
        alike = (each for each in self._columns if each.casefold() == name.casefold())
        return name if name in self._columns else next(alike, None)

    def cells(self, heading: str) -> dict[str, str | None]:
        """Give the cells that are not empty, by speaker."""
        cells = {k: row.get(heading, "") for k, row in self.corpus.speaker_columns.items()}
        return {speaker: cell for speaker, cell in cells.items() if cell != ""}

    def has_tier(self, name: str) -> bool:
        options = {key: self.reading.get(key) for key in ("labels", "format")}
        return self._has_tiers and has_tier(self.corpus.root, name, **options)

    def tier(self, name: str) -> Corpus:
        """Give the corpus with this tier's intervals, or else say what targets there are."""
        choices = ", ".join([*BUILT_IN, *self._columns])
        unknown = (
            f"The probe target {name!r} is not one of {choices}, nor a tier of every TextGrid."
        )
        require(self._has_tiers, f"{unknown} Choose one of those.")
        options = {key: self.reading[key] for key in _READING if key in self.reading}
        try:
            return read_corpus(
                self.corpus.root, tier=name, phone_set="other", of_phones=False, **options
            )
        except UserError as error:
            reason = str(error).partition(" Name the phone tier")[0]
            raise UserError(f"{unknown} {reason}") from None

    @property
    def _columns(self) -> list[str]:
        return sorted({column for each in self.corpus.speaker_columns.values() for column in each})

    @property
    def _has_tiers(self) -> bool:
        return self.corpus.format in FORMATS and FORMATS[self.corpus.format].has_tiers
