"""What is said of a sparse dictionary: that it finds a code, its names, its gain and its tree."""

from functools import cache, partial

import numpy as np
import torch

from calibration.claim import Claim
from calibration.made_frames import MadeSpeech, fitter_of, noisy_features, planted_code
from calibration.made_subjects import PHONES
from phonecnn.analyses.dictionary.analysis import SparseDictionary
from phonecnn.analyses.dictionary.detection import Detection, feature_detectors
from phonecnn.analyses.dictionary.fitting import recipe_for
from phonecnn.analyses.dictionary.kinship import descent
from phonecnn.analyses.dictionary.naming import Name
from phonecnn.analyses.dictionary.report.section import genealogy_sentence
from phonecnn.analyses.dictionary.study import detects_better
from phonecnn.seeding import generator

_FRAMES, _UNITS, _SIZE, _K = 20_000, 48, 96, 4


def best_cosine(seed: int, sparse: bool = True) -> float:
    """Fit a planted code, or Gaussian frames with the same directions, at the default settings."""
    random = generator(seed, "planted code")
    values, directions = planted_code(random, _FRAMES, _UNITS, _SIZE, _K)
    if not sparse:
        values = random.normal(size=(_FRAMES, _SIZE)) @ directions
    with fitter_of(values) as fitter:
        found = fitter.fit(recipe_for(_FRAMES, _UNITS, None, _K, None, SparseDictionary.lr, seed))
    return float((directions @ found.decoder.numpy().T).max(1).mean())


@cache
def _speech(seed: int) -> MadeSpeech:
    return MadeSpeech.drawn(generator(seed, "made speech"))


def _named(seed: int, case: str) -> list[Name | None]:
    """Give the names that hold, and None for any other feature."""
    speech, random = _speech(seed), generator(seed, "features", case)
    meant = np.column_stack(list(speech.meanings().values()))
    coins = random.random((len(speech.tokens), len(PHONES)))[speech.token]
    if case == "chance":
        meant = coins < np.geomspace(0.004, 0.3, len(PHONES))
    elif case == "part":
        meant = np.column_stack([speech.is_phone(x) for x in PHONES]) & (coins < 0.3)
    elif case == "high":
        meant = (np.unique(speech.tokens.speaker, return_inverse=True)[1] % 2 == 1)[
            speech.token, None
        ] & (coins < 0.9)
    elif case == "alike":
        meant = ((speech.tokens.speaker == "02")[speech.token] | ~speech.fitting)[:, None] & (
            coins < 0.9
        )
    elif case == "fitted":
        meant = np.column_stack([speech.is_phone(x) for x in PHONES])
        meant = np.where(speech.fitting[:, None], meant, coins < 1 / len(PHONES))
    names = speech.names(noisy_features(random, meant), random if case == "shuffled" else None)
    return [name if name and name.named else None for name in names]


def _has_name(case: str, seed: int) -> list[bool]:
    return [name is not None for name in _named(seed, case)]


def _has_own_name(seed: int) -> list[bool]:
    pairs = zip(_named(seed, "meant"), _speech(seed).meanings(), strict=True)
    return [name is not None and name.label.name == meant for name, meant in pairs]


def _says_more_than_phone(case: str, seed: int) -> list[bool]:
    names = _named(seed, case)[2 if case == "meant" else 0 :]
    return [name is not None and not name.label.of_phones for name in names]


def _detection(seed: int, role: str, strength: float, copies: int) -> Detection:
    """Give each phone so many columns, whose clarity differs between speakers."""
    speech, random = _speech(seed), generator(seed, "detection", role)
    tokens, phone = speech.tokens, speech.tokens.phone[speech.token]
    who = np.unique(tokens.speaker, return_inverse=True)[1][speech.token]
    clarity = random.lognormal(0, 0.15, who.max() + 1)[who, None]
    signal = np.tile(strength * clarity * np.eye(len(PHONES))[phone], copies)
    fitted, held_out = speech.coded((signal + random.normal(size=signal.shape)).clip(0))
    best = feature_detectors(fitted.codes, phone[speech.fitting], np.arange(len(PHONES)))
    return best.score(held_out.codes[:, best.column].toarray(), tokens, held_out.token)


def _better(own: float, control: float, copies: int, seed: int) -> bool:
    return detects_better(
        _detection(seed, "own", own, copies), _detection(seed, "control", control, 1)
    )


def _splits(case: str, seed: int) -> bool:
    random, sizes = generator(seed, "generations", case), (16, 32, 64)
    widths = np.geomspace(1, 0.1, _UNITS)
    generations = [random.normal(size=(size, _UNITS)) * widths for size in sizes]
    stock, axes = 3 * random.normal(size=(5, _UNITS)) * widths, torch.eye(_UNITS)
    for index, own in enumerate(generations):
        parents = generations[index - 1] if index else own[:0]
        if case == "split" and index:
            own[:] = parents.repeat(2, axis=0) + 0.4 * own
        elif case == "recur":
            own[: len(parents)] = parents + 0.1 * own[: len(parents)]
        elif case == "stock":
            own += stock[random.integers(len(stock), size=len(own))]
    directions = [torch.from_numpy(each).float() for each in generations]
    if case == "noise":
        with fitter_of(random.normal(size=(_FRAMES, 4))) as fitter:
            recipes = [recipe_for(_FRAMES, 4, size, 1, 150, 0.03, seed) for size in sizes]
            directions, axes = (
                [fitter.fit(x, str(x.size)).decoder for x in recipes],
                fitter.spread.axes,
            )
    return "Features split in two" in genealogy_sentence(descent(directions, axes, seed))


_claim = partial(Claim, seeds=100, quick_seeds=4)
CLAIMS = [
    Claim(
        "A planted code is recovered, with a mean best cosine over 0.95",
        {"Gaussian frames along the same directions": lambda x: best_cosine(x, False) > 0.95},
        ("96 directions in 48 units, 4 to a frame", lambda x: best_cosine(x) > 0.95),
        seeds=20,
        quick_seeds=2,
    ),
    _claim(
        "A feature gets a name",
        {
            "the labels are shuffled": partial(_has_name, "shuffled"),
            "it fires in tokens at random": partial(_has_name, "chance"),
            "it follows a phone in the fitting speakers alone": partial(_has_name, "fitted"),
        },
        ("one of each kind, which must get its very name", _has_own_name),
    ),
    _claim(
        "Its name is a context, an edge, a word, a voice or a pitch",
        {
            "it fires in a random third of a phone": partial(_says_more_than_phone, "part"),
            "it fires in all the speakers with high voices": partial(_says_more_than_phone, "high"),
            "it fires in one fitting speaker, and all the others": partial(
                _says_more_than_phone, "alike"
            ),
        },
        ("one of each of those", partial(_says_more_than_phone, "meant")),
    ),
    _claim(
        "Features detect phones better than a control",
        {
            "both are equally clear": partial(_better, 2, 2, 1),
            "as clear, and four times as many": partial(_better, 2, 2, 4),
            "neither holds the phone, with four times as many": partial(_better, 0, 0, 4),
        },
        ("they are half as clear again", partial(_better, 3, 2, 1)),
    ),
    _claim(
        "Features split in two",
        {
            "unrelated directions in an uneven space": partial(_splits, "unrelated"),
            "all are drawn from one stock of five": partial(_splits, "stock"),
            "they recur beside new ones": partial(_splits, "recur"),
            "dictionaries of noise in four units": partial(_splits, "noise"),
        },
        ("each splits in two", partial(_splits, "split")),
        quick_seeds=2,
    ),
]
