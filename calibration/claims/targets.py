"""What the layer profile says of other targets than the phone, and the intervals of those."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from calibration.claim import Claim
from calibration.made_subjects import PHONES, MadeEncoder, made_subject, made_tokens
from phonecnn.analyses.profile.comparing import Answers, Outcomes, compare
from phonecnn.analyses.profile.probing import probe_profile
from phonecnn.analyses.profile.report.targets import target_finding
from phonecnn.data.tokens import Tokens
from phonecnn.encoders.log_mel import LOG_MEL
from phonecnn.seeding import generator
from phonecnn.stats.intervals import Estimate, side
from phonecnn.stats.scoring import Scored
from phonecnn.stats.target import Target
from phonecnn.subject.options import ProbeSettings

_LAYERS, _UNITS, _RECORDINGS = 4, 8, 4
_Made = tuple[Any, np.ndarray]
"""A target, its name or a speaker column, and the code (tokens, units) that layers may hold."""
_Maker = Callable[[np.random.Generator, Tokens], _Made]


def _who(tokens: Tokens) -> np.ndarray:
    return tokens.utterance // _RECORDINGS


def _by_speaker(random: np.random.Generator, tokens: Tokens, *shape: int) -> np.ndarray:
    return random.normal(size=(_who(tokens).max() + 1, *shape))[_who(tokens)]


def _pitch(random: np.random.Generator, tokens: Tokens, between: float = 2) -> _Made:
    """Make a number whose speakers differ `between` times as much as their tokens do."""
    values = between * _by_speaker(random, tokens) + random.normal(size=len(tokens))
    code = np.column_stack([values / np.hypot(between, 1), _by_speaker(random, tokens, 3)])
    return Target("x", [], values), code


def _unrelated_pitch(random: np.random.Generator, tokens: Tokens) -> _Made:
    return _pitch(random, tokens)[0], _pitch(random, tokens)[1]


def _formant(random: np.random.Generator, tokens: Tokens, whole: bool = False) -> _Made:
    """Make a number that the phone mostly settles. Only a `whole` code holds the rest."""
    rest = 0.3 * _by_speaker(random, tokens) + random.normal(size=len(tokens))
    values = 3 * random.normal(size=len(PHONES))[tokens.label] + rest
    code = np.column_stack([3 * np.eye(len(PHONES))[tokens.label], whole * rest])
    return Target("x", [], values), code


def _column(
    random: np.random.Generator, tokens: Tokens, held: bool = False, numeric: bool = False
) -> _Made:
    """Make a speaker column, and a code of the voices that holds it only if it is `held`."""
    speakers = np.unique(tokens.speaker)
    values = random.normal(size=len(speakers)) if numeric else np.arange(len(speakers)) % 2
    code = np.column_stack([_by_speaker(random, tokens, _UNITS), held * 2 * values[_who(tokens)]])
    return {name: {"x": str(x)} for name, x in zip(speakers, values, strict=True)}, code


def _recordings(random: np.random.Generator, tokens: Tokens) -> _Made:
    return "speaker", random.normal(size=(len(tokens.utterances), _UNITS))[tokens.utterance]


def _neighbour(random: np.random.Generator, tokens: Tokens, held: bool = False) -> _Made:
    """Make a class that some phones favour. The code holds the phone, and the class if `held`."""
    odds = random.normal(size=(len(PHONES), 5))[tokens.label]
    label = (odds + random.gumbel(size=odds.shape)).argmax(1)
    code = np.hstack([5 * np.eye(len(PHONES))[tokens.label], held * np.eye(5)[label]])
    return Target("x", list("abcde"), label, follows_from_phones=True), code


@dataclass(frozen=True)
class Case:
    """Layers hold a code at their `strengths`, and the controls at that of `log_mel`."""

    make: _Maker
    strengths: tuple[float, ...] = (2.0,) * _LAYERS
    log_mel: float = 0.0
    scored: int = 6
    fitted: int = 10
    folds: int = 1


@cache
def _finding(case: Case, seed: int) -> str:
    random = generator(seed, "targets", case.scored)
    tokens = made_tokens(random, scored=case.scored, each=120, fitted=case.fitted)
    utterances = tuple(
        replace(each, audio=Path(f"{each.id}-{k}"))
        for each in tokens.utterances
        for k in range(_RECORDINGS)
    )
    recording = np.sort(tokens.utterance * _RECORDINGS + random.integers(4, size=len(tokens)))
    tokens = replace(tokens, utterances=utterances, utterance=recording)
    target, code = case.make(random, tokens)

    def layers(strengths: tuple[float, ...]) -> dict[str, np.ndarray]:
        made = (x * code + random.normal(size=code.shape) for x in strengths)
        return {str(k): x.astype(np.float32) for k, x in enumerate(made)}

    given = {"": layers(case.strengths), "untrained": layers((case.log_mel,) * _LAYERS)}
    given[LOG_MEL] = {LOG_MEL: given["untrained"]["0"]}
    subject = made_subject(MadeEncoder([*given[""]]), tokens, seed, given=given)
    name = target if isinstance(target, str) else "x"
    subject.probing = ProbeSettings([name], case.folds)
    if isinstance(target, dict):
        subject.corpus.speaker_columns.update(target)
    elif isinstance(target, Target):
        subject._found[name, "test"] = target
    return target_finding(probe_profile(subject)[1], subject.layers)


def _above(control: str, case: Case, seed: int, within: bool = False) -> bool:
    sentences = _finding(case, seed).split("Within the phone")[within]
    return (
        control
        in sentences.partition("That is above")[2]
        .partition("not shown")[0]
        .partition("An untrained")[0]
    )


def _sole_best(case: Case, seed: int) -> bool:
    return "No other layer does as well" in _finding(case, seed)


@dataclass(frozen=True)
class Numbers:
    """Speakers whose means differ by `between`, as a probe's errors for them do by `bias`."""

    speakers: int
    between: float
    within: float = 1.0
    bias: float = 0.3
    noise: float = 0.6

    def draw(self, random: np.random.Generator, layers: int = 1) -> Outcomes:
        speaker = np.repeat(np.arange(self.speakers), random.integers(100, 200, self.speakers))
        truth = random.normal(0, self.between, self.speakers)[speaker]
        truth += random.normal(0, self.within, len(speaker))
        errors = random.normal(0, self.bias, (layers, self.speakers))[:, speaker]
        errors += random.normal(0, self.noise, errors.shape)
        return Outcomes(np.arange(len(speaker)), speaker, errors**2, truth, not self.within)

    @property
    def r2(self) -> float:
        return 1 - (self.bias**2 + self.noise**2) / (self.between**2 + self.within**2)


def _misses(found: Estimate, truth: float) -> bool:
    assert found.low is not None and found.high is not None
    return not found.low <= truth <= found.high


def _r2_misses(numbers: Numbers, seed: int, shift: float = 0.0) -> bool:
    drawn = numbers.draw(generator(seed, "r2", str(numbers)))
    return _misses(drawn.scores(drawn.keys, drawn.speaker)[0].estimate, numbers.r2 + shift)


def _column_misses(speakers: int, seed: int, shift: float = 0.0) -> bool:
    """A probe of a speaker column is right for nearly all of a speaker's tokens, or nearly none."""
    random, (normal, mass) = generator(seed, "column"), np.polynomial.hermite_e.hermegauss(60)
    speaker = np.repeat(np.arange(speakers), 200)
    wrong = random.random(len(speaker)) > expit(random.normal(4, 4, speakers))[speaker]
    truth = expit(4 + 4 * normal) @ mass / mass.sum()
    return _misses(Scored.of(wrong, speaker, by_speaker=True).estimate, truth + shift)


def _leads(numbers: Numbers, seed: int, factor: float = 1.0) -> bool:
    """Set 13 equal layers against a model of one, with `factor` times their squared error."""
    drawn, answers = numbers.draw(generator(seed, "lead", str(numbers)), 14), []
    for loss in (drawn.loss[:1] * factor, drawn.loss[1:]):
        layers, keys = [str(k) for k in range(len(loss))], drawn.keys
        phones = Answers("m", "m", [], layers, "", keys, drawn.speaker, loss > 1, keys[:0], [])
        answers.append(replace(phones, others={"x": replace(drawn, loss=loss)}))
    found = compare(answers, "x")
    assert found
    return side(found.models[1].lead) != 0


_claim = partial(Claim, seeds=100, quick_seeds=4)
_EVEN_PITCH = partial(_pitch, between=0.3)
_LOG_MEL, _SHUFFLED = partial(_above, "log-mel"), partial(_above, "shuffled")
_ALL_FOLDS: dict[str, Any] = {"scored": 12, "folds": 5}
_FEW_FOLDED: dict[str, Any] = {"scored": 2, "fitted": 4, "folds": 5}
_FORMANTS, _PITCHES = Numbers(6, between=0.3), Numbers(6, between=2, bias=0.8)

CLAIMS = [
    _claim(
        "A target's best layer is above log-mel features",
        {
            "a number that both hold alike": partial(_LOG_MEL, Case(_EVEN_PITCH, log_mel=2)),
            "the same, set mostly by the speaker": partial(_LOG_MEL, Case(_pitch, log_mel=2)),
            "a speaker column that both hold alike": partial(
                _LOG_MEL, Case(partial(_column, held=True), log_mel=2, **_ALL_FOLDS)
            ),
        },
        ("a number, held twice as strongly", partial(_LOG_MEL, Case(_EVEN_PITCH, log_mel=1))),
    ),
    _claim(
        "A target's best layer is above shuffled labels",
        {
            "layers hold other traits of the voice": partial(_SHUFFLED, Case(_unrelated_pitch)),
            "layers hold the voices, and a column is arbitrary": partial(_SHUFFLED, Case(_column)),
            "the same, cross-validated": partial(_SHUFFLED, Case(_column, **_ALL_FOLDS)),
            "the same, with 6 speakers": partial(_SHUFFLED, Case(_column, **_FEW_FOLDED)),
            "the same, for a number": partial(
                _SHUFFLED, Case(partial(_column, numeric=True), **_ALL_FOLDS)
            ),
            "layers hold the recording, not the speaker": partial(_SHUFFLED, Case(_recordings)),
        },
        (
            "layers hold a column of 22 speakers",
            partial(_SHUFFLED, Case(partial(_column, held=True), **_ALL_FOLDS)),
        ),
    ),
    _claim(
        "Within the phone, a number is above a control",
        {"layers hold the phone alone": partial(_above, "(", Case(_formant), within=True)},
        (
            "they hold the rest too",
            partial(_above, "(", Case(partial(_formant, whole=True)), within=True),
        ),
    ),
    _claim(
        "A target's best layer is above the phone labels alone",
        {"layers hold the phone alone": partial(_above, "phone labels", Case(_neighbour))},
        (
            "they hold the neighbour too",
            partial(_above, "phone labels", Case(partial(_neighbour, held=True))),
        ),
    ),
    _claim(
        "No other layer has as high an R²",
        {
            "4 equal layers": partial(_sole_best, Case(_EVEN_PITCH, log_mel=2)),
            "the same, set mostly by the speaker": partial(_sole_best, Case(_pitch, log_mel=2)),
        },
        ("one holds it 3 times as strongly", partial(_sole_best, Case(_EVEN_PITCH, (1, 3, 1, 1)))),
    ),
    Claim(
        "A model's best R² is above or below the first model's",
        {
            "1 layer against 13 as good": partial(_leads, _FORMANTS),
            "the same, set mostly by the speaker": partial(_leads, _PITCHES),
        },
        (
            "a third of the squared error",
            partial(_leads, replace(_FORMANTS, speakers=12), factor=3),
        ),
        quick_seeds=8,
    ),
    Claim(
        "The interval of an R² misses the truth",
        {
            f"{count} speakers{words}": partial(_r2_misses, replace(numbers, speakers=count))
            for words, numbers in {
                "": _FORMANTS,
                ", who mostly set the number": _PITCHES,
                ", with one value each": replace(_PITCHES, within=0),
            }.items()
            for count in (6, 22)
        },
        ("a value 0.15 off, with 12 speakers", partial(_r2_misses, Numbers(12, 0.3), shift=0.15)),
        level=0.07,
        seeds=1000,
    ),
    Claim(
        "The interval of a speaker column's accuracy misses the truth",
        {f"{count} speakers": partial(_column_misses, count) for count in (6, 22)},
        ("a value 35 points off, with 22 speakers", partial(_column_misses, 22, shift=-0.35)),
        level=0.07,
        seeds=1000,
    ),
]
