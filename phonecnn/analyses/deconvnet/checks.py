"""Four checks of a projection, and the same for decoy pictures that are wrong by construction.

Each check looks inside the receptive field, at a fixed input and position. Guided backprop can
redraw its input whatever the weights (Adebayo et al. 2018; Nie et al. 2018).
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from phonecnn.analyses.deconvnet.projection import field_cells, respond
from phonecnn.encoders.base import Encoder
from phonecnn.layers.layer import Layer
from phonecnn.stats.rank_tests import centred_ranks

DELETED_SHARES = (0.1, 0.25, 0.5)
RANDOM_ORDERS = 2
STEP = 0.05
OWN, FLIPPED, RANDOM_SIGNS = "own", "sign flipped", "random signs"
ANOTHER_UNIT, UNTRAINED = "another unit", "untrained network"
PICTURES = (OWN, FLIPPED, RANDOM_SIGNS, ANOTHER_UNIT, UNTRAINED)

Activation = Callable[[np.ndarray], np.ndarray]
"""Maps contents of the receptive field, (n, cells), to the unit's activations, (n,)."""


class Checks(NamedTuple):
    """The measurements on one picture. NaN means that there was nothing to measure.

    `weights_rho` and `input_rho` say how much it is like what it should not be like.
    `deletion_fall` is the share of the activation that is lost with its strongest cells,
    `random_fall` with as many random ones, and `others_fall` with those of other units' pictures.
    `sign_agreement` is 1 if adding the picture raises the unit as fast as anything can, and -1 if
    it lowers it so. `others_agreement` is the highest of other units' pictures.
    """

    weights_rho: float = np.nan
    input_rho: float = np.nan
    deletion_fall: float = np.nan
    random_fall: float = np.nan
    others_fall: float = np.nan
    sign_agreement: float = np.nan
    others_agreement: float = np.nan


class Maps(NamedTuple):
    """Projections at one input and position: (rows, frames), or a stack of such.

    `others` are those of other units of the layer, and `untrained` those of the same unit in at
    least two untrained networks. The first of each serves as a decoy.
    """

    own: np.ndarray
    gradient: np.ndarray
    others: np.ndarray
    untrained: np.ndarray


def check_pictures(
    encoder: Encoder,
    layer: Layer,
    given: Tensor,
    target: np.ndarray,
    maps: Maps,
    mean: np.ndarray,
    rule: str,
    rng: np.random.Generator,
) -> dict[str, Checks]:
    """Check each of `PICTURES` as the picture of a target (unit, row, frame) on the input `given`.

    `mean` is what was subtracted from the spectrogram, in the input's units.
    """
    assert layer.fields
    rows, frames = field_cells(layer.fields, target[1:], maps.own.shape)
    seen = given[0, rows, frames].cpu().numpy().ravel()
    own, gradient, others, untrained = (
        each[..., rows, frames].reshape(*each.shape[:-2], len(seen)) for each in maps
    )

    def activation(contents: np.ndarray) -> np.ndarray:
        altered = given.repeat(len(contents), 1, 1, 1)
        field = altered[:, 0, rows, frames]
        field.copy_(torch.from_numpy(contents).view(field.shape))
        targets = np.tile(target, (len(contents), 1))
        return respond(encoder, layer, altered, targets).cpu().numpy()

    noise = rng.random((RANDOM_ORDERS, len(seen)))
    strengths = np.abs(np.vstack([own, untrained[0], others, noise]))
    own_fall, untrained_fall, *rest = _deletion_falls(activation, seen, strengths, rng)
    others_falls, random_fall = rest[: len(others)], np.mean(rest[len(others) :])
    drawn = {
        OWN: (own, own_fall),
        FLIPPED: (-own, own_fall),
        RANDOM_SIGNS: (own * rng.choice([-1, 1], len(own)), own_fall),
        UNTRAINED: (untrained[0], untrained_fall),
    }
    if len(others):
        drawn[ANOTHER_UNIT] = others[0], others_falls[0]
    pictures = np.stack([picture for picture, _ in drawn.values()])
    # Signs are kept, since any two projections are strong in the middle and weak at the edges.
    like_untrained = np.abs(rank_correlations(pictures, untrained[1:])).mean(1)
    like_input = _likeness_to_input(pictures, seen, mean[rows, frames].ravel())
    agreement, others_agreement = np.split(
        _sign_agreement(
            activation, seen, np.vstack([pictures, others]), gradient, finite=rule == "gradient"
        ),
        [len(pictures)],
    )
    found = {}
    for index, (kind, (picture, fall)) in enumerate(drawn.items()):
        rivals = slice(1 if kind == ANOTHER_UNIT else 0, None)  # No picture is its own rival.
        falls = fall, random_fall, np.mean(others_falls[rivals] or np.nan)
        agreements = agreement[index], max(others_agreement[rivals], default=np.nan)
        values = like_untrained[index], like_input[index], *falls, *agreements
        found[kind] = Checks(*map(float, values)) if picture.any() else Checks()
    return found


def _deletion_falls(
    activation: Activation, seen: np.ndarray, strengths: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Give the share of the activation that goes with each map's strongest cells, (maps,)."""
    mixed = rng.permutation(len(seen))
    order = mixed[np.argsort(-strengths[:, mixed], kind="stable")]
    counts = np.ceil(np.array(DELETED_SHARES) * len(seen))
    kept = (np.argsort(order)[:, None] >= counts[:, None]).reshape(-1, len(seen))
    whole, blank, *left = activation(np.vstack([seen, np.zeros_like(seen), seen * kept]))
    if whole <= blank:
        return np.full(len(strengths), np.nan)
    return (whole - np.reshape(left, (len(strengths), -1)).mean(1)) / (whole - blank)


def _likeness_to_input(pictures: np.ndarray, seen: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """A projection may copy the input, its magnitude or the spectrogram. Give the largest rho."""
    spectrogram = (seen + mean).round(5)  # So that the cells of a silent margin stay tied.
    signed = rank_correlations(pictures, seen[None])
    unsigned = rank_correlations(np.abs(pictures), np.stack([np.abs(seen), spectrogram]))
    return np.hstack([signed, unsigned]).max(1)


def _sign_agreement(
    activation: Activation,
    seen: np.ndarray,
    pictures: np.ndarray,
    gradient: np.ndarray,
    finite: bool,
) -> np.ndarray:
    """Give the unit's slope along each picture, as a share of its steepest slope.

    That is the picture's cosine with the gradient, which says nothing of the gradient itself. A
    `finite` slope is measured instead, by adding and subtracting `STEP` of the input's length.
    """
    directions = _unit_length(pictures)
    steepest, step = np.linalg.norm(gradient.astype(float)), STEP * np.linalg.norm(seen)
    if not steepest or (finite and not step):
        return np.full(len(pictures), np.nan)
    if not finite:
        return directions @ gradient / steepest
    raised, lowered = activation(seen + step * np.vstack([directions, -directions])).reshape(2, -1)
    return (raised - lowered) / (2 * step * steepest)


def rank_correlations(ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Give Spearman's rho between the rows of two arrays, and 0 where either is constant."""
    return _unit_length(centred_ranks(ones)) @ _unit_length(centred_ranks(others)).T


def _unit_length(rows: np.ndarray) -> np.ndarray:
    rows = rows.astype(float)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(np.finfo(float).tiny)


def typical(checks: Sequence[Checks]) -> Checks:
    """Give the medians over a feature's projections, leaving out what could not be measured."""
    columns = [
        [value for value in each if np.isfinite(value)] for each in zip(*checks, strict=True)
    ]
    return Checks(*(float(np.median(each)) if each else np.nan for each in columns))
