"""A few tokens whose output followed, with the sound of their words."""

from typing import NamedTuple

import numpy as np

from phonecnn.analyses.steering.pushing import Outcome, Pushed, Steered, Trial
from phonecnn.corpus.level import read_levelled
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.data.tokens import Tokens, places_at
from phonecnn.subject.pairs import Pair

_CONTEXT = SAMPLE_RATE // 5


class Heard(NamedTuple):
    """A flip, the `samples` of its word as it was spoken, and who spoke it where."""

    flip: Outcome
    samples: np.ndarray
    source: str


class SteeringResult(NamedTuple):
    """`examples` are of the trial that is `shown`, which did most beyond its control."""

    steered: Steered
    shown: Pushed | None
    examples: dict[Pair, list[Heard]]


def with_examples(steered: Steered, tokens: Tokens, most: int) -> SteeringResult:
    pooled = [each for each in steered.pushed if each.pair is None]
    shown = max(pooled, key=lambda x: (x.follows, x.flipped.value - x.control.value), default=None)
    outcomes = steered.outcomes[Trial(shown.layer, shown.strength)] if shown else []
    flips = [each for each in outcomes if each.flipped]
    examples: dict[Pair, list[Heard]] = {}
    for pair in dict.fromkeys(flip.pair for flip in flips):
        own = [flip for flip in flips if flip.pair == pair]
        spread = np.linspace(0, len(own) - 1, min(most, len(own))).round().astype(int)
        examples[pair] = [_heard(own[index], tokens) for index in spread]
    return SteeringResult(steered, shown, examples)


def _heard(flip: Outcome, tokens: Tokens) -> Heard:
    utterance, span = tokens.utterances[tokens.utterance[flip.token]], tokens.spans[[flip.token]]
    start, end = (span[0] + [-_CONTEXT, _CONTEXT]).clip(0, utterance.num_samples).tolist()
    if (word := places_at(utterance.words, span)[0]) >= 0:
        start, end, _ = utterance.words[word]
    source = f"{utterance.speaker}, {utterance.id}, {start / SAMPLE_RATE:.2f} s"
    return Heard(flip, read_levelled(utterance, "relative", start, end), source)
