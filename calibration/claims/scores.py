"""The intervals of scores and of means over seeds, and the verdict on a collapsed bottleneck."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from scipy.special import expit

from calibration.claim import Claim
from phonecnn.analyses.reconstruction.report import reconstruction_section
from phonecnn.analyses.reconstruction.variance import KeptVariance, explained_variance
from phonecnn.seeding import generator
from phonecnn.stats.accuracy import Accuracy, score
from phonecnn.stats.intervals import SHARE, Estimate
from phonecnn.stats.seeds import mean_over_seeds

_MISSES_ALLOWED = 0.07
_NORMAL, _MASS = np.polynomial.hermite_e.hermegauss(30)


@dataclass(frozen=True)
class Population:
    """Speakers who differ in how easy they are, overall and by class, with Zipf's class counts.

    `ease` is the middle class's log odds of a right answer, and `unevenness` the standard
    deviation of the logarithm of a speaker's number of items.
    """

    speakers: int
    items: int = 400
    classes: int = 20
    ease: float = 0.0
    unevenness: float = 0.2

    @property
    def frequencies(self) -> np.ndarray:
        weights = 1 / np.arange(1, self.classes + 1)
        return weights / weights.sum()

    @property
    def log_odds(self) -> np.ndarray:
        return self.ease + np.linspace(1, -1, self.classes)

    @property
    def recall(self) -> np.ndarray:
        """Integrate over the speakers, whose two effects add to a standard deviation of 0.5."""
        return expit(self.log_odds[:, None] + 0.5 * _NORMAL) @ _MASS / _MASS.sum()

    def test(self, seed: int) -> Accuracy:
        rng = generator(seed, "population")
        counts = np.ceil(self.items * rng.lognormal(0, self.unevenness, self.speakers)).astype(int)
        speaker = np.repeat(np.arange(self.speakers), counts)
        truth = rng.choice(self.classes, len(speaker), p=self.frequencies)
        overall = rng.normal(0, 0.3, (self.speakers, 1))
        by_class = rng.normal(0, 0.4, (self.speakers, self.classes))
        chance = expit(self.log_odds + overall + by_class)[speaker, truth]
        guess = np.where(rng.random(len(truth)) < chance, truth, (truth + 1) % self.classes)
        return score(truth, guess, speaker, self.classes)


_POPULATIONS = {
    "5 speakers": Population(5),
    "6 speakers": Population(6),
    "12 speakers": Population(12),
    "22 speakers": Population(22),
    "6 very uneven speakers": Population(6, unevenness=0.8),
    "6 speakers, 97% right": Population(6, items=30, classes=10, ease=3.3),
}


def _outside(found: Estimate | None, truth: float) -> list[bool]:
    """Give no answer where there is no interval."""
    if found is None or found.low is None or found.high is None:
        return []
    return [not found.low <= truth <= found.high]


def _accuracy(population: Population, error: float, seed: int) -> list[bool]:
    truth = population.frequencies @ population.recall
    return _outside(population.test(seed).natural, truth + error)


def _balanced(population: Population, error: float, seed: int) -> list[bool]:
    found = population.test(seed)
    present = [each is not None for each in found.recall]
    return _outside(found.balanced, population.recall[present].mean() + error)


def _recall(population: Population, error: float, seed: int) -> list[bool]:
    label = seed % population.classes
    return _outside(population.test(seed).recall[label], population.recall[label] + error)


def _score_claim(
    name: str, trial: Callable[[Population, float, int], list[bool]], points: int
) -> Claim:
    return Claim(
        f"A value lies outside the interval of {name}",
        {f"The truth; {case}": partial(trial, each, 0) for case, each in _POPULATIONS.items()},
        (f"{points} points off; 12 speakers", partial(trial, Population(12), points / 100)),
        level=_MISSES_ALLOWED,
        seeds=2000,
        quick_seeds=200,
    )


def _over_seeds(runs: int, error: float, seed: int) -> list[bool]:
    accuracies = generator(seed, "runs").beta(400, 600, runs)
    return _outside(mean_over_seeds(accuracies.tolist(), SHARE), 0.4 + error)


def _reconstruction(speakers: int, kept: int, seed: int) -> KeptVariance:
    """Score a bottleneck that keeps the first `kept` of six coefficients.

    Their variances are 4, 2, 1, 1, 1 and 1 on average, and differ between speakers.
    """
    rng = generator(seed, "frames")
    variances = np.array([4, 2, 1, 1, 1, 1]) * rng.gamma(20, 1 / 20, (speakers, 1, 6))
    frames = torch.tensor(rng.normal(0, np.sqrt(variances), (speakers, 200, 6))).flatten(0, 1)
    mask = torch.arange(6) < kept
    who = np.repeat(np.arange(speakers), 200)
    return explained_variance(lambda x: (x * mask)[None], frames, frames, who, width=2)


def _explained(speakers: int, error: float, seed: int) -> list[bool]:
    return _outside(_reconstruction(speakers, 2, seed).mean, 0.6 + error)


def _collapsed(kept: int, seed: int) -> bool:
    section = reconstruction_section(_reconstruction(6, kept, seed), [{"member": 0}], "test", False)
    return "collapsed" in section.error


CLAIMS = [
    _score_claim("accuracy", _accuracy, 10),
    _score_claim("balanced accuracy", _balanced, 10),
    _score_claim("a class's recall", _recall, 20),
    Claim(
        "A value lies outside the interval of explained variance",
        {f"The truth; {count} speakers": partial(_explained, count, 0) for count in (5, 12)},
        ("10 points off; 12 speakers", partial(_explained, 12, 0.1)),
        level=_MISSES_ALLOWED,
        seeds=2000,
        quick_seeds=100,
    ),
    Claim(
        "A value lies outside a sweep's interval over seeds",
        {f"The truth; {count} seeds": partial(_over_seeds, count, 0) for count in (2, 3, 5)},
        ("5 points off; 5 seeds", partial(_over_seeds, 5, 0.05)),
        seeds=2000,
        quick_seeds=200,
    ),
    Claim(
        "The bottleneck collapsed",
        {"It uses one of its two units": partial(_collapsed, 1)},
        ("It gives a constant", partial(_collapsed, 0)),
    ),
]
