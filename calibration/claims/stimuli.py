"""What is said of the user's continua: a boundary, and its shift."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from calibration.claim import Claim
from phonecnn.analyses.continua.listening import Continuum, Heard, Reader, Stimulus
from phonecnn.analyses.continua.report.stimuli import stimuli_section
from phonecnn.seeding import generator

_STEPS = np.arange(11.0)
_STIMULUS = Stimulus(np.zeros(2), (0, 2), (0, 2))


def made_heard(name: str, margin: np.ndarray, layer: str = "0", third: Any = -np.inf) -> Heard:
    """Hear r by this `margin` (voices, steps) over l, unless w scores `third` and beats both."""
    voices, steps = [str(k) for k in range(len(margin))], list(map(float, range(margin.shape[1])))
    stimuli = [[_STIMULUS] * len(steps)] * len(voices)
    continuum = Continuum(name, "Step", ("l", "r"), steps, stimuli, voices, steps)
    answers = np.where(third > np.abs(margin), "w", np.where(margin > 0, "r", "l"))
    angles = {layer: np.ones(len(steps) - 1)}
    return Heard(continuum, ("l", "r"), answers, margin, angles, Reader(layer, "probe"))


def _says(
    words: str,
    seed: int,
    shifts: Sequence[float] = (0, 0),
    slopes: Sequence[float] = (1, 1),
    voices: int = 8,
    layers: int = 6,
    own_way: float = 0.2,
    third: float = -np.inf,
) -> bool:
    """Voices differ in their boundary by a step, and in each continuum by `own_way` more."""
    random, heard = generator(seed, "stimuli"), []
    usual = random.normal(5, 1, (voices, 1))
    for name, (shift, slope) in enumerate(zip(shifts, slopes, strict=True)):
        boundary = usual + shift + random.normal(0, own_way, (voices, 1))
        for layer in range(layers):
            margin = slope * (_STEPS - boundary) + random.normal(0, 0.25, (voices, len(_STEPS)))
            heard.append(made_heard(str(name), margin, str(layer), third))
    return any(words in x for x in stimuli_section(heard, heard[0].reader).findings)


_boundary = partial(_says, "turns into", shifts=[0], slopes=[1], layers=1)
_shift = partial(_says, "The boundary shifts")

CLAIMS = [
    Claim(
        "One phone turns into the other along the user's continuum",
        {
            "a coin decides between the ends": partial(_boundary, slopes=[0]),
            "a coin decides, in the only voice": partial(_boundary, slopes=[0], voices=1),
            "the ends are the wrong way round": partial(_boundary, slopes=[-1]),
            "one end always wins": partial(_boundary, shifts=[9]),
            "a third sound beats both ends": partial(_boundary, third=20),
            "a third sound lies between": partial(_boundary, third=1),
        },
        ("a noisy boundary", _boundary),
        quick_seeds=8,
    ),
    Claim(
        "The boundary shifts between two continua, at some layer",
        {
            "the same boundary, read at 6 layers": _shift,
            "four such continua, in 5 voices": partial(
                _shift, shifts=[0] * 4, slopes=[1] * 4, voices=5
            ),
            "each voice shifts its own way": partial(_shift, own_way=1),
            "one continuum is steeper": partial(_shift, slopes=[1, 3]),
            "a third sound beats both ends": partial(_shift, shifts=[0, 1], third=20),
        },
        ("a shift of one step in 8 voices", partial(_shift, shifts=[0, 1])),
        quick_seeds=8,
    ),
]
