"""The targets that `probes.targets` may name, found for a corpus's tokens."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from phonecnn.corpus.closures import with_closures
from phonecnn.corpus.records import SAMPLE_RATE, Corpus
from phonecnn.counts import counted
from phonecnn.data.tokens import Tokens, labels_at, places_at
from phonecnn.errors import require
from phonecnn.phonetics.folding import SILENCE
from phonecnn.stats.folds import by_recording
from phonecnn.stats.target import Target
from phonecnn.subject import acoustics
from phonecnn.subject.cell_values import MOST_CLASSES, cell_target, class_target, tidy_column
from phonecnn.subject.options import (
    BUILT_IN,
    FEATURES,
    FREQUENCIES,
    MEASURES,
    NEIGHBOURS,
    name_and_kind,
)
from phonecnn.subject.user_labels import UserLabels
from phonecnn.subject.words import word_target

_LEAST_HERTZ = 60  # Values that all lie below it are semitones, Bark or z-scores.


@dataclass(frozen=True)
class TargetFinder:
    """`reading` holds the `data.*` options with which the corpus was read.

    `unheard` (tokens,) marks the speakers who had no part in training the model.
    """

    tokens: Tokens
    corpus: Corpus
    reading: Mapping[str, Any]
    unheard: np.ndarray

    def find(self, asked: str) -> Target:
        name, kind = name_and_kind(asked)
        if self.is_users(asked):
            heading = self._users.heading(name)
            target = self._column(name, heading, kind) if heading else self._tier(name, kind)
            return _as_frequency(target) if name.lower() in FREQUENCIES else target
        if name.lower() in MEASURES:
            return replace(self._measure(name.lower()), name=name)
        require(
            name not in ("height", "backness") or not self._users.heading(name),
            f"The probe target {name!r} may be the vowel's, or the speaker column of that name. "
            f"Ask for {name}:number or {name}:class to get the column. For the vowel's, rename it.",
        )
        tokens = self.tokens
        if name == "phone" or (name == "word" and tokens.classes.phone_set == "words"):
            return Target(name, tokens.classes.scored, tokens.phone)
        if name in FEATURES:
            # All vowels are voiced, so with them that probe would only find the vowels.
            among = "vowel" if name in ("height", "backness") else "consonant"
            return class_target(name, self._feature(name, among), f"It is probed on {among}s.")
        if name in NEIGHBOURS:
            return self._neighbour(name)
        return word_target(tokens) if name == "word" else self._speaker()

    def is_users(self, asked: str) -> bool:
        """Tell a column or a tier. One called f0, say, stands in place of our own measurement."""
        if asked not in NEIGHBOURS and asked.lower() not in MEASURES:
            return asked not in BUILT_IN
        if (heading := self._users.heading(asked)) and _is_whole(self._users.cells(heading)):
            return True
        return self._users.has_tier(asked)

    @property
    def has_recordings_to_spare(self) -> bool:
        """Tell whether each speaker has several recordings, and they are not too many to probe."""
        tokens = self.tokens
        heard = (tokens.utterances[x] for x in np.unique(tokens.utterance[self.unheard]))
        counts = Counter(speaker for speaker, _ in {(x.speaker, x.audio) for x in heard})
        return 1 < len(counts) <= MOST_CLASSES and min(counts.values()) > 1

    @property
    def _users(self) -> UserLabels:
        return UserLabels(self.corpus, self.reading)

    def _feature(self, name: str, kind: str) -> list[str | None]:
        classes = self.tokens.classes
        phones = map(classes.phones.get, classes.labels)
        known = [getattr(each, name) if each and each.kind == kind else None for each in phones]
        return [known[label] for label in self.tokens.label]

    def _neighbour(self, name: str) -> Target:
        tokens, classes = self.tokens, self.tokens.classes
        scored: dict[str | None, str] = dict(zip(classes.labels, classes.scored_as, strict=True))
        pauses = [x for x, phone in classes.phones.items() if phone and phone.kind == "neither"]
        texts: list[str | None] = []
        for utterance, own in tokens.by_utterance():
            joined = tuple(with_closures(utterance.intervals, pauses))
            ending, starting = {x.end: x.label for x in joined}, {x.start: x.label for x in joined}
            for token, place in zip(own, places_at(joined, tokens.spans[own]), strict=True):
                start, end, _ = joined[place]
                label = ending.get(start) if name == "previous" else starting.get(end)
                texts.append(scored.get(label) if tokens.is_speech[token] else None)
        about = f"It is the {name} phone or pause, where one touches the token."
        return replace(class_target(name, texts, about), follows_from_phones=True)

    def _speaker(self) -> Target:
        tokens = self.tokens
        usable = tokens.is_speech & self.unheard
        folds = by_recording(tokens.speaker, tokens.recording, usable)
        about = (
            f"{folds.method} It cannot tell a voice from its microphone or room, unless those "
            "differ between a speaker's recordings."
            + (
                ""
                if self.unheard.all()
                else " Only speakers whom the model was not fitted to count."
            )
        )
        texts = np.where(folds.group >= 0, tokens.speaker, "").tolist()
        return replace(class_target("speaker", texts, about), folds=folds)

    def _measure(self, name: str) -> Target:
        tokens, cached = self.tokens, self.corpus.fingerprint
        vowels = np.flatnonzero([kind is not None for kind in self._feature("kind", "vowel")])
        require(
            len(vowels),
            f"The probe target {name!r} is measured on vowels, and no label is known to be one. "
            "If the labels are phones, describe them in a data.phones table.",
        )
        if name == "duration":
            seconds = np.full(len(tokens), np.nan)
            seconds[vowels] = np.diff(tokens.spans[vowels])[:, 0] / SAMPLE_RATE
            return Target(name, [], seconds, "It is the log of each vowel's duration.", True)
        if name == "intensity":
            about = "It is each vowel's mean power in dB, relative to its recording's speech."
            return Target(name, [], acoustics.intensity(tokens, vowels, cached), about)
        about = f"It is the log of Praat's {name.upper()} at the middle of each vowel"
        if name == "f0":
            return Target(name, [], acoustics.pitch(tokens, vowels, cached), f"{about}.", True)
        low, high = acoustics.CEILINGS
        about += (
            f", with a ceiling of {high:,} Hz for speakers whose median pitch is over "
            f"{acoustics.HIGH_VOICE} Hz, and {low:,} Hz for others."
        )
        hertz = acoustics.formants(tokens, vowels, cached)[:, int(name == "f2")]
        return Target(name, [], hertz, about, True)

    def _column(self, name: str, heading: str, kind: str) -> Target:
        cells, source = self._users.cells(heading), f"the speaker column {heading!r}"
        differing = sum(not x for x in cells.values())
        require(
            not differing,
            f"In {source}, there are rows that differ for {counted(differing, 'speaker')}. "
            "A column can only be probed if it describes speakers. Put what varies in a tier.",
        )
        known = tidy_column({speaker: cell or "" for speaker, cell in cells.items()})
        texts = [known.get(each) for each in self.tokens.speaker]
        return self._owned(cell_target(name, kind, texts, len(known), source))

    def _tier(self, name: str, kind: str) -> Target:
        intervals = {each.id: each.intervals for each in self._users.tier(name).utterances}
        texts = [
            None if label == SILENCE else label
            for utterance, own in self.tokens.by_utterance()
            for label in labels_at(intervals.get(utterance.id, ()), self.tokens.spans[own])
        ]
        cases = sum(x.label != SILENCE for own in intervals.values() for x in own)
        return self._owned(cell_target(name, kind, texts, cases, f"the tier {name!r}"))

    def _owned(self, target: Target) -> Target:
        """Mark a target that never changes within a speaker."""
        speaker, label = self.tokens.speaker[target.applies], target.label[target.applies]
        _, first, who = np.unique(speaker, return_index=True, return_inverse=True)
        if (label != label[first][who]).any():
            return target
        about = f"{target.about} Each of {len(first)} speakers has one value, and is one case."
        return replace(target, owner=self.tokens.speaker, about=about)


def _is_whole(cells: dict[str, str | None]) -> bool:
    """Tell a column that describes speakers from one, such as a duration, that describes files."""
    return bool(cells) and all(cells.values())


def _as_frequency(target: Target) -> Target:
    """Treat the user's pitch or formant as ours. Trackers write 0 or -1 where there is none."""
    if not target.numeric or not (target.label > _LEAST_HERTZ).any():
        return target
    label = np.where(target.label > 0, target.label, np.nan)
    about = f"{target.about} Its logarithm is probed, where it is above zero."
    return replace(target, label=label, logarithmic=True, about=about)
