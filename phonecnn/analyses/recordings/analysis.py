"""What the network makes of a few recordings, moment by moment."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from phonecnn.analyses.base import Analysis, Rows
from phonecnn.analyses.recordings.excerpts import (
    LONGEST_FILE,
    audio_files,
    corpus_excerpts,
    file_excerpt,
)
from phonecnn.analyses.recordings.following import Followed, follow
from phonecnn.analyses.recordings.hearing import Listener
from phonecnn.analyses.recordings.report import recordings_section
from phonecnn.analyses.workplace import Workplace
from phonecnn.corpus.audio import audio_info
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.errors import require, require_count, require_number
from phonecnn.layers.layer import layer_names
from phonecnn.progress import track
from phonecnn.report.section import Section
from phonecnn.subject.shortage import shortage
from phonecnn.subject.subject import Subject

_OPTION = "analyses.recordings"
_MOST_SECONDS = 120
"""That takes about 5 MB of the page for a model of 13 layers."""


class AllFollowed(NamedTuple):
    followed: list[Followed]
    window: int | None


@dataclass(frozen=True)
class Recordings(Analysis[AllFollowed]):
    """Follows the user's `files`, and so many `sentences` of the corpus, each up to `seconds`."""

    name = "recordings"
    title = "Recordings"
    builds_on = ("dictionary",)

    sentences: int = 3
    seconds: float = 6
    files: Sequence[str | Path] | str | Path | None = None
    layers: Sequence[Any] | None = None

    def __post_init__(self) -> None:
        require_count(f"{_OPTION}.sentences", self.sentences, least=0)
        longest = LONGEST_FILE // SAMPLE_RATE
        require_number(f"{_OPTION}.seconds", self.seconds, least=0.5, below=longest)
        lengths = [min(audio_info(x).num_samples, LONGEST_FILE) for x in audio_files(self.files)]
        total = self.sentences * self.seconds + sum(lengths) / SAMPLE_RATE
        require(total, f"There is nothing to follow. Give {_OPTION}.files, or some sentences.")
        require(
            total <= _MOST_SECONDS,
            f"{_OPTION} would follow {total:.0f} s of audio, and a page holds {_MOST_SECONDS}. "
            "Give fewer files or sentences.",
        )

    def unsupported(self, subject: Subject) -> str | None:
        if not subject.encoder.has_frames and subject.data.classes.phone_set == "words":
            return "The model takes a whole clip of one word, so it has no moments to follow."
        if not self._chosen(subject):
            return "None of the layers has frames in time."
        if shortage(subject.target("phone"), subject.folds):
            return "There are too few tokens for a probe of the phones."
        return None

    def compute(self, subject: Subject) -> AllFollowed:
        return self.compute_in(subject, Workplace())

    def compute_in(self, subject: Subject, workplace: Workplace) -> AllFollowed:
        listener = Listener.of(subject, self._chosen(subject))
        excerpts = [file_excerpt(subject, path) for path in audio_files(self.files)]
        excerpts += corpus_excerpts(subject, self.sentences, self.seconds)
        dictionaries = workplace.earlier.get("dictionary")
        followed = [
            follow(listener, x, dictionaries) for x in track(excerpts, "Following recordings")
        ]
        return AllFollowed(followed, listener.window)

    def sections(self, result: AllFollowed, history: Rows = ()) -> list[Section]:
        return [recordings_section(*result)]

    def _chosen(self, subject: Subject) -> list[str]:
        encoder = subject.encoder
        names = layer_names(self.layers, subject.layers, f"{_OPTION}.layers")
        return [name for name in names if encoder.layer(name).timing or not encoder.has_frames]
