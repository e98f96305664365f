"""The intervals of ABX errors, of differences between layers or models, and of KL."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy.special import expit

from calibration.claim import Claim
from calibration.made_subjects import PHONES, made_tokens
from phonecnn.analyses.profile.abx import Abx, abx, draw_cells
from phonecnn.analyses.profile.comparing import Answers, Standing, compare
from phonecnn.analyses.profile.kl import separation
from phonecnn.seeding import generator
from phonecnn.stats.intervals import Estimate

_MISSES_ALLOWED = 0.07
_PHONES, _DRAWS = 6, 400_000
_Case = Callable[[int], tuple[Estimate | None, float]]


@dataclass(frozen=True)
class Voices:
    """Speakers who differ in clarity, in an offset, and in how they say each phone."""

    speakers: int
    strength: float = 2.0

    def centres(self, random: np.random.Generator, count: int, phones: int) -> np.ndarray:
        clarity = random.lognormal(0, 0.15, (count, 1, 1))
        offset, own = (random.normal(0, 0.4, (count, x, _PHONES)) for x in (1, phones))
        return self.strength * clarity * np.eye(_PHONES)[:phones] + offset + own


@cache
def _true_error(strength: float, across: bool) -> float:
    """Draw triples one by one, each from new speakers."""
    random, voices = generator(0, "true error"), Voices(0, strength)
    first, second = (voices.centres(random, _DRAWS, 2) for _ in range(2))
    triples = np.stack([first[:, 0], first[:, 1], (second if across else first)[:, 0]])
    triples += random.normal(size=triples.shape)
    a, b, x = triples / np.linalg.norm(triples, axis=-1, keepdims=True)
    return float((((b - a) * x).sum(1) > 0).mean())


@cache
def _abx(voices: Voices, seed: int) -> Abx:
    random = generator(seed, "voices", voices.speakers)
    speaker = np.repeat(np.arange(voices.speakers), 40)
    phone = random.integers(_PHONES, size=len(speaker))
    vectors = voices.centres(random, voices.speakers, _PHONES)[speaker, phone]
    vectors += random.normal(size=vectors.shape)
    return abx(vectors, draw_cells(phone, speaker.astype(str), phone >= 0, 5, 12, seed))


def _error(across: bool, voices: Voices, seed: int) -> tuple[Estimate | None, float]:
    found = _abx(voices, seed)
    return found.across if across else found.within, _true_error(voices.strength, across)


@dataclass(frozen=True)
class Pair:
    """Two models with `layers` equal layers each, of which the second is better by `lead`.

    They answer a token independently in a share `apart` of cases, and otherwise both are right.
    """

    speakers: int
    items: int = 400
    unevenness: float = 0.2
    apart: float = 1.0
    layers: int = 1
    lead: float = 0.5

    @property
    def accuracies(self) -> np.ndarray:
        normal, mass = np.polynomial.hermite_e.hermegauss(30)
        odds = np.array([[0], [self.lead]]) + np.hypot(0.3, 0.2) * normal
        return 1 - self.apart * (1 - expit(odds) @ mass / mass.sum())

    def second(self, seed: int) -> Standing:
        random = generator(seed, "pair", str(self))
        counts = np.ceil(self.items * random.lognormal(0, self.unevenness, self.speakers))
        speaker = np.repeat(np.arange(self.speakers), counts.astype(int))
        keys, ease = np.arange(len(speaker)), random.normal(0, 0.3, self.speakers)
        easy, answers = random.random(len(keys)) > self.apart, []
        for odds in (0, self.lead):
            chance = expit(odds + ease + random.normal(0, 0.2, (self.layers, self.speakers)))
            right = easy | (random.random((self.layers, len(keys))) < chance[:, speaker])
            layers = [str(k) for k in range(self.layers)]
            answers.append(Answers("m", "m", [], layers, "", keys, speaker, right, keys, []))
        found = compare(answers)
        assert found
        return found.models[1]


def _difference(pair: Pair, seed: int) -> tuple[Estimate, float]:
    return pair.second(seed).lead, float(np.diff(pair.accuracies)[0])


def _best(pair: Pair, seed: int) -> tuple[Estimate, float]:
    return pair.second(seed).ranking.top, float(pair.accuracies[1])


def _kl(speakers: int, seed: int) -> tuple[Estimate | None, float]:
    """Each phone has a unit, 3 deviations high. Speakers add to the noise that all phones share."""
    random = generator(seed, "kl")
    tokens = made_tokens(random, scored=speakers, each=1200 // speakers, fitted=0)
    own = random.normal(0, 0.3, (speakers, len(PHONES), len(PHONES)))[
        tokens.utterance, tokens.label
    ]
    vectors = 3 * np.eye(len(PHONES))[tokens.label] + own + random.normal(size=own.shape)
    found = separation({"layer": vectors}, tokens, most=500, least=100, width=16, seed=seed)
    assert found
    return found.kl["layer"]["vowels"], 9 / (1 + 0.3**2)


def _misses(case: _Case, seed: int, shift: float = 0.0) -> bool:
    found, truth = case(seed)
    assert found and found.low is not None and found.high is not None
    return not found.low <= truth + shift <= found.high


def _coverage(what: str, cases: dict[str, _Case], shift: float, wrong: str, seeds: int) -> Claim:
    return Claim(
        f"The interval of {what} misses the truth",
        {name: partial(_misses, case) for name, case in cases.items()},
        (
            f"a value {wrong} off, with 12 speakers",
            partial(_misses, cases["12 speakers"], shift=shift),
        ),
        level=_MISSES_ALLOWED,
        seeds=seeds,
        quick_seeds=10,
    )


_VOICES = {f"{count} speakers": Voices(count) for count in (5, 6, 12)}
_VOICES["5 speakers, few errors"] = Voices(5, strength=4)
_VOICES["5 speakers, hardly any errors"] = Voices(5, strength=5.5)
_PAIRS = {f"{count} speakers": Pair(count) for count in (5, 6, 12, 22)}
_PAIRS["6 very uneven speakers"] = Pair(6, unevenness=0.8)
_PAIRS["6 speakers, 40 tokens, few changes"] = Pair(6, items=6, apart=0.1, lead=2)
_PICKED = {f"{count} speakers": Pair(count, layers=13) for count in (5, 12)}

CLAIMS = [
    *(
        _coverage(
            f"an ABX error {kind} speakers",
            {name: partial(_error, kind == "across", x) for name, x in _VOICES.items()},
            shift=0.1,
            wrong="10 points",
            seeds=400,
        )
        for kind in ("within", "across")
    ),
    _coverage(
        "a paired difference",
        {k: partial(_difference, x) for k, x in _PAIRS.items()},
        0.1,
        "10 points",
        1000,
    ),
    _coverage(
        "the best of 13 equal layers",
        {k: partial(_best, x) for k, x in _PICKED.items()},
        -0.1,
        "10 points",
        300,
    ),
    _coverage(
        "a difference between two such bests",
        {k: partial(_difference, x) for k, x in _PICKED.items()},
        0.15,
        "15 points",
        300,
    ),
    _coverage(
        "a KL", {f"{count} speakers": partial(_kl, count) for count in (5, 12)}, -3, "3 nats", 300
    ),
]
