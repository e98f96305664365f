"""What a card says that a unit prefers, and which layers are said to have learned units."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from calibration.claim import Claim
from calibration.first_screen import on_both
from phonecnn.analyses.selectivity.learning import surely_learned
from phonecnn.analyses.selectivity.report.layers import selectivity_section
from phonecnn.analyses.selectivity.report.preferences import preference_facts
from phonecnn.analyses.selectivity.tuning import Selectivity, selectivity
from phonecnn.phonetics.classes import describe
from phonecnn.report.section import Fact
from phonecnn.seeding import generator

_VOWELS = ["aa", "ao", "uw", "iy", "ih", "ae"]
_NAMES = [*_VOWELS, "s", "sh", "f", "z", "v", "m", "n", "p", "t", "b", "zh"]
_PHONES = {name: describe(name, "arpabet") for name in _NAMES}
_SPEAKERS, _ITEMS, _UNITS = 6, 1200, 24


@dataclass(frozen=True)
class Tokens:
    """Phones whose `covariates` (n, 2), loudness and duration, depend on the phone and speaker.

    There are only two tokens of "zh".
    """

    labels: np.ndarray
    speakers: np.ndarray
    covariates: np.ndarray
    rng: np.random.Generator

    @classmethod
    def drawn(cls, seed: int) -> "Tokens":
        rng = generator(seed, "tokens")
        labels = rng.integers(len(_NAMES) - 1, size=_ITEMS)
        labels[[0, -1]] = _NAMES.index("zh")
        speakers = np.arange(_ITEMS) * _SPEAKERS // _ITEMS
        by_phone, by_speaker = rng.normal(size=(len(_NAMES), 2)), rng.normal(size=(_SPEAKERS, 2))
        noise = rng.normal(size=(_ITEMS, 2))
        return cls(
            labels, speakers, 0.8 * by_phone[labels] + 0.2 * by_speaker[speakers] + 0.6 * noise, rng
        )

    def among(self, *names: str) -> np.ndarray:
        return np.isin(self.labels, [_NAMES.index(name) for name in names])[:, None]

    def noise(self) -> np.ndarray:
        return self.rng.normal(size=(_ITEMS, _UNITS))

    def mixture(self) -> np.ndarray:
        """Give each unit its own weighting of loudness and duration."""
        angle = self.rng.uniform(0, 2 * np.pi, _UNITS)
        return self.covariates @ np.stack([np.cos(angle), np.sin(angle)])

    def test(self, responses: np.ndarray, phonetic: bool = True) -> Selectivity:
        phones = _PHONES if phonetic else None
        return selectivity(responses, self.labels, _NAMES, self.speakers, self.covariates, phones)


Units = Callable[[Tokens], np.ndarray]


def _facts(units: Units, name: str, seed: int) -> list[Fact]:
    """Give the line of that name on each unit's card, or an empty one."""
    tokens = Tokens.drawn(seed)
    found = tokens.test(units(tokens))
    cards = (preference_facts(found, found, unit, False) for unit in range(_UNITS))
    return [next((x for x in card if x.name == name), Fact(name)) for card in cards]


def _names_any_class(units: Units, seed: int) -> bool:
    return any(fact.labels for fact in _facts(units, "Prefers", seed))


def _beyond(units: Units, seed: int) -> list[bool]:
    return [bool(fact.passed) for fact in _facts(units, "Not just loud or long", seed)]


def _summaries(units: Units, seed: int) -> list[str]:
    return [fact.text for fact in _facts(units, "Phonetically", seed)]


def _sparse(x: Tokens) -> np.ndarray:
    return (x.noise() - np.linspace(0, 2.5, _UNITS)).clip(0)


def _quirky(x: Tokens) -> np.ndarray:
    quirks = x.rng.normal(size=(_SPEAKERS, len(_NAMES), _UNITS))
    return x.noise() + 2 * quirks[x.speakers, x.labels]


def _rectified(x: Tokens) -> np.ndarray:
    return (x.mixture() - np.linspace(-1, 2, _UNITS)).clip(0)


def _for_s(x: Tokens) -> np.ndarray:
    return (x.noise() + 2 * x.among("s") + 0.5 * x.mixture()).clip(0)


def _graded_consonants(x: Tokens) -> np.ndarray:
    return x.noise() + 5 * x.among(*_VOWELS) + 2 * x.among("m", "n")


def _layers(hidden: int, draws: int, trained: bool, seed: int) -> tuple[bool, bool]:
    """Tell whether the finding names a layer, and whether any unit's card could say "learned".

    The layer has 128 ReLUs, over `hidden` others, over inputs in which each phone has its mean.
    If `trained`, half of them are tuned to one phone each.
    """
    tokens = Tokens.drawn(seed)
    rng = tokens.rng
    means = rng.normal(size=(len(_NAMES), _UNITS))
    inputs = means[tokens.labels] + tokens.noise()

    def layer(units: int) -> np.ndarray:
        below = (inputs @ rng.normal(size=(_UNITS, hidden))).clip(0)
        return (below @ rng.normal(size=(hidden, units))).clip(0)

    responses = layer(128)
    if trained:
        responses[:, :64] = (inputs @ means[np.arange(64) % (len(_NAMES) - 1)].T).clip(0)
    untrained = tokens.test(np.hstack([layer(128 // draws) for _ in range(draws)]), phonetic=False)
    found = tokens.test(responses, phonetic=False)
    section = selectivity_section({"x": found}, {"x": untrained}, _ITEMS)
    said = section.findings[0].startswith("More units are learned than chance gives")
    return on_both(said, section.highlights), bool(surely_learned(found, untrained).any())


CLAIMS = [
    Claim(
        "A unit of the layer prefers a named class",
        {
            "Sparse units that ignore the phone": partial(_names_any_class, _sparse),
            "Preferences that differ by speaker": partial(_names_any_class, _quirky),
            "Units that fire for a class of two tokens": partial(
                _names_any_class, lambda x: x.noise() + 9 * x.among("zh")
            ),
        },
        ("Units for s", lambda seed: ["s" in x.labels for x in _facts(_for_s, "Prefers", seed)]),
        seeds=100,
        quick_seeds=5,
    ),
    Claim(
        "Not just loud or long",
        {
            "Rectified sums of loudness and duration": partial(_beyond, _rectified),
            "The same with noise": partial(_beyond, lambda x: _rectified(x) + 0.2 * x.noise()),
            "Units tuned to one loudness and duration": partial(
                _beyond, lambda x: np.exp(-(x.mixture() ** 2) - (x.mixture() - 0.5) ** 2)
            ),
        },
        ("Units for s that follow loudness too", partial(_beyond, _for_s)),
        seeds=50,
        quick_seeds=2,
    ),
    Claim(
        "Phonetically, a unit prefers a natural class",
        {
            "Units for sh, m and aa": lambda seed: [
                bool(text)
                for text in _summaries(lambda x: x.noise() + 3 * x.among("sh", "m", "aa"), seed)
            ],
            "Nasals, for vowel units that only rank them above other consonants": lambda seed: [
                text not in ("", "vowels") for text in _summaries(_graded_consonants, seed)
            ],
        },
        (
            "Units for s, sh and f",
            lambda seed: [
                text == "voiceless fricatives"
                for text in _summaries(lambda x: x.noise() + 3 * x.among("s", "sh", "f"), seed)
            ],
        ),
        seeds=20,
        quick_seeds=2,
    ),
    Claim(
        "A layer has more learned units than chance gives; the card of its best unit says learned",
        {
            "An untrained layer over 8 units, against four draws": lambda seed: any(
                _layers(8, 4, False, seed)
            ),
            "An untrained layer over 128 units, against one draw": lambda seed: any(
                _layers(128, 1, False, seed)
            ),
        },
        ("Half the units tuned to a phone", lambda seed: all(_layers(8, 4, True, seed))),
        seeds=100,
        quick_seeds=4,
    ),
]
