"""The records that every corpus becomes. Times are whole samples at `SAMPLE_RATE`."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from phonecnn.phonetics.phone import Phone

SAMPLE_RATE = 16_000
Columns = dict[str, dict[str, str | None]]
"""By speaker and heading, a cell of the speaker table. It is None if the speaker's rows differ."""


class Interval(NamedTuple):
    """The samples from `start` up to, but not including, `end`."""

    start: int
    end: int
    label: str


@dataclass(frozen=True)
class Utterance:
    """One speaker's labelled speech in one recording.

    `id` is unique in the corpus and the same wherever the corpus lies. `intervals` are in order,
    not empty, inside the audio and do not overlap; they carry the labels that a network learns.
    `channel` counts from 0, and None mixes all channels.
    """

    id: str
    speaker: str
    audio: Path
    num_samples: int
    intervals: tuple[Interval, ...]
    words: tuple[Interval, ...] = ()
    channel: int | None = None


@dataclass(frozen=True)
class LeftOut:
    """Something in a corpus that is not used: `count` of `unit` (files, segments), and why."""

    reason: str
    count: int
    unit: str
    examples: tuple[str, ...] = ()


class Mark(NamedTuple):
    """What one speaker's track in a recording is known again by. "" is an excluded speaker.

    `digest` and `size` are the file's, `phones` is a hash of the labels and `rhythm` holds a few of
    their times. `withdrawn` names a speaker who is excluded altogether. Runs store all but `path`.
    """

    speaker: str
    stem: str
    track: str
    channel: int | None
    digest: str
    size: int
    num_samples: int
    phones: str
    rhythm: tuple[float, ...]
    withdrawn: str = ""
    path: Path | None = None


@dataclass(frozen=True)
class Corpus:
    """Utterances in a fixed order, and an account of how they were read.

    `phone_set` is "arpabet", "ipa", "other" or "words", and `phone_table` holds the classes that
    the user's table changes. `fingerprint` is a hash of those, the audio, the labels and the
    speakers. `notes` are sentences for the user. `speaker_columns` holds the further columns of a
    speaker table, by speaker. `official_test` holds the speakers in TIMIT's TEST folder.
    `automatic` says that labels come from our aligner. `speaker_table` holds that table's rows as
    CSV text, and its file's digest.
    """

    root: Path
    format: str
    phone_set: str
    utterances: tuple[Utterance, ...]
    fingerprint: str
    left_out: tuple[LeftOut, ...] = ()
    notes: tuple[str, ...] = ()
    synthetic: bool = False
    speaker_columns: Columns = field(default_factory=dict)
    official_test: tuple[str, ...] = ()
    phone_table: dict[str, Phone] = field(default_factory=dict)
    automatic: bool = False
    marks: tuple[Mark, ...] = ()
    speaker_table: tuple[str, str] = ("", "")

    @property
    def speakers(self) -> list[str]:
        return sorted({utterance.speaker for utterance in self.utterances})


@dataclass(frozen=True)
class Splits:
    """Speakers for each purpose; no speaker is in two. Only `val` may be empty.

    `method` is a sentence that says how they were chosen. `test_subsets` names groups of test
    speakers that are also scored alone, such as TIMIT's core set.
    """

    train: tuple[str, ...]
    val: tuple[str, ...]
    test: tuple[str, ...]
    method: str
    test_subsets: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def by_name(self) -> dict[str, tuple[str, ...]]:
        return {"train": self.train, "val": self.val, "test": self.test}

    def among(self, speakers: Collection[str]) -> "Splits":
        """Keep only these speakers, and the subsets that are still whole."""
        left = set(speakers)
        train, val, test = (tuple(x for x in own if x in left) for own in self.by_name().values())
        subsets = {name: own for name, own in self.test_subsets.items() if left >= set(own)}
        return Splits(train, val, test, self.method, subsets)


def json_digest(content: object) -> str:
    """Give a fingerprint of plain values."""
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()
