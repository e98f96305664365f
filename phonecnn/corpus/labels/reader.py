"""The interface of a label format: a `Reader` turns files into an `Entry` for each recording."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple, TypeVar

from phonecnn.corpus.audio import AudioInfo
from phonecnn.corpus.files import File, path_parts
from phonecnn.corpus.labels.tier_choice import choose_tracks
from phonecnn.corpus.labels.tiers import Span, Tier, Track
from phonecnn.errors import UserError
from phonecnn.phonetics.folding import judge_phone_set
from phonecnn.phonetics.marks import is_silence

T = TypeVar("T")


class Request(NamedTuple):
    """What is known of a recording when its labels are read.

    `tier` is the user's name for the phone tier, and `listed` holds the speaker table's tiers.
    """

    audio: File
    info: AudioInfo
    tier: str | None
    listed: Collection[str]

    def choose(self, path: Path, tiers: list[Tier]) -> list[Track]:
        return choose_tracks(path, tiers, self.tier, self.listed)


class Entry(NamedTuple):
    """One recording's labels. `read` gives them in seconds, or raises for this recording alone."""

    file: File
    read: Callable[[Request], list[Track]]


class NoPhonesError(UserError):
    """A sound file that holds something other than phones. It matters only if no other has them."""


@dataclass
class Search:
    """What a reader may look at, and what it could not use.

    `files` are all that were found, and `stems` counts the recordings' names, case-folded. With
    `any_labels`, an inventory that looks like words is taken as it is. `faults` holds the files
    that could not be read, and `unusable` pairs of a reason and an utterance.
    """

    files: list[File]
    stems: Counter[str]
    any_labels: bool
    faults: dict[File, UserError] = field(default_factory=dict)
    unusable: list[tuple[str, str]] = field(default_factory=list)

    def parsed(
        self, files: Iterable[File], parse: Callable[[File], T | None]
    ) -> Iterator[tuple[File, T]]:
        """Give the files that `parse` finds something in, and keep its errors in `faults`."""
        for file in files:
            try:
                content = parse(file)
            except UserError as error:
                self.faults[file] = error.with_traceback(None)
            else:
                if content:
                    yield file, content

    def namesakes(self, recording: str) -> int:
        """Count the audio files that have the name in which a path ends."""
        return self.stems[path_parts(recording)[-1].casefold()]

    def are_phones(self, file: File, spans: Iterable[Span], kind: str) -> bool:
        """Judge labels whose format does not say what they are. Words go into `faults`."""
        if self.any_labels or not _look_like_words(spans):
            return True
        self.faults[file] = NoPhonesError(
            f"{file.path} is a word-level {kind}, and phones are needed. Export a phone-level one "
            "or, if these labels are the classes, add data.phone_set=other."
        )
        return False


Reader = Callable[[list[File], Search], Iterable[Entry]]


def file_by_file(
    read: Callable[[Path, Request], list[Track]], fits: Callable[[Path], object] = bool
) -> Reader:
    """Make the reader of a format with a file for each recording. `fits` tells its files."""

    def reader(files: list[File], search: Search) -> Iterator[Entry]:
        for file, _ in search.parsed(files, lambda file: fits(file.path)):
            yield Entry(file, partial(read, file.path))

    return reader


def settled(file: File, result: list[Track] | UserError) -> Entry:
    """Make the entry of labels that have been read already, or that could not be."""

    def read(request: Request) -> list[Track]:
        if isinstance(result, UserError):
            raise result
        return result

    return Entry(file, read)


def _look_like_words(spans: Iterable[Span]) -> bool:
    """Say whether labels are too many, too long to write or too long to say to be phones."""
    speech = [span for span in spans if not is_silence(span.label)]
    counts = Counter(span.label for span in speech)
    if not speech or judge_phone_set(counts) == "arpabet":
        return False
    spelled = sum(bool(re.fullmatch("[A-Za-z']{4,}", label)) for label in counts)
    duration = median(span.end - span.start for span in speech)
    return len(counts) > 1000 or spelled > 0.3 * len(counts) or duration > 0.18
