"""Which of a recogniser's symbols stand for which phones, learned from its own transcripts.

Phones and symbols are aligned in order, by Viterbi training of how often they meet. That needs no
rules of spelling, and no times from the model.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from phonecnn.subject.passages import Passages

_ROUNDS, _GAP, _SPREAD = 8, 0.5, 4.0
_FEWEST = 2


@dataclass(frozen=True)
class Spelling:
    """`places` has, for each passage and token, the index of its intact symbol or else -1.

    `phone_of` gives the phone that each symbol, without its case, most often stands for, and
    `usual` the symbol that each phone is most often written with.
    """

    places: list[np.ndarray]
    phone_of: dict[str, str]
    usual: dict[str, str]

    def phone(self, symbol: str) -> str | None:
        return self.phone_of.get(symbol) or self.phone_of.get(symbol.casefold())

    def symbols(self, phone: str) -> set[str]:
        return {symbol for symbol, own in self.phone_of.items() if own == phone}


def spelling_of(scored: Passages, *others: Passages) -> Spelling:
    """Give the places of the `scored` passages. The `others` only add to the counts."""
    tokens, names = scored.token_arrays, scored.token_arrays.classes.scored
    if scored.head.unit == "class":
        places = [np.arange(len(each.symbols)) for each in scored.intact]
        same = {name: name for name in scored.head.symbols}
        return Spelling(places, same, same)
    phones, texts = [], []
    for passages in (scored, *others):
        for passage, written in zip(passages, passages.intact, strict=True):
            phones.append(np.where(tokens.is_speech, tokens.phone, -1)[passage.tokens])
            texts.append([symbol.casefold() for symbol in written.symbols])
    places, met = align(phones, texts)
    rising = [(names[x], y) for (x, y), count in reversed(met.most_common()) if count >= _FEWEST]
    phone_of = {symbol: phone for phone, symbol in rising}
    return Spelling(places[: len(scored.intact)], phone_of, dict(rising))


def align(
    phones: Sequence[np.ndarray], texts: Sequence[Sequence[str]]
) -> tuple[list[np.ndarray], Counter[tuple[int, str]]]:
    """Give each phone's place in its text or -1, and how often each phone met each symbol.

    Phones of -1 are skipped, as are spaces, digits and punctuation. So is a text with over twice as
    many symbols as phones, since most of its speech can have no labels.
    """
    symbols = sorted({x for text in texts for x in text if any(map(str.isalpha, x))})
    index = {symbol: number for number, symbol in enumerate(symbols)}
    coded = [np.array([index.get(symbol, -1) for symbol in text], dtype=int) for text in texts]
    phones = [
        own if 2 * (own >= 0).sum() >= (text >= 0).sum() else np.full(len(own), -1)
        for own, text in zip(phones, coded, strict=True)
    ]
    pairs = [(x[x >= 0], y[y >= 0]) for x, y in zip(phones, coded, strict=True)]
    counts = np.zeros((max(own.max(initial=0) for own in phones) + 1, len(symbols)))
    for said, spelt in pairs:  # At first, all that lies near the diagonal meets.
        along = np.linspace(0, len(spelt) - 1, len(said))[:, None] - np.arange(len(spelt))
        np.add.at(counts, (said[:, None], spelt), np.exp(-((along / _SPREAD) ** 2) / 2))
    for _ in range(_ROUNDS):
        chance = np.outer(counts.sum(1), counts.sum(0)) / max(counts.sum(), 1)
        merit = np.log((counts + 0.5) / (chance + 0.5))
        paths = [_best_path(merit[np.ix_(said, spelt)]) for said, spelt in pairs]
        counts = np.zeros_like(counts)
        for (said, spelt), path in zip(pairs, paths, strict=True):
            np.add.at(counts, (said[path >= 0], spelt[path[path >= 0]]), 1)
    places = [np.full(len(own), -1) for own in phones]
    for place, own, text, path in zip(places, phones, coded, paths, strict=True):
        place[own >= 0] = np.append(np.flatnonzero(text >= 0), -1)[path]
    met = {(phone, symbols[k]): int(n) for (phone, k), n in np.ndenumerate(counts) if n}
    return places, Counter(met)


def _best_path(merit: np.ndarray) -> np.ndarray:
    """Match rows with columns in order, each at most once. Leaving either out costs `_GAP`."""
    gain = merit + 2 * _GAP
    total = np.zeros((len(gain) + 1, gain.shape[1] + 1))
    for row, own in enumerate(gain):
        total[row + 1, 1:] = np.maximum.accumulate(
            np.maximum(total[row, 1:], total[row, :-1] + own)
        )
    path, (row, column) = np.full(len(gain), -1), gain.shape
    while row and column:
        if total[row, column] == total[row - 1, column]:
            row -= 1
        elif total[row, column] == total[row, column - 1]:
            column -= 1
        else:
            row, column = row - 1, column - 1
            path[row] = column
    return path


def replacements(intact: Sequence[str], edited: Sequence[str], unit: str) -> list[slice]:
    """Give, for each intact symbol, the stretch of the edited output that stands in its place.

    Symbols that changed together share their stretch, which is empty if they were dropped.
    """
    if unit == "class":
        return [slice(place, place + 1) for place in range(len(intact))]
    found: list[slice] = []
    reached = 0
    for start, new, size in Levenshtein.opcodes(intact, edited).as_matching_blocks():
        found += [slice(reached, new)] * (start - len(found))
        found += [slice(new + step, new + step + 1) for step in range(size)]
        reached = new + size
    return found


def changes(intact: Sequence[str], edited: Sequence[str], unit: str) -> int:
    """Count the classes that differ, or the edits that turn one text into the other."""
    if unit == "class":
        return sum(old != new for old, new in zip(intact, edited, strict=True))
    return Levenshtein.distance(intact, edited)
