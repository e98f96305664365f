"""The lists that Kaldi keeps beside its alignments: segments, wav.scp, utt2spk and phones.txt."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from phonecnn.corpus.files import File
from phonecnn.corpus.labels.commands import Source, source_of
from phonecnn.corpus.labels.tiers import bad_line, number, numbered_lines
from phonecnn.errors import require
from phonecnn.store.user_text import read_user_text

T = TypeVar("T")


class Segment(NamedTuple):
    """Where an utterance lies in its recording, in seconds. An `end` of -1 is the recording's."""

    recording: str
    start: float
    end: float


class _Lists(Generic[T]):
    """All lists of one name. `parse` gives a line's key and value, or None for a bad line."""

    def __init__(
        self, files: list[File], name: str, form: str, parse: Callable[[str], tuple[str, T] | None]
    ) -> None:
        self.paths = [file.path for file in files if file.path.name == name]
        self._form, self._parse = form, parse

    @cached_property
    def _values(self) -> dict[str, dict[Path, T]]:
        values: dict[str, dict[Path, T]] = defaultdict(dict)
        for path in self.paths:
            for index, line in numbered_lines(read_user_text(path) if path.stat().st_size else ""):
                if not (parsed := self._parse(line)):
                    raise bad_line(path, index, line, self._form)
                key, value = parsed
                require(
                    values[key].setdefault(path, value) == value,
                    f"{path}, line {index}, lists {key} a second time. Keep one.",
                )
        return dict(values)

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def items(self) -> list[tuple[str, T]]:
        return [(key, value) for key, found in self._values.items() for value in found.values()]

    def get(self, key: str, ctm: Path) -> T | None:
        """Give the value in the list beside the CTM file, or else the one that all agree on."""
        if not (found := self._values.get(key)):
            return None
        first, *others = found
        if others and (near := ctm.with_name(first.name)) in found:
            return found[near]
        for other in others:
            require(
                found[other] == found[first],
                f"{first} and {other} disagree about {key}. Copy the one that belongs to {ctm} "
                "into its folder.",
            )
        return found[first]


class KaldiLists:
    """The lists among some files. Each kind is read when it is first needed."""

    def __init__(self, files: list[File]) -> None:
        self.segments = _Lists(files, "segments", "utterance recording start end", _segment)
        self.sources = _Lists(files, "wav.scp", "recording file", _source)
        self.speakers = _Lists(files, "utt2spk", "utterance speaker", _pair)
        self.symbols = _Lists(files, "phones.txt", "phone number", _symbol)

    @cached_property
    def speakers_in(self) -> dict[str, set[str]]:
        """The known speakers of each recording that is cut into segments."""
        speakers = dict(self.speakers.items()) if self.segments.paths else {}
        found: dict[str, set[str]] = defaultdict(set)
        for utterance, segment in self.segments.items():
            found[segment.recording] |= {speakers.get(utterance, utterance)} - {utterance}
        return dict(found)


def _segment(line: str) -> tuple[str, Segment] | None:
    words = line.split()
    start, end = map(number, words[2:4]) if len(words) in (4, 5) else (None, None)
    return None if start is None or end is None else (words[0], Segment(words[1], start, end))


def _source(line: str) -> tuple[str, Source | None] | None:
    name, *rest = line.strip().split(maxsplit=1)
    if not rest:
        return None
    return name, source_of(rest[0]) if rest[0].endswith("|") else Source(rest[0])


def _pair(line: str) -> tuple[str, str] | None:
    words = line.split()
    return (words[0], words[1]) if len(words) == 2 else None


def _symbol(line: str) -> tuple[str, str] | None:
    pair = _pair(line)
    return (pair[1], pair[0]) if pair and pair[1].isdecimal() else None
