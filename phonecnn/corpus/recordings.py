"""Recordings with their labels read, and the copies among them."""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import lru_cache

from phonecnn.corpus.account import Account
from phonecnn.corpus.audio import AudioInfo
from phonecnn.corpus.files import File
from phonecnn.corpus.labels.tiers import Span, Track
from phonecnn.errors import require
from phonecnn.phonetics.folding import SILENCE, training_label

_COPY = "(?:copy|kopie|copie|copia|cópia|kopia|kopi|backup|bak|old)"
_COPY_MARK = re.compile(
    rf"^copy of |(?: ?\(\d+\)| \d{{1,2}}|(?: -)?[-_. ]{_COPY}| \((?:\w+ )?{_COPY}\)){{1,4}}$"
)


@dataclass(frozen=True)
class Recording:
    """An audio file and its tracks. `speakers` has one entry for each; None is an excluded one.

    `aligned_as` is None unless our aligner made the labels. Then it is the speaker, if it knew one.
    `withdrawn` names the speaker of each track who is excluded altogether, and is "" for others.
    """

    audio: File
    labels: File
    info: AudioInfo
    digest: str
    tracks: tuple[Track, ...]
    speakers: tuple[str | None, ...] = ()
    aligned_as: str | None = None
    withdrawn: tuple[str, ...] = ()


def speech_in(spans: list[Span]) -> list[Span]:
    """Leave out pauses and noises, which differ between two labellings of one recording."""
    return [span for span in spans if _is_speech(span.label)]


@lru_cache(maxsize=4096)
def _is_speech(label: str) -> bool:
    return training_label(label, "other") not in (SILENCE, None)


def without_copies(recordings: list[Recording], account: Account) -> list[Recording]:
    """Drop the likes of `x (1).wav` and `ann - Copy/x.wav` where the audio is the original's.

    What else lies in a copied folder counts as lying in the original, or it would be a new speaker.
    """
    kept, copies = _distinct(recordings, lambda r: tuple(map(_unmarked, r.audio.parts)), account)
    originals = {copy.audio.folders: original.audio.folders for copy, original in copies}
    return [
        replace(r, audio=r.audio._replace(folders=originals.get(r.audio.folders, r.audio.folders)))
        for r in kept
    ]


def without_doubles(recordings: list[Recording], account: Account) -> list[Recording]:
    """Drop recordings that one speaker has twice, under one name."""
    return _distinct(recordings, lambda r: (r.speakers, _unmarked(r.audio.stem)), account)[0]


def _distinct(
    recordings: list[Recording], name: Callable[[Recording], Hashable], account: Account
) -> tuple[list[Recording], list[tuple[Recording, Recording]]]:
    first: dict[Hashable, Recording] = {}
    copies = []
    for recording in sorted(recordings, key=lambda r: len(r.audio.name)):
        original = first.setdefault((name(recording), recording.digest), recording)
        if original is not recording:
            require(
                [t.phones for t in original.tracks] == [t.phones for t in recording.tracks],
                f"{recording.audio.path} is a copy of {original.audio.path}, but their labels "
                "differ. Remove the one that is out of date.",
            )
            account.leave_out("copies of another recording", "files", recording.audio.relative)
            copies.append((recording, original))
    return list(first.values()), copies


def _unmarked(name: str) -> str:
    return _COPY_MARK.sub("", name.casefold())
