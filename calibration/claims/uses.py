"""What is said of erasing a concept and of steering, in made-up networks that hold two concepts."""

from functools import cache, partial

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
from phonecnn.analyses.erasure.analysis import ConceptErasure
from phonecnn.analyses.steering.analysis import Steering
from phonecnn.seeding import generator
from phonecnn.stats.target import Target
from phonecnn.subject.subject import Subject

_CLASSES = len(PHONES)


def two_concepts(seed: int, held: float = 3.0, reads: str = "phone", tied: float = 0.0) -> Subject:
    """Make a network whose hidden layer holds the phone and a "tone", in mixed units.

    The tone has four classes, and the strength `held`. The output `reads` the "phone", the "tone"
    or other units, which hold "noise". The phone settles the tone of a share `tied` of the tokens.
    """
    random = generator(seed, "two concepts")
    tokens = made_tokens(random, scored=6, each=150)
    tone = random.integers(4, size=len(tokens))
    tone = np.where(random.random(len(tone)) < tied, tokens.label % 4, tone) if tied else tone
    codes = [phone_code(random, tokens, 4), held * np.eye(_CLASSES)[tone], np.zeros((len(tone), 8))]
    values = np.hstack(codes) + random.normal(size=(len(tone), 3 * _CLASSES))
    mixing = ortho_group.rvs(3 * _CLASSES, random_state=random)
    output = nn.Linear(3 * _CLASSES, _CLASSES, bias=False)
    first = _CLASSES * ("phone", "tone", "noise").index(reads)
    output.weight.data = torch.tensor(mixing[first : first + _CLASSES], dtype=torch.float32)
    network = nn.Sequential(nn.Identity(), nn.Identity(), output)
    inputs = torch.tensor(values @ mixing, dtype=torch.float32)
    subject = made_subject(MadeEncoder(["0", "1"], (), network, inputs, True), tokens, seed)
    subject._found["tone", "test"] = Target("tone", list("1234"), tone)
    return subject


@cache
def _findings(held: float, reads: str, seed: int, tied: float) -> list[str]:
    erasure = ConceptErasure(["phone", "tone"], layers=["0", "1"])
    (section,) = sections_of(erasure, two_concepts(seed, held, reads, tied))
    for finding, highlight in zip(section.findings, section.highlights, strict=True):
        on_both("output depends" in finding, [highlight])
    return section.findings


def _says(words: str, concept: str, held: float, reads: str, seed: int, tied: float = 0.0) -> bool:
    return any(words in x for x in _findings(held, reads, seed, tied) if f"concept {concept} " in x)


def _follows(reads: str, seed: int) -> bool:
    (section,) = sections_of(Steering(layers=["0", "1"], examples=0), two_concepts(seed, 3, reads))
    return on_both(any("output follows" in x for x in section.findings), section.highlights)


_claim = partial(Claim, seeds=100, quick_seeds=4)
_READ, _USED = partial(_says, "can be read"), partial(_says, "depends on it")
CLAIMS = [
    _claim(
        "A concept can be read in a layer",
        {"the layer does not hold it": partial(_READ, "tone", 0, "phone")},
        ("it is held, and not used", partial(_READ, "tone", 3, "phone")),
    ),
    _claim(
        "The output depends on a concept",
        {
            "it is held, and the output reads another": partial(_USED, "tone", 3, "phone"),
            "the same, with the two swapped": partial(_USED, "phone", 3, "tone"),
            "it is not held": partial(_USED, "tone", 0, "phone"),
            "it is not held, and the phone sets 30% of it": partial(
                _USED, "tone", 0, "phone", tied=0.3
            ),
            "it is held, and the phone sets 70% of it": partial(
                _USED, "tone", 3, "phone", tied=0.7
            ),
            "it is held, and the output reads noise": partial(_USED, "phone", 3, "noise"),
        },
        ("the output reads it", partial(_USED, "phone", 3, "phone")),
    ),
    _claim(
        "The output follows a push",
        {
            "the output reads another concept": partial(_follows, "tone"),
            "the output reads noise": partial(_follows, "noise"),
        },
        ("the output reads the phone", partial(_follows, "phone")),
    ),
]
