"""What the layer profile says, and the comparison of models in a sweep."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.special import expit

from calibration.claim import Claim
from calibration.first_screen import on_both
from calibration.made_subjects import (
    PHONES,
    MadeEncoder,
    made_subject,
    made_tokens,
    phone_code,
    sections_of,
)
from phonecnn.analyses.profile.analysis import LayerProfile
from phonecnn.analyses.profile.comparing import Answers
from phonecnn.analyses.profile.report.models import models_section
from phonecnn.data.tokens import Tokens
from phonecnn.encoders.log_mel import LOG_MEL
from phonecnn.report.section import Section
from phonecnn.seeding import generator

_LAYERS = 4
_Vectors = Callable[[np.random.Generator, Tokens], list[np.ndarray]]


def _graded(*strengths: float, spare: int = 0) -> _Vectors:
    """Make layers that hold the phones so strongly, beside `spare` units of noise."""

    def vectors(random: np.random.Generator, tokens: Tokens) -> list[np.ndarray]:
        code = np.pad(phone_code(random, tokens, 1), ((0, 0), (0, spare)))
        return [strength * code + random.normal(size=code.shape) for strength in strengths]

    return vectors


def _swamped(strength: float) -> _Vectors:
    def vectors(random: np.random.Generator, tokens: Tokens) -> list[np.ndarray]:
        layers = _graded(*[strength] * _LAYERS)(random, tokens)
        return [np.hstack([x, random.normal(0, 30, (len(x), 4))]) for x in layers]

    return vectors


def _private(random: np.random.Generator, tokens: Tokens) -> list[np.ndarray]:
    codes = random.normal(size=(_LAYERS, len(tokens.utterances), len(PHONES), 8))
    return [x[tokens.utterance, tokens.label] + random.normal(size=(len(tokens), 8)) for x in codes]


_CASES: dict[str, tuple[_Vectors, dict[str, int]]] = {
    "equal": (_graded(2, 2, 2, 2), {}),
    "wide": (_graded(2, 2, 2, 2, spare=56), {"folds": 5}),
    "two best": (_graded(1, 2.5, 2.5, 1), {}),
    "one best": (_graded(1.5, 1.5, 2.5, 1.5), {}),
    "swamped": (_swamped(3), {}),
    "noise": (_swamped(0), {}),
    "private": (_private, {}),
    "private, few": (_private, {"scored": 2, "fitted": 2, "each": 330}),
}


@cache
def _profile(case: str, seed: int) -> list[Section]:
    random, (vectors, options) = generator(seed, "profile", case), _CASES[case]
    sizes = {"scored": 6, "each": 120, "folds": 1} | options
    folds = sizes.pop("folds")
    tokens = made_tokens(random, **sizes)
    layers = {str(k): x.astype(np.float32) for k, x in enumerate(vectors(random, tokens))}
    noise = random.normal(size=(len(tokens), 2)).astype(np.float32)
    given = {"": layers, "untrained": dict.fromkeys(layers, noise), LOG_MEL: {LOG_MEL: noise}}
    subject = made_subject(MadeEncoder([*layers]), tokens, seed, folds, given=given)
    return sections_of(LayerProfile(abx_speakers=6, cka_tokens=8), subject)


def _says(words: str, case: str, seed: int) -> bool:
    section = _profile(case, seed)[0]
    return any(words in text for text in (*section.findings, *section.notes))


def _table(sections: list[Section], name: str) -> list[dict[str, Any]]:
    return next(x.rows for section in sections for x in section.tables if x.name == name)


def _sets_apart(layers: str, case: str, seed: int) -> list[bool]:
    """Tell whether the probe, and ABX, leave any of these layers out of those tied for best."""
    rows = _table(_profile(case, seed), "best_layers")
    return [not set(layers) <= set(row["tied_layers"].split()) for row in rows]


def _gives_kl(case: str, seed: int) -> bool:
    rows = _table(_profile(case, seed), "layers")
    return any(row.get(f"kl_{name}") is not None for row in rows for name in ("vowels", "plosives"))


@cache
def _sweep(odds: tuple[tuple[float, ...], ...], seed: int) -> Section:
    """Compare models whose layers have these log odds of a right answer, over 6 speakers."""
    random, keys = generator(seed, "models", str(odds)), np.arange(3000)
    speaker, ease, jobs = keys % 6, random.normal(0, 0.3, 6), []
    with TemporaryDirectory() as root:
        for number, own in enumerate(odds):
            chance = expit(np.array(own)[:, None] + ease + random.normal(0, 0.1, (len(own), 6)))
            right = random.random((len(own), len(keys))) < chance[:, speaker]
            layers, path = [str(k) for k in range(len(own))], Path(root, str(number))
            vectors = [keys[:0]] * len(own)
            Answers("m", "m", [], layers, "", keys, speaker, right, keys[:0], vectors).write(path)
            jobs.append(
                SimpleNamespace(folder=SimpleNamespace(finished=True, path=path), settings={})
            )
        section = models_section(jobs)  # type: ignore[arg-type]
    assert section
    on_both(any(x in text for text in section.findings for x in _DIFFERS), section.highlights)
    return section


def _sweep_says(words: tuple[str, ...], odds: tuple[tuple[float, ...], ...], seed: int) -> bool:
    return any(x in text for text in _sweep(odds, seed).findings[1:] for x in words)


_FLAT, _PEAKED = (1.0,) * 13, (0.0,) * 6 + (1.0,) + (0.0,) * 6
_DIFFERS, _BEATS = ("is above", "is below"), ("beats its other layers",)
_EQUAL = {
    "equal": "4 equal layers",
    "wide": "4 equal layers, wide and cross-validated",
    "two best": "2 of 4 layers share the top",
}
_claim = partial(Claim, seeds=100, quick_seeds=4)


def _sole_best(says: str, words: str) -> Claim:
    decoys: dict[str, Any] = {text: partial(_says, words, case) for case, text in _EQUAL.items()}
    return _claim(
        says, decoys, ("one layer's code is 1.7 times as strong", partial(_says, words, "one best"))
    )


CLAIMS = [
    _sole_best("A layer's probe beats every other layer", "beats every other"),
    _sole_best("A layer's ABX error is lower than every other", "lower than in every other"),
    _claim(
        "A layer is left out of those tied for best, by the probe or by ABX",
        {
            text: partial(_sets_apart, "12" if case == "two best" else "0123", case)
            for case, text in _EQUAL.items()
        },
        ("a layer with a weak code", partial(_sets_apart, "0", "two best")),
    ),
    _claim(
        "ABX is near chance while the probe is not",
        {
            "both are at chance": partial(_says, "ABX is near chance", "noise"),
            "both read the phones": partial(_says, "ABX is near chance", "equal"),
        },
        ("4 large units of noise swamp the code", partial(_says, "ABX is near chance", "swamped")),
    ),
    _claim(
        "Some layer has a KL between phones",
        {
            "noise": partial(_gives_kl, "noise"),
            "each speaker has a code that no other shares": partial(_gives_kl, "private"),
            "the same, with 4 speakers": partial(_gives_kl, "private, few"),
        },
        ("phones 4 nats apart", partial(_gives_kl, "equal")),
    ),
    Claim(
        "In a sweep, a layer beats a model's other layers",
        {
            "13 equal layers": partial(_sweep_says, _BEATS, ((1.0,), _FLAT)),
            "2 equal layers": partial(_sweep_says, _BEATS, ((1.0,), (1.0, 1.0))),
        },
        ("one of 13 is 22 points higher", partial(_sweep_says, _BEATS, (_FLAT, _PEAKED))),
        quick_seeds=8,
    ),
    Claim(
        "A model's best layer is above or below the first model's",
        {
            "1 layer against 13 as good": partial(_sweep_says, _DIFFERS, ((1.0,), _FLAT)),
            "equal peaks, flat and sharp": partial(_sweep_says, _DIFFERS, (_FLAT, _PEAKED)),
            "5 equal models": partial(_sweep_says, _DIFFERS, ((1.0, 0.0),) * 5),
        },
        ("a peak 11 points higher", partial(_sweep_says, ("is above",), (_PEAKED, (0.0, 1.7)))),
        quick_seeds=8,
    ),
]
