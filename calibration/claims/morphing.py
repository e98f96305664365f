"""What `callbacks=morphing` says of a set of runs: their families, and their safe frames."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch

from calibration.claim import Claim, Trial
from phonecnn.analyses.morphing.report.morphs import morphing_section
from phonecnn.analyses.morphing.run_comparison import MorphedPairs, morph_all_pairs
from phonecnn.analyses.morphing.run_families import kinship
from phonecnn.models.autoencoders.members import draw_member
from phonecnn.models.autoencoders.stacks import TanhStack
from phonecnn.report.section import Section

_RUNS, _FRAMES, _INPUTS, _FAMILY_R = 4, 400, 8, 0.9
# Gives each run's codes, (runs, frames, units), of the same inputs, (frames, inputs).
Runs = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def untrained(inputs: np.ndarray, random: np.random.Generator) -> np.ndarray:
    seed, frames = int(random.integers(2**31)), torch.from_numpy(inputs)
    members = [draw_member(seed, number, variation=2) for number in range(_RUNS)]
    network = TanhStack(members, seed, coefficients=_INPUTS, n_h=2)
    network.begin_stage(1, frames)
    return network.pre_activations(frames)["bottleneck"].detach().tanh().numpy()


def _turned(kept: list[np.ndarray], random: np.random.Generator) -> np.ndarray:
    return np.stack([codes @ np.linalg.qr(random.normal(size=(2, 2))).Q for codes in kept])


def alike(inputs: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each run is a smooth, one-to-one warp of the same two inputs."""
    return np.tanh(0.5 * _turned([inputs[:, :2]] * _RUNS, random) + 0.2)


def unrelated(inputs: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return np.stack(np.split(inputs, _RUNS, axis=1))


def two_kinds(inputs: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return _turned([inputs[:, :2], inputs[:, 1:3]] * 2, random)


def one_strong_direction(inputs: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return np.stack([inputs[:, :1] + inputs[:, [n + 1]] * [0.1, -0.1] for n in range(_RUNS)])


def chain(inputs: np.ndarray, random: np.random.Generator) -> np.ndarray:
    turns = np.radians(22) * np.arange(_RUNS)
    return np.stack([np.cos(x) * inputs[:, :2] + np.sin(x) * inputs[:, 2:4] for x in turns])


def near_the_threshold(inputs: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return inputs[:, :2] + 0.32 * random.normal(size=(_RUNS, _FRAMES, 2))


def two_laggards(inputs: np.ndarray, random: np.random.Generator) -> np.ndarray:
    noise = np.array([0.02, 0.02, 0.5, 0.5])[:, None, None]
    return inputs[:, :2] + noise * random.normal(size=(_RUNS, _FRAMES, 2))


def noisy_affine(inputs: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return _turned([inputs[:, :2]] * _RUNS, random) + 0.2 * random.normal(size=(_RUNS, _FRAMES, 2))


def folded(inputs: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Two of the runs fold one axis back on itself, beyond which lie a fifth of the frames."""
    bent = np.column_stack([(inputs[:, 0] - 0.8) ** 2, inputs[:, 1]])
    return np.stack([inputs[:, :2], bent] * 2)


@cache
def _compared(runs: Runs, seed: int, shared: float, stream: int, wide: int) -> MorphedPairs:
    """The inputs are two sources, with a weight of `shared`, and noise of their own."""
    random = np.random.default_rng(seed)
    sources = random.normal(size=(_FRAMES, 2)) @ random.normal(size=(2, _INPUTS))
    inputs = shared * sources + random.normal(size=(_FRAMES, _INPUTS))
    codes = torch.from_numpy(runs(inputs, np.random.default_rng([seed, stream])))
    known, new = codes.chunk(2, dim=1)
    return morph_all_pairs(known, new, seed, wide_width=wide, iterations=20, rays=2)


def report(runs: Runs, seed: int, shared: float = 0, wide: int = 4) -> Section:
    result = _compared(runs, seed, shared, stream=1, wide=wide)
    control = _compared(untrained, seed, shared, stream=2, wide=4)
    related = kinship(result, control, _FAMILY_R)
    return morphing_section(
        result, control, related, list(range(_RUNS)), _FRAMES // 2, "bottleneck"
    )


def _says(words: str, runs: Runs, shared: float = 0, wide: int = 4) -> Trial:
    return lambda seed: words in " ".join(report(runs, seed, shared, wide).findings)


def _finds_folds(runs: Runs) -> Trial:
    return lambda seed: report(runs, seed).metrics.get("morph/safe_fraction", 1) < 0.97


_ONE, _SEVERAL, _SAFE = "form one family", "form distinct families", "frames are safe"
_SEEDS: dict[str, Any] = {"seeds": 60, "quick_seeds": 3}
CLAIMS = [
    Claim(
        "The runs form one family",
        decoys={
            "Untrained runs": _says(_ONE, untrained),
            "Untrained runs whose input has about as few sources as they have units": _says(
                _ONE, untrained, shared=6
            ),
            "The same, with almost no noise": _says(_ONE, untrained, shared=50),
            "Runs that share only one strong direction": _says(_ONE, one_strong_direction),
            "A chain of similar runs with unlike ends": _says(_ONE, chain),
            "Two kinds of run": _says(_ONE, two_kinds),
        },
        planted=("Smooth warps of one code", _says(_ONE, alike)),
        **_SEEDS,
    ),
    Claim(
        "The runs form distinct families",
        decoys={
            "Unrelated runs": _says(_SEVERAL, unrelated),
            "Untrained runs of an input with few sources": _says(_SEVERAL, untrained, shared=6),
            "One code, with noise that puts r at the threshold": _says(
                _SEVERAL, near_the_threshold
            ),
            "One code, of which two runs lag behind": _says(_SEVERAL, two_laggards),
        },
        planted=("Two kinds of run", _says(_SEVERAL, two_kinds)),
        **_SEEDS,
    ),
    Claim(
        "A share of safe frames is given",
        decoys={
            "Unrelated runs": _says(_SAFE, unrelated),
            "Runs that share only one strong direction": _says(_SAFE, one_strong_direction),
            "A morph too narrow to fold": _says(_SAFE, folded, wide=2),
        },
        planted=("Smooth warps of one code", _says(_SAFE, alike)),
        **_SEEDS,
    ),
    Claim(
        "That share is under 97%",
        decoys={
            "Smooth warps of one code": _finds_folds(alike),
            "Affine maps of one code, with noise": _finds_folds(noisy_affine),
            "Linear codes that share only one strong direction": _finds_folds(one_strong_direction),
        },
        planted=("A fold in a third of the pairs", _finds_folds(folded)),
        **_SEEDS,
    ),
]
