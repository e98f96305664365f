"""What is said of removing layers, of ablating units, and of continua."""

from collections import OrderedDict
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from scipy.stats import ortho_group
from torch import nn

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
from phonecnn.analyses.causes.analysis import LayerRemoval, UnitAblation
from phonecnn.analyses.causes.removal import judge_removals
from phonecnn.analyses.causes.report.removal import removal_section
from phonecnn.analyses.continua.listening import Continuum, Heard, Reader, voice_onset
from phonecnn.analyses.continua.report.synthetic import continua_section
from phonecnn.report.section import Section
from phonecnn.seeding import generator

_UNITS = len(PHONES)


def _linear(weights: np.ndarray) -> nn.Linear:
    layer = nn.Linear(weights.shape[1], len(weights), bias=False)
    layer.weight.data = torch.tensor(weights, dtype=torch.float32)
    return layer


def _costly_when_probed(gain: float, seed: int) -> bool:
    """One layer amplifies the phones before noise is added, and three only rotate the code."""
    random = generator(seed, "refitting")
    tokens = made_tokens(random, scored=6, each=150)
    noise = random.normal(size=(len(tokens), _UNITS))
    inputs = torch.tensor(np.hstack([phone_code(random, tokens, 2), noise]), dtype=torch.float32)
    layers: OrderedDict[str, nn.Module] = OrderedDict()
    layers["gain"] = _linear(np.diag([gain] * _UNITS + [1] * _UNITS))
    layers["mix"] = _linear(np.tile(np.eye(_UNITS), 2))
    layers |= {name: _linear(ortho_group.rvs(_UNITS, random_state=random)) for name in "abc"}
    encoder = MadeEncoder(["c"], ["gain", *"abc"], nn.Sequential(layers), inputs)
    (section,) = sections_of(LayerRemoval(), made_subject(encoder, tokens, seed))
    return on_both(section.findings[0].startswith("Skipping"), section.highlights)


def _costly_when_recoded(seed: int) -> bool:
    """The last layer undoes a mixing with 4 large directions of noise, and loses nothing."""
    random = generator(seed, "recoding")
    tokens = made_tokens(random, scored=6, each=150)
    code = np.pad(phone_code(random, tokens, 3), ((0, 0), (0, 24)))
    scales = np.r_[np.ones(28), np.full(4, 30)]
    mixing = scales[:, None] * ortho_group.rvs(32, random_state=random)
    inputs = torch.tensor((code + random.normal(size=code.shape)) @ mixing, dtype=torch.float32)
    network = nn.Sequential(_linear(np.linalg.inv(mixing).T))
    encoder = MadeEncoder(["0"], ["0"], network, inputs)
    (section,) = sections_of(LayerRemoval(), made_subject(encoder, tokens, seed))
    return on_both(section.findings[0].startswith("Skipping"), section.highlights)


_Damage = Callable[[np.random.Generator, np.ndarray, np.ndarray], np.ndarray]
_FALLING, _EVEN = np.linspace(0.4, 0.05, 12), np.full(12, 0.2)


def _losing(first: np.ndarray, second: np.ndarray) -> _Damage:
    """Lose right answers at these rates by layer, in Ma et al.'s earlier and later groups."""

    def right(random: np.random.Generator, earlier: np.ndarray, ease: np.ndarray) -> np.ndarray:
        rates = np.where(earlier, first[:, None], second[:, None]) ** np.exp(ease)
        intact = random.random(len(earlier)) < 0.85
        return np.vstack([intact, intact & (random.random(rates.shape) > rates)])

    return right


def _thin_margins(random: np.random.Generator, earlier: np.ndarray, ease: np.ndarray) -> np.ndarray:
    """Every layer harms both groups alike, but one is so far from its border that little shows."""
    margin = np.where(earlier, 2.2, 0.5) + ease + random.normal(size=len(earlier))
    return margin > np.r_[0, np.linspace(1.1, 0.3, 12)][:, None]


def _crossing(random: np.random.Generator, earlier: np.ndarray, ease: np.ndarray) -> np.ndarray:
    """Every layer harms both groups alike, but one gives way all at once and the other slowly."""
    spread = np.where(earlier, 0.3, 1.4) * random.normal(size=len(earlier))
    margin = np.where(earlier, 0.8, 1.2) + ease + spread
    return margin > np.r_[0, np.linspace(0.95, 0.1, 12)][:, None]


def _reshuffled(random: np.random.Generator, earlier: np.ndarray, ease: np.ndarray) -> np.ndarray:
    margin = 1 + ease + random.normal(size=len(earlier))
    return margin + random.normal(0, 0.5, (13, len(earlier))) > 0


_DAMAGE: dict[str, _Damage] = {
    "none": _reshuffled,
    "even": _losing(_EVEN, _EVEN),
    "two": _losing(*[np.r_[0.4, 0.4, _EVEN[2:] / 4]] * 2),
    "one": _losing(*[np.r_[0.4, _EVEN[1:] / 4]] * 2),
    "fragile": _losing(1.5 * _FALLING, _FALLING),
    "margins": _thin_margins,
    "crossing": _crossing,
    "floor": _losing(np.r_[[1.0] * 6, [0.85] * 6], np.r_[[0.9] * 6, [1.0] * 6]),
    "ordered": _losing(_FALLING, _FALLING[::-1]),
}


@cache
def _removal(case: str, seed: int) -> Section:
    random = generator(seed, "removal", case)
    tokens = made_tokens(random, scored=6, each=170, fitted=0)
    earlier = np.isin(np.array(tokens.classes.labels)[tokens.label], ["ow", "uw", "b", "p"])
    right = _DAMAGE[case](random, earlier, random.normal(0, 0.15, 6)[tokens.utterance])
    subject, layers = made_subject(MadeEncoder(["12"]), tokens, seed), [*map(str, range(1, 13))]
    return removal_section(judge_removals(subject, layers, np.arange(len(tokens)), 1.0 * right))


def _removal_says(words: str, case: str, seed: int) -> bool:
    return words in _removal(case, seed).findings[0]


def _verdicts(wanted: tuple[str, ...], case: str, seed: int) -> list[bool]:
    findings = _removal(case, seed).findings
    return [
        any(f"That {group}" in text and f"is {x}." in text for text in findings for x in wanted)
        for group in ("back vowels", "front consonants")
    ]


def _needed(head: str, classifies: bool, seed: int) -> bool:
    """Of 80 units, 40 hold the phones strongly and 40 weakly. The `head` reads some of them.

    Unless the network `classifies`, the head is a last layer, and its probe judges.
    """
    random = generator(seed, "ablation", head)
    tokens = made_tokens(random, scored=6, each=80, fitted=2)
    strong, weak = (np.tile(phone_code(random, tokens, x), 5) for x in (3, 1.5))
    rows = torch.tensor(np.hstack([strong, weak]) + random.normal(size=(len(tokens), 80))).float()
    reading = np.tile(np.eye(_UNITS), 10)
    heads = {
        "strong": reading * (np.arange(80) < 40),
        "weak": reading * (np.arange(80) >= 40),
        "random": random.normal(size=reading.shape),
    }
    network = nn.Sequential(nn.ReLU(), nn.ReLU(), _linear(heads[head]))
    encoder = MadeEncoder(["0", "1" if classifies else "2"], (), network, rows, classifies)
    (section,) = sections_of(UnitAblation(share=1 / 16), made_subject(encoder, tokens, seed))
    return on_both("lasses need" in section.findings[0], section.highlights)


@cache
def _stimuli() -> Continuum:
    return voice_onset(("b", "p"), range(5, 66, 10), voices=6, closure=True)


def _boundary(scores: list[Any], noise: float, seed: int) -> bool:
    """Listen to 6 voices with these scores for b, p and v along 7 steps."""
    means = np.stack([np.broadcast_to(x, (6, 7)) for x in scores], axis=-1)
    heard = means + generator(seed, "listening").normal(0, noise, (6, 7, 3))
    answers, margin = np.array(list("bpv"))[heard.argmax(-1)], heard[..., 1] - heard[..., 0]
    found = Heard(
        _stimuli(), ("b", "p"), answers, margin, {"layer": np.ones(6)}, Reader("layer", "probe")
    )
    section = continua_section([found], "the model", [])
    return bool(section.findings or section.metrics)


# In each voice, v wins at one step between the ends, but not at the same one.
_PASSING = 6 * np.eye(7)[[1, 2, 3, 3, 4, 5]] - 2
_RISING, _EITHER = np.linspace(-3, 3, 7), ("supported", "contradicted")
_claim = partial(Claim, quick_seeds=8)
CLAIMS = [
    _claim(
        "Skipping a layer lowers a refitted probe's accuracy",
        {
            "layers that rotate the code, or do nothing": partial(_costly_when_probed, 1),
            "a layer that undoes an ill-conditioned mixing": _costly_when_recoded,
        },
        ("a layer that amplifies the phones by half", partial(_costly_when_probed, 1.5)),
    ),
    _claim(
        "Skipping a layer lowers the model's accuracy",
        {"12 layers change which tokens are right": partial(_removal_says, "Skipping", "none")},
        ("each loses a fifth", partial(_removal_says, "Skipping", "even")),
    ),
    _claim(
        "A layer's fall is more than any other's",
        {
            "12 equal falls": partial(_removal_says, "more than without any", "even"),
            "2 share the top": partial(_removal_says, "more than without any", "two"),
        },
        ("one loses 40%, the others 5%", partial(_removal_says, "more than without any", "one")),
    ),
    _claim(
        "Ma et al. are supported, or contradicted",
        {
            "both groups lose alike": partial(_verdicts, _EITHER, "even"),
            "neither loses anything": partial(_verdicts, _EITHER, "none"),
            "one group is 1.5 times as fragile": partial(_verdicts, _EITHER, "fragile"),
            "one group has wider margins": partial(_verdicts, _EITHER, "margins"),
            "one group gives way more suddenly": partial(_verdicts, _EITHER, "crossing"),
            "both fall almost to zero": partial(_verdicts, _EITHER, "floor"),
        },
        ("falls in opposite orders", partial(_verdicts, ("supported",), "ordered")),
    ),
    _claim(
        "Classes need the units that prefer them",
        {
            "the output reads other units": partial(_needed, "weak", True),
            "the output's weights are random": partial(_needed, "random", True),
        },
        ("the output reads those units", partial(_needed, "strong", True)),
        seeds=100,
        quick_seeds=4,
    ),
    _claim(
        "To a probe of the last layer, classes need the units that prefer them",
        {"that layer reads other units": partial(_needed, "weak", False)},
        ("that layer reads those units", partial(_needed, "strong", False)),
        seeds=100,
        quick_seeds=4,
    ),
    _claim(
        "A continuum turns from one sound into the other",
        {
            "a third sound beats both ends": partial(_boundary, [-_RISING, _RISING, 5], 0.7),
            "a third sound lies between": partial(_boundary, [-_RISING, _RISING, 1.5], 0.7),
            "a third sound, at other steps in each voice": partial(
                _boundary, [-_RISING, _RISING, _PASSING], 0.7
            ),
            "a coin decides between the ends": partial(_boundary, [0, 0, -9], 1),
            "one end always wins": partial(_boundary, [1, _RISING / 9, -9], 0.7),
        },
        ("a noisy boundary", partial(_boundary, [-_RISING, _RISING, -3], 0.7)),
    ),
]
