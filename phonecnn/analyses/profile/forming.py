"""The layers' probes from step to step of a training, and when each contrast appears."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import sqrt
from typing import Any, Self

import numpy as np
from scipy.special import stdtrit

from phonecnn.seeding import derive_seed
from phonecnn.stats.intervals import FEWEST_SPEAKERS, Estimate, above_zero
from phonecnn.stats.ranking import ALPHA
from phonecnn.stats.scoring import Scored
from phonecnn.stats.target import Target
from phonecnn.subject.probing import probe_layer
from phonecnn.subject.shortage import shortage
from phonecnn.subject.subject import Subject

DRAWS = 5
MOST = 0.9
_BROAD_CLASSES = ("vowels", "plosives", "fricatives", "nasals")

Scores = dict[str, dict[str, dict[str, Any]]]
"""By target and then by layer, a `Scored` as plain values, which fit in a checkpoint."""


def layer_scores(subject: Subject) -> Scores:
    """Probe each layer for the subject's targets, and for the phones within each broad class."""
    targets = [*subject.targets, *_within_classes(subject)]
    scores: Scores = {target.name: {} for target in targets}
    for layer in subject.layers:
        for probe in probe_layer(subject, layer, targets):
            scores[probe.target.name][layer] = probe.score(subject.token_arrays.speaker).plain()
    return scores


def untrained_scores(subject: Subject) -> list[Scores]:
    """Probe `DRAWS` untrained copies. The first has the weights of the profile's own control."""
    further = (derive_seed(subject.seed, "forming", number) for number in range(1, DRAWS))
    return [
        layer_scores(replace(subject, cache=False, _stored={}).untrained(seed))
        for seed in (subject.seed, *further)
    ]


def probe_setup(subject: Subject) -> str:
    """Hash all but the weights that decides the scores, and so must not change within a history."""
    targets = [each.name for each in subject.targets]
    options = subject.layers, targets, subject.probing.method, subject.pooling, subject.seed
    data = subject.corpus.fingerprint, subject.data.splits.by_name(), len(subject.token_arrays)
    return hashlib.sha256(json.dumps([options, data]).encode()).hexdigest()


def scoring_method(subject: Subject) -> str:
    """Say who fitted and scored the probes, also for a target that is divided in its own way."""
    usual = subject.folds.method
    others = [x for x in subject.targets if x.folds and x.folds.method != usual]
    return " ".join([usual, *(f"For {x.name}: {x.folds.method}" for x in others if x.folds)])


def _within_classes(subject: Subject) -> list[Target]:
    tokens = subject.token_arrays
    phones = [tokens.classes.phones[label] for label in tokens.classes.scored]
    targets = []
    for name in _BROAD_CLASSES:
        inside = np.array([bool(phone and phone.broad_class == name) for phone in phones])
        label = np.where(inside[tokens.phone], tokens.phone, -1)
        targets.append(Target(f"among {name}", tokens.classes.scored, label))
    return [target for target in targets if not shortage(target, subject.folds)]


@dataclass(frozen=True)
class Contrast:
    """One target's `scores` by layer and step, beside each layer's median `untrained` copy.

    `stays` (layers, steps) marks where a layer is above untrained, and is so at every later step.
    It is None if the speakers are too few for a test.
    """

    name: str
    scores: list[list[Scored]]
    untrained: list[Scored]
    stays: np.ndarray | None

    @classmethod
    def of(cls, name: str, scores: list[list[Scored]], draws: list[list[Scored]]) -> Self:
        """`draws` are each layer's untrained copies.

        A layer's steps are tested from the last backwards, up to the first that fails. Such a
        fixed sequence needs no correction for the number of steps. The layers get Bonferroni's.
        """
        untrained = [sorted(own, key=lambda each: each.value)[len(own) // 2] for own in draws]
        if untrained[0].speakers < FEWEST_SPEAKERS:
            return cls(name, scores, untrained, None)
        alpha, above = ALPHA / len(scores), []
        for own, control, copies in zip(scores, untrained, draws, strict=True):
            ceiling = untrained_ceiling([each.value for each in copies], alpha)
            # Only the lower end is read, so the interval may miss as often at its upper end.
            above.append(
                [x.value > ceiling and above_zero(x.minus(control, 2 * alpha)) for x in own]
            )
        stays = np.logical_and.accumulate(np.array(above)[:, ::-1], axis=1)[:, ::-1]
        return cls(name, scores, untrained, stays)

    @property
    def measure(self) -> str:
        return self.untrained[0].measure

    @property
    def values(self) -> np.ndarray:
        """Give the scores as (layers, steps)."""
        return np.array([[each.value for each in own] for own in self.scores])

    @property
    def baseline(self) -> np.ndarray:
        """Give the untrained scores as (layers, 1)."""
        return np.array([[each.value] for each in self.untrained])

    @property
    def scaled(self) -> np.ndarray:
        """Give `values` with 0 for untrained and 1 for perfect, and NaN where those are one."""
        room = 1 - self.baseline
        return (self.values - self.baseline) / np.where(room > 0, room, np.nan)

    def gain(self, layer: int, step: int, alpha: float = ALPHA) -> Estimate:
        return self.scores[layer][step].minus(self.untrained[layer], alpha)

    def onset(self) -> "Onset | None":
        if self.stays is None or not self.stays.any():
            return None
        first, gains = int(self.stays.any(0).argmax()), self.values - self.baseline
        best = int(np.where(self.stays[:, -1], self.values[:, -1], -np.inf).argmax())
        short = np.flatnonzero(gains[best] < MOST * gains[best, -1])
        return Onset(
            step=first,
            layers=np.flatnonzero(self.stays[:, first]).tolist(),
            best=best,
            final_gain=self.gain(best, -1, ALPHA / len(gains)),
            mostly=int(short.max(initial=-1)) + 1,
        )


@dataclass(frozen=True)
class Onset:
    """When a contrast appears. Steps and layers are given by their places in the `Course`.

    The `layers` stay above untrained from `step` on, and none does from earlier. Of all that end
    above it, `best` ends with the highest score. It keeps `MOST` of its `final_gain` from `mostly`.
    """

    step: int
    layers: list[int]
    best: int
    final_gain: Estimate
    mostly: int


def untrained_ceiling(values: Sequence[float], alpha: float) -> float:
    """Give the score that a further untrained copy would pass in a share `alpha` of draws.

    This is the upper end of Student's prediction interval. Copies differ by their random weights,
    of which an interval over speakers knows nothing.
    """
    count = len(values)
    spread = np.std(values, ddof=1) * sqrt(1 + 1 / count)
    return float(np.mean(values) + stdtrit(count - 1, 1 - alpha) * spread)


@dataclass(frozen=True)
class Course:
    """A whole history. `steps` count its `unit`, and `epochs` are known if a callback kept it.

    The speakers of `split` were scored, in the way that `method` says. `classes` is "word" where
    the first target is that of a keyword model.
    """

    steps: list[int]
    epochs: list[float | None]
    unit: str
    layers: list[str]
    contrasts: list[Contrast]
    split: str
    method: str
    classes: str

    @classmethod
    def of(cls, history: Sequence[dict[str, Any]]) -> Self:
        first = history[0]
        observed, draws = [row["scores"] for row in history], first["untrained"]
        layers = list(first["scores"]["phone"])

        def by_layer(target: str, several: list[Scores]) -> list[list[Scored]]:
            return [[Scored.from_plain(x[target][layer]) for x in several] for layer in layers]

        return cls(
            steps=[row["step"] for row in history],
            epochs=[row.get("epoch") for row in history],
            unit=first.get("unit", "step"),
            layers=layers,
            contrasts=[
                Contrast.of(name, by_layer(name, observed), by_layer(name, draws))
                for name in first["scores"]
            ],
            split=first["split"],
            method=first["method"],
            classes=first.get("classes", "phone"),
        )
