"""When a contrast appears in the course of a training."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from calibration.claim import Claim
from calibration.made_subjects import PHONES, MadeEncoder, MadeSubject, made_subject, made_tokens
from phonecnn.analyses.profile.analysis import LayerProfile
from phonecnn.analyses.profile.forming import Course
from phonecnn.analyses.profile.report.forming import forming_section
from phonecnn.analyses.runner import History, add_row
from phonecnn.data.classes import Classes
from phonecnn.seeding import generator

_LAYERS, _STEPS, _SPEAKERS = ("0", "1", "2"), (0, 10, 20, 30), 11
_ONSET = 20
_Shares = Callable[[int, int, str], np.ndarray | float]
"""From a seed, a step and a layer to the share of each speaker's tokens that hold their phone."""


@dataclass(eq=False, repr=False)
class _Moment(MadeSubject):
    """In an untrained copy, about 40% of the tokens hold their phone, give or take `spread`."""

    shares: Any = None
    spread: float = 0.0

    def activations(self, layer: Any, pooling: str | None = None) -> np.ndarray:
        tokens, random = self.token_arrays, generator(self.seed, "moment", self.variant, layer)
        untrained = self.variant.startswith("untrained")
        share = random.normal(0.4, self.spread) if untrained else self.shares(layer)
        clear = random.random(len(tokens)) < np.broadcast_to(share, _SPEAKERS)[tokens.utterance]
        code = 5 * clear[:, None] * np.eye(len(PHONES))[tokens.label]
        return (code + random.normal(size=code.shape)).astype(np.float32)


def _still(seed: int, step: int, layer: str) -> float:
    return generator(seed, "start", layer).normal(0.4, 0.08)


def _wandering(seed: int, step: int, layer: str) -> float:
    return generator(seed, "wandering", layer, step).normal(0.4, 0.08)


def _uneven(seed: int, step: int, layer: str) -> np.ndarray:
    return generator(seed, "uneven", layer).uniform(0.1, 0.7, _SPEAKERS)


def _passing(seed: int, step: int, layer: str) -> float:
    return 0.8 if step in _STEPS[1:-1] else 0.4


def _learning(seed: int, step: int, layer: str) -> float:
    return 0.7 if layer == "1" and step >= _ONSET else 0.4


@cache
def _appears(shares: _Shares, spread: float, seed: int) -> float:
    """Give the step from which the phones are said to stay above untrained, or infinity."""
    tokens = made_tokens(generator(seed, "over training"), scored=6, each=150)
    # Labels of no known class leave out the contrasts within classes, which would take longer.
    tokens = replace(tokens, classes=Classes.found_in(PHONES, "other", balanced=False))
    made = made_subject(MadeEncoder(_LAYERS), tokens, seed)
    subject = _Moment(made.encoder, made.data, probing=made.probing, seed=seed, made=tokens)
    history = History()
    for step in _STEPS:
        # A network that stands still gives the very same vectors again.
        variant = "" if shares is _still else str(step)
        own = partial(shares, seed, step)
        moment = replace(subject, shares=own, spread=spread, variant=variant)
        add_row(moment, LayerProfile(), history, step=step)
    return forming_section(Course.of(history.rows)).metrics.get("appears/phone", np.inf)


def _before(limit: float, shares: _Shares, spread: float, seed: int) -> bool:
    return _appears(shares, spread, seed) < limit


def _on_time(seed: int) -> bool:
    return _appears(_learning, 0.02, seed) == _ONSET


_ever = partial(_before, np.inf)
CLAIMS = [
    Claim(
        "A contrast stays above untrained from a step on",
        {
            "Nothing is learned, and untrained copies differ by 7 points": partial(
                _ever, _still, 0.08
            ),
            "Each step is like another untrained copy": partial(_ever, _wandering, 0.08),
            "Speakers gain and lose alike": partial(_ever, _uneven, 0.0),
            "A gain that is lost again": partial(_ever, _passing, 0.02),
            "A step before a true gain": partial(_before, _ONSET, _learning, 0.02),
        },
        ("26 points in one of 3 layers, at its true step", _on_time),
        seeds=200,
        quick_seeds=3,
    )
]
