"""Words as a target, and their vectors from those of their phones."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np

from phonecnn.data.tokens import Tokens, places_at
from phonecnn.errors import require
from phonecnn.stats.target import Target
from phonecnn.subject.cell_values import MOST_CLASSES, class_target

FEWEST_TOKENS, FEWEST_SPEAKERS = 5, 3
_PUNCTUATION = '.,;:!?"“”„«»()…¿¡'


def word_target(tokens: Tokens) -> Target:
    """Label the first token of each word that is common enough, whatever its case."""
    texts: list[str | None] = [None] * len(tokens)
    ends, speakers = np.arange(1, len(tokens) + 1), defaultdict(set)
    for utterance, own in tokens.by_utterance():
        places = places_at(utterance.words, tokens.spans[own])
        for run in np.split(np.arange(len(own)), np.flatnonzero(np.diff(places)) + 1):
            place, first = places[run[0]], own[run[0]]
            if place >= 0 and tokens.is_speech[own[run]].any():
                word = utterance.words[place].label.casefold().strip(_PUNCTUATION)
                texts[first], ends[first] = word, first + len(run)
                speakers[word].add(utterance.speaker)
    require(
        speakers,
        "The probe target 'word' needs the words' times, as in a tier called words or TIMIT's .wrd "
        "files, and this corpus has none.",
    )
    counts = Counter(text for text in texts if text and text != "<unk>")
    common = [
        word
        for word, count in counts.most_common()
        if count >= FEWEST_TOKENS and len(speakers[word]) >= FEWEST_SPEAKERS
    ]
    kept = set(common[:MOST_CLASSES])
    about = (
        f"It covers the {len(kept):,} commonest words, each said at least {FEWEST_TOKENS} times by "
        f"{FEWEST_SPEAKERS} speakers or more. A word's vector is the mean over all its frames."
    )
    target = class_target("word", [text if text in kept else None for text in texts], about)
    return replace(target, ends=ends, follows_from_phones=True)


@dataclass(frozen=True)
class WordVectors:
    """Row k is the mean of `vectors` from token k up to `ends[k]`, by the tokens' `weights`.

    Rows are made as they are asked for, so the words never lie in memory together.
    """

    vectors: np.ndarray
    ends: np.ndarray
    weights: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.vectors.shape

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        lengths = self.ends[rows] - rows
        offsets = lengths.cumsum() - lengths
        token = np.arange(lengths.sum()) + (rows - offsets).repeat(lengths)
        weights = self.weights[token, None].astype(np.float32)
        totals = np.add.reduceat(self.vectors[token] * weights, offsets)
        return totals / np.add.reduceat(weights, offsets)
