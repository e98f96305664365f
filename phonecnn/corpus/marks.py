"""Knowing a run's recordings again after they were moved, renamed, converted or labelled anew."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, product
from pathlib import Path

from phonecnn.corpus.account import Account
from phonecnn.corpus.audio import audio_info
from phonecnn.corpus.files import AUDIO, find_files
from phonecnn.corpus.recordings import Recording, speech_in
from phonecnn.corpus.records import Mark
from phonecnn.corpus.same_sound import TOLERANCE, rhythm
from phonecnn.errors import UserError
from phonecnn.store.own_files import digest_of

Cell = tuple[int, ...]

_DIGITS = 20
# Two people do not say this much to the same rhythm.
_TELLING_PHONES, _TELLING_SECONDS = 8, 2.0
_ROUNDING = 0.011
_MOST_ALIKE = 50


def marks_of(recordings: list[Recording]) -> tuple[Mark, ...]:
    """Give a mark for each track, also for those that are excluded."""
    marks = []
    for recording in recordings:
        withdrawn = recording.withdrawn or ("",) * len(recording.tracks)
        for track, speaker, name in zip(
            recording.tracks, recording.speakers, withdrawn, strict=True
        ):
            speech = speech_in(track.phones)
            phones = "\n".join(span.label for span in speech)
            marks.append(
                Mark(
                    speaker=speaker or "",
                    stem=recording.audio.stem.casefold(),
                    track=track.name if len(recording.tracks) > 1 else "",
                    channel=track.channel,
                    digest=recording.digest[:_DIGITS],
                    size=recording.audio.path.stat().st_size,
                    num_samples=recording.info.num_samples,
                    phones=hashlib.sha256(phones.encode()).hexdigest()[:_DIGITS],
                    rhythm=tuple(rhythm(speech)) if len(speech) > 1 else (),
                    withdrawn=name,
                    path=recording.audio.path,
                )
            )
    return tuple(marks)


class KnownRecordings:
    """The marks of a run's corpus, indexed by each kind of evidence.

    A file's digest is proof, and so is the rhythm of a long utterance. A length that goes with the
    same name, or with the same few labels, may be chance: it counts if most of a speaker's agree.
    """

    def __init__(self, marks: Sequence[Mark]) -> None:
        self.withdrawn = {mark.withdrawn for mark in marks} - {""}
        self._sizes = {mark.size for mark in marks}
        self._counts = Counter(mark.speaker for mark in marks)
        self._by_digest = defaultdict(list)
        self._by_phones: dict[tuple[str, int], dict[object, Mark]] = defaultdict(dict)
        self._by_length: dict[tuple[str, int], dict[Cell, list[Mark]]] = defaultdict(dict)
        named = defaultdict(list)
        for mark in marks:
            self._by_digest[mark.digest].append(mark)
            named[mark.stem, mark.num_samples].append(mark)
            if mark.rhythm:
                alike = self._by_phones[mark.phones, _bin(mark.rhythm[-1])]
                alike[mark.speaker, mark.num_samples, *mark.rhythm] = mark
                grid = self._by_length[mark.phones, mark.num_samples]
                grid.setdefault(_cell(mark), []).append(mark)
        self._by_name = {key: own for key, own in named.items() if _of_one_voice(own)}
        self._stems = {stem for stem, _ in self._by_name}

    def origins(self, marks: Sequence[Mark]) -> list[tuple[Mark, list[Mark]]]:
        """Give each mark with the run's tracks that it is, or may be."""
        sure = [_fitting(mark, self._proven(mark)) for mark in marks]
        likely = [own or _fitting(m, self._likely(m)) for m, own in zip(marks, sure, strict=True)]
        sizes = Counter(mark.speaker for mark in marks)
        votes = Counter(
            (mark.speaker, name)
            for mark, own in zip(marks, likely, strict=True)
            for name in {origin.speaker for origin in own}
        )

        def agreed(mark: Mark, origin: Mark) -> bool:
            most = min(sizes[mark.speaker], self._counts[origin.speaker])
            return 2 * votes[mark.speaker, origin.speaker] > most

        return [
            (mark, proven or [origin for origin in own if agreed(mark, origin)])
            for mark, proven, own in zip(marks, sure, likely, strict=True)
        ]

    def any_under(self, root: Path) -> bool:
        """Say whether a folder holds some of the recordings, without reading its labels."""
        votes: Counter[str] = Counter()
        for file in find_files(root, "data.root", Account()):
            if file.kind not in AUDIO:
                continue
            with suppress(UserError, OSError):  # Reading the corpus will name a bad file.
                same_size = file.path.stat().st_size in self._sizes
                if same_size and digest_of(file.path)[:_DIGITS] in self._by_digest:
                    return True
                if (stem := file.stem.casefold()) in self._stems:
                    found = self._same_name(stem, audio_info(file.path).num_samples)
                    votes.update({origin.speaker for origin in found})
        return any(2 * count > self._counts[speaker] for speaker, count in votes.items())

    def _proven(self, mark: Mark) -> list[Mark]:
        if mark.digest in self._by_digest:
            return self._by_digest[mark.digest]
        long = len(mark.rhythm) >= _TELLING_PHONES and mark.rhythm[-1] >= _TELLING_SECONDS
        return self._same_labels(mark) if long else []

    def _likely(self, mark: Mark) -> list[Mark]:
        labelled = list(islice(self._same_length_and_times(mark), _MOST_ALIKE))
        # Times that many people share tell nothing.
        common = 2 * len({each.speaker for each in labelled}) > len(self._counts)
        if len(labelled) == _MOST_ALIKE or (common and not _of_one_voice(labelled)):
            labelled = []
        return labelled or self._same_name(mark.stem, mark.num_samples)

    def _same_length_and_times(self, mark: Mark) -> Iterator[Mark]:
        for length in (mark.num_samples - 1, mark.num_samples, mark.num_samples + 1):
            if grid := self._by_length.get((mark.phones, length)):
                for cell in product(*((at - 1, at, at + 1) for at in _cell(mark))):
                    yield from (x for x in grid.get(cell, ()) if _near(x, mark, _ROUNDING))

    def _same_labels(self, mark: Mark) -> list[Mark]:
        keys = [(mark.phones, _bin(mark.rhythm[-1]) + step) for step in (-1, 0, 1)]
        return [
            each
            for key in keys
            for each in self._by_phones.get(key, {}).values()
            if _near(each, mark, TOLERANCE)
        ]

    def _same_name(self, stem: str, num_samples: int) -> list[Mark]:
        """Resampling may add or drop a sample."""
        lengths = (num_samples - 1, num_samples, num_samples + 1)
        return [each for length in lengths for each in self._by_name.get((stem, length), ())]


def _of_one_voice(marks: list[Mark]) -> bool:
    """Where every speaker has a `1.wav` of one second, that name and length tell nothing."""
    return len({mark.digest for mark in marks}) == 1 or len({mark.speaker for mark in marks}) == 1


def _fitting(mark: Mark, origins: list[Mark]) -> list[Mark]:
    """Of the tracks of an interview, take the one that fits. If none does, it may be any."""
    for field in ("phones", "track", "channel"):
        origins = [x for x in origins if getattr(x, field) == getattr(mark, field)] or origins
    return origins


def _near(one: Mark, other: Mark, tolerance: float) -> bool:
    return all(abs(a - b) <= tolerance for a, b in zip(one.rhythm, other.rhythm, strict=True))


def _cell(mark: Mark) -> Cell:
    """Place the last three times on a grid, on which those that agree are neighbours."""
    return tuple(int(time / _ROUNDING) for time in mark.rhythm[-3:])


def _bin(seconds: float) -> int:
    return int(seconds / TOLERANCE)
