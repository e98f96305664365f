"""What `callbacks=kl` says of a layer: a KL at all, a change in training, the paper's readings."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import torch

from calibration.claim import Claim, Trial
from phonecnn.analyses.kl.claims import claim_tests
from phonecnn.analyses.kl.pair_accuracy import Labelled
from phonecnn.analyses.kl.phone_kl import PhoneKL, PhoneSample
from phonecnn.analyses.kl.report.claims import claims_table
from phonecnn.analyses.kl.report.section import kl_section
from phonecnn.analyses.kl.results import KLResults, weigh_evidence
from phonecnn.analyses.kl.separation import Codes, Separation
from phonecnn.phonetics.classes import BROAD_CLASSES
from phonecnn.report.section import Section

CLASS_OF = {f"{name}{n}": name for name in ("vowels", "nasals", "plosives") for n in (1, 2)}
_PHONES, _SPEAKERS, _TOKENS, _FRAMES = len(CLASS_OF), 6, 240, 4
Random = np.random.Generator
# Gives one split's pre-activations, (moments, members, items, units). `fixed` is seeded alike
# for both splits, and `fresh` is not.
Layer = Callable[[Labelled, str, Random, Random], np.ndarray]


def _speech(random: Random, own_speakers: bool) -> Labelled:
    """With `own_speakers`, most tokens of a phone are those of one speaker."""
    phone, speaker = np.arange(_TOKENS) % _PHONES, random.integers(_SPEAKERS, size=_TOKENS)
    if own_speakers:
        speaker = np.where(random.random(_TOKENS) < 0.8, phone, speaker)
    return Labelled(*(np.repeat(x, _FRAMES) for x in (phone, np.arange(_TOKENS), speaker)))


def _noise(speech: Labelled, fresh: Random, units: int = 3, voices: float = 0.3) -> np.ndarray:
    """The frames of a token are alike, and so are those of a speaker."""
    tokens, speakers = (fresh.normal(size=(count, units)) for count in (_TOKENS, _SPEAKERS))
    frames = fresh.normal(size=(len(speech.token), units))
    return 0.8 * tokens[speech.token] + 0.6 * frames + voices * speakers[speech.speaker]


def _phones(speech: Labelled, fixed: Random, units: int = 3) -> np.ndarray:
    return fixed.normal(size=(_PHONES, units))[speech.phone]


def no_phones(speech: Labelled, split: str, fixed: Random, fresh: Random) -> np.ndarray:
    return _noise(speech, fresh)[None, None]


def wide_noise(speech: Labelled, split: str, fixed: Random, fresh: Random) -> np.ndarray:
    return _noise(speech, fresh, units=40)[None, None]


def speakers_only(speech: Labelled, split: str, fixed: Random, fresh: Random) -> np.ndarray:
    return _noise(speech, fresh, voices=2)[None, None]


def memorised(speech: Labelled, split: str, fixed: Random, fresh: Random) -> np.ndarray:
    return (_noise(speech, fresh) + 2 * (split == "train") * _phones(speech, fixed))[None, None]


def wide_phones(speech: Labelled, split: str, fixed: Random, fresh: Random) -> np.ndarray:
    return (_noise(speech, fresh, units=40) + _phones(speech, fixed, units=40))[None, None]


def saturating(speech: Labelled, split: str, fixed: Random, fresh: Random) -> np.ndarray:
    codes = _noise(speech, fresh) + 2 * _phones(speech, fixed)
    return np.stack([0.1 * codes, 6 * codes - 3])[:, None].repeat(5, axis=1)


def same_frames(speech: Labelled, split: str, fixed: Random, fresh: Random) -> np.ndarray:
    """Every member moves to other inputs, which are just as good."""
    phones = 0.7 * _phones(speech, fixed)
    moments = np.stack([phones + _noise(speech, fresh) for _ in range(2)])
    return moments[:, None] @ fixed.normal(size=(2, 5, 3, 3))


def drifting(speech: Labelled, split: str, fixed: Random, fresh: Random) -> np.ndarray:
    inputs = _noise(speech, fresh, units=8) + _phones(speech, fixed, units=8)
    return inputs @ fixed.normal(size=(2, 5, 8, 2))


def learning_by_heart(speech: Labelled, split: str, fixed: Random, fresh: Random) -> np.ndarray:
    layers = no_phones, memorised
    return np.concatenate([layer(speech, split, fixed, fresh) for layer in layers])


def learning(speech: Labelled, split: str, fixed: Random, fresh: Random) -> np.ndarray:
    noise, phones = _noise(speech, fresh), _phones(speech, fixed)
    return np.stack([noise + 0.3 * phones, noise + phones])[:, None].repeat(5, axis=1)


@cache
def report(layer: Layer, seed: int, test_speakers: int = _SPEAKERS, members: int = 5) -> Section:
    """Follow a made-up sigmoid layer through its moments, and report on the last.

    It has at most `members` members.
    """
    fresh = np.random.default_rng([seed, 0])
    splits = {name: _speech(fresh, layer is speakers_only) for name in ("train", "test")}
    splits["test"] = splits["test"]._replace(speaker=splits["test"].speaker % test_speakers)
    sums = {
        name: torch.from_numpy(layer(speech, name, np.random.default_rng([seed, 1]), fresh))
        for name, speech in splits.items()
    }

    def read(moment: int, split: str, items: np.ndarray) -> Codes:
        values = sums[split][moment][:members, items]
        return Codes(values, values.sigmoid())

    separation = Separation(splits, "train", CLASS_OF, PhoneKL(steps=5), (150, 100), seed)
    moments, runs = sums["train"][:, :members].shape[:2]
    seen = [separation.observe(partial(read, moment)) for moment in range(moments)]
    history = [{"epoch": n, "stage": 1, "layer": "h"} | x.record for n, x in enumerate(seen)]
    results = KLResults(separation, list(range(runs)), "h", 1, seen[-1], seen[0], "frames")
    return kl_section(results, weigh_evidence(results, history))


def _gives_a_kl(layer: Layer, test_speakers: int = _SPEAKERS) -> Trial:
    return lambda seed: any(
        name.startswith(("kl/", "kl_paper/")) for name in report(layer, seed, test_speakers).metrics
    )


def _says(phrases: tuple[str, ...], layer: Layer, members: int = 5) -> Trial:
    def trial(seed: int) -> bool:
        findings = " ".join(report(layer, seed, members=members).findings)
        return any(phrase in findings for phrase in phrases)

    return trial


# The sizes of the classes in ARPAbet.
_CLASS = np.repeat(np.arange(6), [14, 2, 2, 8, 3, 6])
_NAMES = [f"phone{n}" for n in range(len(_CLASS))]


def _verdicts(matrix: np.ndarray, tokens: np.ndarray) -> str:
    none = torch.empty(0)
    sample = PhoneSample(tuple(_NAMES), tuple(tokens.tolist()), none, none, none, {})
    class_of = {name: BROAD_CLASSES[own] for name, own in zip(_NAMES, _CLASS, strict=True)}
    tests = claim_tests(torch.from_numpy(matrix), list(BROAD_CLASSES), class_of, sample)
    _, verdicts = claims_table(tests)
    return " ".join(verdicts)


def _spread(words: str, power: float, small_are_weak: bool = False) -> Trial:
    """Each pair's KL varies between 16 members by its class's level to this `power`."""

    def trial(seed: int) -> bool:
        random = np.random.default_rng(seed)
        levels = random.permutation([2.0, 3, 4.5, 6, 8, 11])
        if small_are_weak:
            levels = np.sort(levels)[np.bincount(_CLASS).argsort().argsort()]
        level = levels[_CLASS][:, None]
        noise = random.normal(size=(16, len(_CLASS), len(_CLASS)))
        return words in _verdicts(level + 0.2 * level**power * noise, np.ones(len(_CLASS)))

    return trial


def _tokens(by_class: float, effect: float) -> Trial:
    """`by_class` is how far the classes differ, both in their KL and in their counts."""

    def trial(seed: int) -> bool:
        random = np.random.default_rng(seed)
        counts, own = random.normal(size=(2, len(_CLASS)))
        class_counts, class_levels = by_class * random.normal(size=(2, 6))[:, _CLASS]
        level = 10 + own + class_levels - effect * counts
        tokens = np.exp(7 + 0.5 * (counts + class_counts)).round() + 2
        return "rarer phones have" in _verdicts(np.add.outer(level, level)[None], tokens)

    return trial


_TRAINING, _WEIGHTS = ("Training raises", "Training lowers"), ("accuracy rises", "accuracy falls")
_NATS, _SHARE = "supported in nats", "supported as a share"
CLAIMS = [
    Claim(
        "A KL is given for some class, by either estimator",
        decoys={
            "A layer that knows nothing of phones": _gives_a_kl(no_phones),
            "The same, 40 units wide": _gives_a_kl(wide_noise),
            "A layer that knows only speakers, who favour some phones": _gives_a_kl(speakers_only),
            "A layer that has memorised the training labels": _gives_a_kl(memorised),
        },
        planted=("Phones differ in a layer of 40 units", _gives_a_kl(wide_phones)),
        seeds=100,
        quick_seeds=6,
    ),
    Claim(
        "The same, with too few test speakers for an interval",
        decoys={
            "Two speakers; the layer knows only speakers": _gives_a_kl(speakers_only, 2),
            "Four speakers; the training labels are memorised": _gives_a_kl(memorised, 4),
        },
        planted=("Two speakers; phones differ", _gives_a_kl(wide_phones, 2)),
        seeds=100,
        quick_seeds=6,
    ),
    Claim(
        "Training raises, or lowers, the accuracy between phones",
        decoys={
            "The sigmoids merely saturate": _says(_TRAINING, saturating),
            "Five runs agree because they share their frames": _says(_TRAINING, same_frames),
            "Five runs drift at random": _says(_TRAINING, drifting),
            "One run drifts at random": _says(_TRAINING, drifting, members=1),
        },
        planted=("Phones move apart in five runs", _says(_TRAINING[:1], learning)),
        seeds=100,
        quick_seeds=6,
    ),
    Claim(
        "With these very weights, the accuracy rises, or falls",
        decoys={
            "The run moves to inputs that are just as good": _says(_WEIGHTS, same_frames, 1),
            "The training labels are learned by heart": _says(_WEIGHTS, learning_by_heart, 1),
        },
        planted=("Phones move apart in one run", _says(_WEIGHTS[:1], learning, members=1)),
        seeds=100,
        quick_seeds=6,
    ),
    Claim(
        "Weak classes vary more between runs, in nats",
        decoys={
            "All pairs vary alike": _spread(_NATS, power=0),
            "The same, and the weak classes have the fewest pairs": _spread(_NATS, 0, True),
        },
        planted=("The spread is inverse to the KL", _spread(_NATS, power=-1)),
    ),
    Claim(
        "Weak classes vary more between runs, as a share of KL",
        decoys={
            "All pairs vary by one share": _spread(_SHARE, power=1),
            "The same, and the weak classes have the fewest pairs": _spread(_SHARE, 1, True),
        },
        planted=("The spread in nats is constant", _spread(_SHARE, power=0)),
    ),
    Claim(
        "Within classes, rarer phones have a higher, or lower, KL",
        decoys={
            "Counts and KL are unrelated": _tokens(by_class=0, effect=0),
            "Classes differ in both, for no common reason": _tokens(by_class=2, effect=0),
        },
        planted=("Counts explain half of the variance", _tokens(by_class=2, effect=1)),
    ),
]
