"""What a run notes of its corpus, so that it knows the recordings wherever they turn up."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from phonecnn.corpus.records import Corpus, Mark
from phonecnn.errors import UserError
from phonecnn.store.cache import cached_folder
from phonecnn.store.run_folder import RunFolder


@dataclass(frozen=True)
class CorpusRecord:
    """A run's marks, and its speaker table as CSV text with the digest of the user's file."""

    marks: tuple[Mark, ...]
    table: str = ""
    table_digest: str = ""

    def table_file(self) -> Path:
        def build(folder: Path) -> None:
            (folder / "speakers.csv").write_text(self.table, encoding="utf-8")

        return cached_folder("speakers", {"table": self.table}, build) / "speakers.csv"


def corpus_record(corpus: Corpus) -> dict[str, Any]:
    """Give the content of a run's `corpus.json`, which names speakers and files."""
    stored = [name for name in Mark._fields if name != "path"]
    recordings = [{name: getattr(mark, name) for name in stored} for mark in corpus.marks]
    table, digest = corpus.speaker_table
    return {"recordings": recordings, "speaker_table": table, "speaker_table_digest": digest}


def read_corpus_record(run: RunFolder) -> CorpusRecord | None:
    if (saved := run.read_corpus_record()) is None:
        return None
    try:
        marks = tuple(Mark(**each) for each in saved["recordings"])
        return CorpusRecord(marks, saved["speaker_table"], saved["speaker_table_digest"])
    except (KeyError, TypeError):
        raise UserError(f"{run.corpus_file} is damaged. Restore it from a copy.") from None
