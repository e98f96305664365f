"""Tokens of one phone pushed towards another, and how often the model's output follows."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.encoders.heads import Written
from phonecnn.layers.layer import Edit, Layer
from phonecnn.seeding import generator
from phonecnn.stats.intervals import above_zero
from phonecnn.stats.ranking import ALPHA
from phonecnn.stats.rates import share
from phonecnn.stats.scoring import Scored
from phonecnn.subject.pairs import Pair
from phonecnn.subject.passages import Passage, Passages
from phonecnn.subject.spelling import Spelling, replacements, spelling_of

APART = SAMPLE_RATE * 3 // 10
"""The least time between the middles of tokens that are pushed in one pass."""
_FEWEST_TOKENS = 5


@dataclass(frozen=True)
class Pushed:
    """The share of tokens that `flipped`, and under the `control`. A `pair` of None pools all.

    Only the pooled share is tested: `follows` allows for the number of layers and strengths.
    """

    layer: str
    strength: float
    pair: Pair | None
    flipped: Scored
    control: Scored
    follows: bool


class Outcome(NamedTuple):
    """One pushed token, and what was written `before` and `after`, as a word or a class."""

    token: int
    speaker: str
    pair: Pair
    flipped: bool
    before: str
    after: str


class Trial(NamedTuple):
    layer: str
    strength: float
    is_control: bool = False


@dataclass(frozen=True)
class Steered:
    """`left_out` says why some pairs were not pushed, and `symbols` how each phone is written."""

    pushed: list[Pushed]
    outcomes: dict[Trial, list[Outcome]]
    left_out: dict[Pair, str]
    symbols: dict[str, set[str]]
    seconds: float


@torch.no_grad()
def steer(
    scored: Passages,
    fitting: Passages,
    pairs: list[Pair],
    layers: list[str],
    strengths: Sequence[float],
    seed: int,
) -> Steered:
    """Add a multiple of the difference between two phones' mean frames to single tokens.

    The control adds, to each token, the difference between two other phones, made equally long.
    """
    tokens, head, spelling = scored.token_arrays, scored.head, spelling_of(scored, fitting)
    phone, random = np.array(tokens.classes.scored)[tokens.phone], generator(seed, "steering")
    fitted = Counter(phone[fitting.chosen[tokens.is_speech[fitting.chosen]]].tolist())
    means = {name: fitting.phone_means(scored.encoder.layer(name)) for name in layers}
    common = {name for name, count in fitted.items() if count >= _FEWEST_TOKENS}
    known = sorted(common.intersection(*means.values()))
    left_out = {pair: why for pair in pairs if (why := _obstacle(pair, known, spelling))}
    pairs = [pair for pair in pairs if pair not in left_out]
    rarest_first = sorted(pairs, key=lambda pair: fitted[pair[0]])
    outcomes = defaultdict[Trial, list[Outcome]](list)
    for (passage, intact), places in zip(scored.tracked("Steering"), spelling.places, strict=True):
        written_as = [spelling.phone(intact.symbols[x]) if x >= 0 else None for x in places]
        right = np.where(phone[passage.tokens] == written_as, phone[passage.tokens], "")
        for chosen in _rounds(passage, right, rarest_first):
            decoys = [random.choice(np.setdiff1d(known, x), 2, False) for x in chosen.values()]
            for name in layers:
                moves = _moves(means[name], [*chosen.values()], decoys)
                trials = [Trial(name, *each) for each in product(strengths, (False, True))]
                layer, values = scored.encoder.layer(name), []
                for trial in trials:
                    edit = _push(
                        passage, layer, [*chosen], trial.strength * moves[trial.is_control]
                    )
                    values.append(passage.read(head.layer, {name: edit}))
                for trial, written in zip(trials, head.write(values, intact), strict=True):
                    read = _Reading(intact, written, head.unit, spelling)
                    outcomes[trial] += [
                        Outcome(passage.tokens[k], passage.speaker, pair, *read(places[k], pair[1]))
                        for k, pair in chosen.items()
                    ]
    pushed = _summary(outcomes, pairs)
    for pair in (x for x in pairs if all(each.pair != x for each in pushed)):
        left_out[pair] = f"the intact model gives {pair[0]} for no judged token of it"
    symbols = {name: spelling.symbols(name) for pair in pairs for name in pair}
    return Steered(pushed, dict(outcomes), left_out, symbols, scored.seconds)


def _summary(outcomes: dict[Trial, list[Outcome]], pairs: list[Pair]) -> list[Pushed]:
    pushed, trials = [], [trial for trial in outcomes if not trial.is_control]
    for trial in trials:
        for pair in (None, *pairs):
            own, other = (
                [each for each in outcomes[key] if pair in (None, each.pair)]
                for key in (trial, trial._replace(is_control=True))
            )
            if own:
                flipped, control = _share(own), _share(other)
                follows = not pair and above_zero(flipped.minus(control, ALPHA / len(trials)))
                pushed.append(Pushed(trial.layer, trial.strength, pair, flipped, control, follows))
    return pushed


def _obstacle(pair: Pair, known: list[str], spelling: Spelling) -> str:
    if not spelling.phone_of:
        return "too little of the speech is labelled and transcribed to link phones to symbols"
    for phone in pair:
        if phone not in known:
            return f"the fitting speakers have under {_FEWEST_TOKENS} tokens of {phone}"
        if not spelling.symbols(phone):
            return f"no symbol of the model's stands mostly for {phone}"
    if spelling.phone(symbol := spelling.usual[pair[1]]) == pair[0]:
        return f"the model mostly writes both as {symbol}"
    return "there are no two other phones for a control" if len(known) < 4 else ""


def _rounds(passage: Passage, right: np.ndarray, pairs: list[Pair]) -> list[dict[int, Pair]]:
    """Choose the tokens of each pass. `right` has a token's phone if the intact model gives it.

    A phone that is pushed towards several others takes a pass for each.
    """
    middles, item = passage.batch.spans.mean(1), passage.batch.item
    rounds, turns = defaultdict[int, dict[int, Pair]](dict), Counter[str]()
    for pair in pairs:
        chosen = rounds[turns[pair[0]]]
        turns[pair[0]] += 1
        for index in np.flatnonzero(right == pair[0]).tolist():
            gaps = (abs(middles[x] - middles[index]) for x in chosen if item[x] == item[index])
            if min(gaps, default=APART) >= APART:
                chosen[index] = pair
    return [chosen for chosen in rounds.values() if chosen]


def _moves(
    means: dict[str, np.ndarray], pairs: Sequence[Any], decoys: Sequence[Any]
) -> tuple[np.ndarray, np.ndarray]:
    """Give each token's own direction (tokens, units), and an unrelated one of the same length."""
    own, other = (np.array([means[b] - means[a] for a, b in each]) for each in (pairs, decoys))
    wanted, length = (np.linalg.norm(each, axis=1, keepdims=True) for each in (own, other))
    return own, other * wanted / length.clip(1e-12)


def _push(passage: Passage, layer: Layer, chosen: list[int], moves: np.ndarray) -> Edit:
    """Add each row of `moves` to all the frames of one of the passage's tokens."""

    def edit(frames: Tensor) -> Tensor:
        item, frame, token = passage.batch.places(layer, frames.shape[1])
        for index, move in zip(chosen, frames.new_tensor(moves), strict=True):
            frames[item[token == index], frame[token == index]] += move
        return frames

    return edit


class _Reading:
    """Tells what has become of single symbols of an intact output."""

    def __init__(self, intact: Written, written: Written, unit: str, spelling: Spelling) -> None:
        self.old, self.new, self.unit, self.spelling = (
            intact.symbols,
            written.symbols,
            unit,
            spelling,
        )
        self.stretches = replacements(self.old, self.new, unit)

    def __call__(self, place: int, phone: str) -> tuple[bool, str, str]:
        """Say whether the phone now stands at a place, and give the word before and after."""
        old, new, stretches = self.old, self.new, self.stretches
        flipped = phone in map(self.spelling.phone, new[stretches[place]])
        if self.unit == "class":
            return flipped, old[place], new[place]
        start, end = _to_spaces(old, place, place + 1)
        now = slice(*_to_spaces(new, stretches[start].start, stretches[end - 1].stop))
        return flipped, "".join(old[start:end]), "".join(new[now]).strip()


def _to_spaces(symbols: list[str], start: int, end: int) -> tuple[int, int]:
    while start > 0 and symbols[start - 1] != " ":
        start -= 1
    while end < len(symbols) and symbols[end] != " ":
        end += 1
    return start, end


def _share(outcomes: list[Outcome]) -> Scored:
    flipped = [float(each.flipped) for each in outcomes]
    return share(flipped, np.ones(len(flipped)), [each.speaker for each in outcomes])
