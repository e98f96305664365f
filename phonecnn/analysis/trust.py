"""Three checks of a projection, each inside its receptive field, at a fixed input and position.

Guided backprop can redraw its input whatever the weights (Adebayo et al. 2018; Nie et al. 2018).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from phonecnn.analysis.projection import field_cells, respond
from phonecnn.analysis.rank_tests import centred_ranks
from phonecnn.layers.units import UnitLayer

DELETED_SHARES = (0.1, 0.25, 0.5)
RANDOM_ORDERS = 2


class Checks(NamedTuple):
    """`weights_rho` and `input_rho` say how much a projection is like what it should not be like.

    `deletion_fall` is the share of the activation that is lost with its strongest cells, and
    `random_fall` with as many random ones. NaN means that there was nothing to measure.
    """

    weights_rho: float
    input_rho: float
    deletion_fall: float
    random_fall: float


@dataclass(frozen=True)
class Limits:
    weights_rho: float = 0.5
    input_rho: float = 0.7
    deletion_gain: float = 0.1

    def passed(self, checks: Checks) -> dict[str, bool]:
        return {
            "weights": checks.weights_rho < self.weights_rho,
            "input": checks.input_rho < self.input_rho,
            "deletion": checks.deletion_fall - checks.random_fall >= self.deletion_gain,
        }


def check_projection(
    network: nn.Module,
    layer: UnitLayer,
    given: Tensor,
    target: np.ndarray,
    projection: np.ndarray,
    untrained: Sequence[np.ndarray],
    mean: np.ndarray,
    rng: np.random.Generator,
) -> Checks:
    """Check the projection (rows, frames) of a target (unit, row, frame) on an input `given`.

    `untrained` are the same projection with other initial weights. They are compared with their
    signs, since any two are strong in the middle of the field and weak at its edges. `mean` is
    what was subtracted from the spectrogram, in the input's units. A projection may copy the
    input, its magnitude or the spectrogram itself, and `input_rho` is the largest of the three.
    """
    assert layer.fields
    cells = field_cells(layer.fields, target[1:], projection.shape)
    signed, seen = projection[cells].ravel(), given[0][cells].cpu().numpy()
    if not signed.any():
        return Checks(np.nan, np.nan, np.nan, np.nan)
    # Rounded, so that the cells of a silent margin stay tied.
    strength, spectrogram = np.abs(signed), (seen + mean[cells]).round(5)
    copied = [
        *rank_correlations(signed, [seen]),
        *rank_correlations(strength, [abs(seen), spectrogram]),
    ]
    weights_rho = np.abs(rank_correlations(signed, [each[cells] for each in untrained])).mean()
    mixed = rng.permutation(len(strength))
    orders = [mixed[np.argsort(-strength[mixed], kind="stable")]]
    orders += [rng.permutation(len(strength)) for _ in range(RANDOM_ORDERS)]
    counts = np.ceil(np.array(DELETED_SHARES) * len(strength))
    kept = (np.argsort(orders)[:, None] >= counts[:, None]).reshape(-1, *seen.shape)
    masks = torch.from_numpy(
        np.concatenate([[np.ones_like(kept[0]), np.zeros_like(kept[0])], kept])
    )
    altered = given.repeat(len(masks), 1, 1, 1)
    altered[:, 0, cells[0], cells[1]] *= masks.to(given)
    targets = np.tile(target, (len(masks), 1))
    whole, blank, *left = respond(network, layer.output, altered, targets).tolist()
    falls = np.full(len(orders), np.nan)
    if whole > blank:
        falls = ((whole - np.reshape(left, (len(orders), -1))) / (whole - blank)).mean(1)
    return Checks(*map(float, (weights_rho, max(copied), falls[0], falls[1:].mean())))


def rank_correlations(one: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
    """Give Spearman's rho of (n,) with each of `others`, and 0 where either is constant."""
    ranks = centred_ranks(np.stack([one, *map(np.ravel, others)])).astype(float)
    ranks /= np.linalg.norm(ranks, axis=1, keepdims=True).clip(1e-12)
    return ranks[1:] @ ranks[0]


def typical(checks: Sequence[Checks]) -> Checks:
    """Give the medians over a feature's projections, leaving out what could not be measured."""
    columns = [
        [value for value in each if np.isfinite(value)] for each in zip(*checks, strict=True)
    ]
    return Checks(*(float(np.median(each)) if each else np.nan for each in columns))
