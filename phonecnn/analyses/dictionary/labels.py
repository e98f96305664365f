"""All that a feature could be named after, as columns over the frames."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
from scipy import sparse

from phonecnn.analyses.selectivity.contrasts import CLASS, list_contrasts
from phonecnn.analyses.selectivity.natural_classes import natural_classes
from phonecnn.data.tokens import Tokens, places_at
from phonecnn.errors import UserError
from phonecnn.phonetics.folding import SILENCE
from phonecnn.phonetics.phone import MANNERS
from phonecnn.stats.target import Target
from phonecnn.subject import acoustics
from phonecnn.subject.subject import Subject

KINDS = ("phone", "class", "context", "edge", "word", "speaker", "pitch", "silence")
FEWEST_TOKENS = 10
_PITCHES = (0, 110, 140, 175, 220, 275, np.inf)
_WIDEST_RANGE = 3


class Label(NamedTuple):
    """A name, of one of `KINDS`. It may lie `within` one phone, and then have a `condition`.

    One that is `of_phones` is a set of whole phones. Any other says more than the phones do.
    """

    name: str
    kind: str
    of_phones: bool = False
    within: int = -1
    condition: str = ""


@dataclass(frozen=True)
class Surroundings:
    """What is known of each token beside its phone.

    `sides` has the neighbours, by "after" and "before". `marks` has further conditions. `word`
    labels all the tokens of a word, and `pitch` is in Hz, or NaN.
    """

    sides: dict[str, Target] = field(default_factory=dict)
    marks: dict[str, np.ndarray] = field(default_factory=dict)
    word: Target | None = None
    pitch: np.ndarray | None = None

    @classmethod
    def of(cls, subject: Subject) -> "Surroundings":
        """Leave out the words if the corpus has none, and the pitch if Praat is not installed."""
        tokens, word, pitch = subject.token_arrays, None, None
        if find_spec("parselmouth"):
            speech = np.flatnonzero(tokens.is_speech)
            pitch = acoustics.pitch(tokens, speech, subject.corpus.fingerprint)
        if tokens.classes.phone_set == "words":
            return cls(pitch=pitch)
        with suppress(UserError):
            word = subject.target("word").over_all_tokens()
        sides = {"after": subject.target("previous"), "before": subject.target("next")}
        return cls(sides, _word_edges(tokens), word, pitch)


class Labels:
    """The `labels` that enough of the `fitting` tokens have, for those and the `held_out` ones."""

    def __init__(
        self, tokens: Tokens, around: Surroundings, fitting: np.ndarray, held_out: np.ndarray
    ) -> None:
        self.tokens = tokens
        self.labels: list[Label] = []
        members, wanted = list[np.ndarray](), fitting | held_out
        for label, own in _candidates(tokens, around):
            if fitting[own].sum() >= FEWEST_TOKENS:
                self.labels.append(label)
                members.append(own[wanted[own]])
        conditions = np.array([label.condition for label in self.labels], dtype=str)
        self._only_early, self._only_late = conditions == "at its start", conditions == "at its end"
        offsets = np.cumsum([0, *map(len, members)])
        marked = np.ones(offsets[-1], np.float32), np.concatenate([offsets[:0], *members]), offsets
        self._of_tokens = sparse.csc_array(marked, shape=(len(tokens), len(members))).tocsr()

    def of_kind(self, kind: str) -> np.ndarray:
        return np.array([label.kind == kind for label in self.labels], dtype=bool)

    def of_frames(self, token: np.ndarray, place: np.ndarray) -> sparse.csr_array:
        """Give (frames, labels) of ones, for frames at these places in these tokens."""
        found = self._of_tokens[token]
        at = place.repeat(np.diff(found.indptr))
        early, late = self._only_early[found.indices], self._only_late[found.indices]
        found.data *= (~early | (at < 1 / 3)) & (~late | (at > 2 / 3))
        found.eliminate_zeros()
        return found


def _candidates(tokens: Tokens, around: Surroundings) -> Iterator[tuple[Label, np.ndarray]]:
    """Give each label with its tokens. At a tie the earlier wins, so the plainer come first."""
    names, of_words = tokens.classes.scored, tokens.classes.phone_set == "words"
    by_phone = {x: np.flatnonzero(tokens.phone == x) for x in np.unique(tokens.phone).tolist()}
    spoken = {phone: own for phone, own in by_phone.items() if tokens.is_speech[own[0]]}
    for phone, own in by_phone.items():
        kind = "silence" if phone not in spoken else "word" if of_words else "phone"
        yield Label(names[phone], kind, True, phone), own
    classes = _classes(tokens)
    wholes = {name: np.flatnonzero(np.isin(tokens.phone, x)) for name, x in classes.items()}
    for name, own in wholes.items():
        yield Label(name, "class", True), own
    wholes["any word" if of_words else "any phone"] = np.flatnonzero(tokens.is_speech)
    for edge in ("start", "end"):
        for phone, own in by_phone.items():
            yield Label(f"{edge} of {names[phone]}", "edge", False, phone, f"at its {edge}"), own
        for name, own in wholes.items():
            yield Label(f"{edge} of {name}", "edge", condition=f"at its {edge}"), own
    manners = {x: own for x, own in wholes.items() if x.removesuffix("s") in ("vowel", *MANNERS)}
    for condition, mark, is_broad in _conditions(tokens, around):
        groups = [(names[phone], phone, own) for phone, own in spoken.items()]
        groups += [(name, -1, own) for name, own in manners.items() if is_broad]
        for name, phone, own in groups:
            if not mark[own].all():
                yield (
                    Label(f"{name} {condition}", "context", False, phone, condition),
                    own[mark[own]],
                )
    if around.word:
        for index, word in enumerate(around.word.classes):
            yield Label(f"the word “{word}”", "word"), np.flatnonzero(around.word.label == index)
    speakers, who = np.unique(tokens.speaker, return_inverse=True)
    for index, speaker in enumerate(speakers.tolist()):
        yield Label(f"the voice of {speaker}", "speaker"), np.flatnonzero(who == index)
    if around.pitch is not None:
        for name, low, high in _pitch_ranges():
            inside = (low <= around.pitch) & (around.pitch < high)
            yield Label(f"pitch {name} Hz", "pitch"), np.flatnonzero(inside)


def _conditions(tokens: Tokens, around: Surroundings) -> Iterator[tuple[str, np.ndarray, bool]]:
    """Give each context, a mark on its tokens, and whether it is broad: no one spoken phone."""
    names = tokens.classes.scored
    for condition, mark in around.marks.items():
        yield condition, mark, True
    for side, neighbour in around.sides.items():
        phone = np.array([*map(names.index, neighbour.classes), -1])[neighbour.label]
        for name, members in _classes(tokens, most_features=1).items():
            yield f"{side} {name}", np.isin(phone, members), True
        for name in neighbour.classes:
            yield f"{side} {name}", phone == names.index(name), name == SILENCE


def _classes(tokens: Tokens, most_features: int = 6) -> dict[str, list[int]]:
    """Give each natural class of several phones, under its shortest name."""
    contrasts = list_contrasts(tokens.classes.scored, tokens.classes.phones)
    features = [each for each in contrasts if each.family != CLASS]
    found: dict[frozenset[int], str] = {}
    for name, count, members in sorted(natural_classes(features), key=lambda each: each[1]):
        if len(members) > 1 and count <= most_features:
            found.setdefault(frozenset(members), name)
    return {name: sorted(members) for members, name in found.items()}


def _pitch_ranges() -> Iterator[tuple[str, float, float]]:
    for first, low in enumerate(_PITCHES):
        for high in _PITCHES[first + 1 : first + 1 + _WIDEST_RANGE]:
            name = f"over {low}" if high == np.inf else f"{low} to {high}"
            yield name if low else f"under {high}", low, high


def _word_edges(tokens: Tokens) -> dict[str, np.ndarray]:
    first, last = np.zeros((2, len(tokens)), dtype=bool)
    for utterance, own in tokens.by_utterance():
        own = own[tokens.is_speech[own]]
        word = places_at(utterance.words, tokens.spans[own])
        first[own] = (word >= 0) & (np.diff(word, prepend=-1) != 0)
        last[own] = (word >= 0) & (np.diff(word, append=-1) != 0)
    return {"first in a word": first, "last in a word": last}
