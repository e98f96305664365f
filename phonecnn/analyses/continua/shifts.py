"""How far a boundary moves from one continuum to another, in the voices that both have."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from phonecnn.analyses.continua.listening import Heard
from phonecnn.stats.intervals import (
    DIFFERENCE_OF_SHARES,
    FEWEST_SPEAKERS,
    Estimate,
    SpeakerJackknife,
    side,
)

LEAST_SHIFT = 0.1
"""In steps. Interpolation between two steps cannot resolve less."""


class Shift(NamedTuple):
    """The boundary of `second` less that of `first`, in steps, over so many `voices`.

    `shifts` is the verdict, which allows for all the comparisons, or None if it cannot be tested.
    """

    first: Heard
    second: Heard
    voices: int
    steps: Estimate
    shifts: bool | None


class Bias(NamedTuple):
    """The share of steps at which the second end leads in `second`, less that in `first`."""

    first: Heard
    second: Heard
    voices: int
    share: Estimate


def mean_over_voices(values: Sequence[float], alpha: float = 0.05) -> Estimate:
    return SpeakerJackknife(np.arange(len(values))).mean(np.array(values), alpha=alpha)


def find_shifts(heard: Sequence[Heard]) -> list[Shift]:
    """Compare each two continua of the same steps, wherever a reader has a boundary in both."""
    paired = []
    for first, second in _comparable([x for x in heard if x.boundary is not None]):
        before, after = first.crossings, second.crossings
        if moved := [after[voice] - before[voice] for voice in before if voice in after]:
            paired.append((first, second, moved))
    tests = sum(len(moved) >= FEWEST_SPEAKERS for *_, moved in paired)
    found = []
    for first, second, moved in paired:
        steps, shifts = mean_over_voices(moved), None
        if len(moved) >= FEWEST_SPEAKERS:
            beyond_chance = side(mean_over_voices(moved, 0.05 / tests)) != 0
            shifts = beyond_chance and abs(steps.value) >= LEAST_SHIFT
        found.append(Shift(first, second, len(moved), steps, shifts))
    return found


def find_biases(heard: Sequence[Heard]) -> list[Bias]:
    """Compare the forced choices, which needs no boundary: a strong context may leave none."""
    found = []
    for first, second in _comparable(heard):
        voices, before, after = np.intersect1d(
            first.continuum.voices, second.continuum.voices, return_indices=True
        )
        if len(voices):
            change = 1.0 * (second.margin[after] > 0) - (first.margin[before] > 0)
            by_voice = SpeakerJackknife(voices.repeat(change.shape[1]))
            share = by_voice.mean(change.ravel(), within=DIFFERENCE_OF_SHARES)
            found.append(Bias(first, second, len(voices), share))
    return found


def _comparable(heard: Sequence[Heard]) -> Iterator[tuple[Heard, Heard]]:
    for first, second in combinations(heard, 2):
        if first.reader == second.reader and first.continuum.numbers == second.continuum.numbers:
            yield first, second
