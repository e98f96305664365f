"""Independent runs of one autoencoder, compared pair by pair."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from phonecnn.analyses.morphing.jacobian import along_rays, safe_frames
from phonecnn.analyses.morphing.maps import correlation, fit_morphs, linear_maps
from phonecnn.stats.whitening import standardising, whitening

DISTANCES = np.linspace(0, 6, 25)
QUANTILES = (0.025, 0.05, 0.5, 0.95, 0.975)
# This bounds the memory, however many members there are, and on a CPU keeps the work in the cache.
_CPU_PAIRS, _DEVICE_PAIRS = 30, 240


@dataclass(frozen=True)
class Agreement:
    """Correlations with the input, one per member, and between members, one per unordered pair.

    `input_r` and `between_r` have a column per coefficient. The pooled ones take all centred
    coefficients as one variable, so those that vary most count most.
    """

    input_r: np.ndarray
    input_pooled_r: np.ndarray
    between_r: np.ndarray
    between_pooled_r: np.ndarray


def agreement(frames: Tensor, outputs: Tensor) -> Agreement:
    """Correlate (N, C) frames and (members, N, C) outputs."""
    signals = torch.cat([frames[None].double(), outputs.double()])
    signals = signals - signals.mean(dim=1, keepdim=True)
    products = signals.permute(2, 0, 1) @ signals.permute(2, 1, 0)
    products = torch.cat([products, products.sum(dim=0, keepdim=True)])
    norms = products.diagonal(dim1=1, dim2=2).sqrt()
    r = (products / norms[:, :, None] / norms[:, None]).nan_to_num(0.0).cpu().numpy().T
    with_input, between = r[0, 1:], r[1:, 1:][np.triu_indices(len(outputs), k=1)]
    return Agreement(with_input[:, :-1], with_input[:, -1], between[:, :-1], between[:, -1])


@dataclass(frozen=True)
class MorphedPairs:
    """Held-out results for each of the ordered `pairs`, (pairs, 2), of source and target member.

    `r` holds each rung's correlation, averaged over the target's components. Components are
    usually correlated, so one strong direction can carry that mean: `axes_r` averages over the
    target's principal axes instead. `safe` is the wide morph's share of safe frames, and `rays`
    its det J over det J at the mean, (pairs, rays, `DISTANCES`). `widths` counts each morph's
    tanh units, and `components` those of the code.
    """

    pairs: np.ndarray
    r: dict[str, np.ndarray]
    axes_r: dict[str, np.ndarray]
    safe: np.ndarray
    rays: np.ndarray
    widths: dict[str, int]
    components: int

    def fits(self, rung: str, threshold: float) -> np.ndarray:
        """Mark the pairs whose map reaches `threshold` over components and over axes."""
        return np.minimum(self.r[rung], self.axes_r[rung]) >= threshold

    def matrix(self, rung: str, over_axes: bool = False) -> np.ndarray:
        """A rung's r as (source, target), with ones on the diagonal."""
        scores = np.eye(self.pairs.max() + 1)
        scores[tuple(self.pairs.T)] = (self.axes_r if over_axes else self.r)[rung]
        return scores


def morph_all_pairs(
    fitting: Tensor,
    held_out: Tensor,
    seed: int,
    width: int | None = None,
    wide_width: int | None = None,
    iterations: int = 100,
    rays: int = 200,
) -> MorphedPairs:
    """Fit the ladder of maps on (members, N, D) codes, and score it on those of other speakers.

    The `tanh` morph has `width` units, by default D. It cannot fold at that width, so folds are
    sought in the `wide_tanh` one, of `wide_width` units, by default twice as many.
    """
    fitting, held_out = fitting.double(), held_out.double()
    width = width or fitting.shape[-1]
    widths = {"tanh": width, "wide_tanh": wide_width or 2 * width}
    pairs = (1 - torch.eye(len(fitting))).nonzero()
    mean, factor = standardising(fitting)
    scaled, scaled_out = (fitting - mean) * factor, (held_out - mean) * factor
    _, to_axes = whitening(scaled)

    scores: dict[str, list[Tensor]] = {}
    safe, along = [], []
    at_once = _CPU_PAIRS if fitting.device.type == "cpu" else _DEVICE_PAIRS
    for block in pairs.to(fitting.device).split(at_once):
        source, target = block.T
        codes, goal, new = scaled[source], scaled[target], scaled_out[source]
        morphs = {rung: fit_morphs(codes, goal, widths[rung], iterations, seed) for rung in widths}
        guesses = {rung: new @ matrix for rung, matrix in linear_maps(codes, goal).items()}
        guesses |= {rung: morph(new) for rung, morph in morphs.items()}
        truth, axes = scaled_out[target], to_axes[target]
        rank = axes.any(dim=-2).sum(dim=-1).clamp_min(1)
        for rung, guess in guesses.items():
            by_axis = correlation(guess @ axes, truth @ axes).sum(dim=-1) / rank
            both = torch.stack([correlation(guess, truth).mean(dim=-1), by_axis])
            scores.setdefault(rung, []).append(both)
        centre = codes.mean(dim=1, keepdim=True)
        safe.append(safe_frames(morphs["wide_tanh"], centre, new).double().mean(dim=-1))
        along.append(along_rays(morphs["wide_tanh"], codes, torch.tensor(DISTANCES), rays, seed))

    joined = {rung: torch.cat(parts, dim=1).cpu().numpy() for rung, parts in scores.items()}
    return MorphedPairs(
        pairs.numpy(),
        {rung: both[0] for rung, both in joined.items()},
        {rung: both[1] for rung, both in joined.items()},
        torch.cat(safe).cpu().numpy(),
        torch.cat(along).cpu().numpy(),
        widths,
        fitting.shape[-1],
    )
