"""How far apart a layer holds the phones: section 3.2 of ten Bosch & Boves (2018)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from phonecnn.phonetics.classes import BROAD_CLASSES
from phonecnn.seeding import generator
from phonecnn.stats.mixtures import Mixtures, fit_mixtures, variational_kl
from phonecnn.stats.whitening import principal_components, standardising, whitening

CONTRAST = "vowels_vs_plosives"
# The number of frames per phone is lowered until at least this share of the phones have as many.
_SHARE_KEPT = 0.9
_FRAMES_PER_PARAMETER = 3


@dataclass(frozen=True)
class PhoneSample:
    """The same number of frames of each of P phones, as indices into the frames offered.

    `frames` is (P, N). `halves`, (P, 2, N), holds frames of two disjoint halves of each phone's
    tokens; a half with fewer than N repeats some, which `halves_used` marks False. `tokens`
    counts each phone's tokens. `left_out` gives the frames of each phone that had too few.
    """

    phones: tuple[str, ...]
    tokens: tuple[int, ...]
    frames: Tensor
    halves: Tensor
    halves_used: Tensor
    left_out: dict[str, int]


def draw_sample(
    labels: np.ndarray,
    tokens: np.ndarray,
    phones: Sequence[str],
    seed: int,
    most: int = 500,
    least: int = 100,
) -> PhoneSample:
    """Draw between `least` and `most` frames for each of `phones`.

    `labels` gives each frame's phone as an index into `phones`, or -1, and `tokens` the token that
    it belongs to. A phone needs two tokens, or its sampling floor could not be measured.
    """
    rows = {phone: np.flatnonzero(labels == index) for index, phone in enumerate(phones)}
    counts = sorted(len(found) for found in rows.values())
    count = max(least, min(most, counts[int(len(counts) * (1 - _SHARE_KEPT))] if counts else 0))
    kept, totals, frames, halves, used = [], [], [], [], []
    for phone, found in rows.items():
        own = np.unique(tokens[found])
        if len(found) < count or len(own) < 2:
            continue
        random = generator(seed, "phone frames", phone)
        found = random.permutation(found)
        first = np.isin(tokens[found], random.permutation(own)[::2])
        kept.append(phone)
        totals.append(len(own))
        frames.append(found[:count])
        halves.append([np.resize(found[half], count) for half in (first, ~first)])
        used.append([np.arange(count) < half.sum() for half in (first, ~first)])
    return PhoneSample(
        tuple(kept),
        tuple(totals),
        torch.tensor(np.array(frames, dtype=np.int64)).reshape(-1, count),
        torch.tensor(np.array(halves, dtype=np.int64)).reshape(-1, 2, count),
        torch.tensor(np.array(used, dtype=bool)).reshape(-1, 2, count),
        {phone: len(found) for phone, found in rows.items() if phone not in kept},
    )


@dataclass(frozen=True)
class PhoneKL:
    """The KL divergence, in nats, between Gaussian mixtures fitted to each phone's codes.

    Codes wider than `max_width` are reduced by PCA. With full covariances they are then whitened,
    and an affine map of them changes nothing. `diagonal` ones, VOICEBOX's default, are fitted to
    standardised codes and depend on the axes.
    """

    components: int = 3
    diagonal: bool = False
    max_width: int = 16
    steps: int = 30

    def supported_by(self, frames: int, width: int) -> "PhoneKL":
        """Lower `components`, down to one, until `frames` codes of `width` units can fix them."""
        width = min(width, self.max_width)
        parameters = 1 + 2 * width if self.diagonal else (width + 1) * (width + 2) // 2
        supported = frames // (_FRAMES_PER_PARAMETER * parameters)
        return replace(self, components=max(1, min(self.components, supported)))

    def between(self, codes: Tensor) -> Tensor:
        """(members, P, N, units) codes to D(row‖column), (members, P, P)."""
        return variational_kl(self._fit(codes, None))

    def floor(self, halves: Tensor, used: Tensor) -> Tensor:
        """Each phone's KL from itself, (members, P), from codes (members, P, 2, N, units)."""
        return variational_kl(self._fit(halves, used)).sum(dim=(-2, -1)) / 2

    def _fit(self, codes: Tensor, used: Tensor | None) -> Mixtures:
        values = codes.flatten(1, -2)
        if values.shape[-1] > self.max_width:
            values = principal_components(values, self.max_width)
        if self.diagonal:
            mean, factor = standardising(values)
            points = (values - mean) * factor
        else:
            mean, matrix = whitening(values)
            points = (values - mean) @ matrix
        points = points.reshape(*codes.shape[:-1], -1)
        steps = self.steps if self.components > 1 else 0
        return fit_mixtures(points, self.components, diagonal=self.diagonal, steps=steps, used=used)


def beyond_floor(kl: np.ndarray | float, floor: np.ndarray | float) -> np.ndarray:
    """Tell whether sampling alone gives less than half of a KL, and rounding not all of it."""
    return np.asarray(kl > 2 * np.maximum(floor, 1e-6))


def class_pairs(phones: Sequence[str], class_of: Mapping[str, str | None]) -> dict[str, Tensor]:
    """Which ordered pairs of phones, (P, P), each class averages. Classes with none are absent.

    If no class has a pair, as in a phone set whose classes are unknown, all pairs are averaged.
    """
    inside = {
        name: torch.tensor([class_of[p] == name for p in phones]).bool() for name in BROAD_CLASSES
    }
    different = ~torch.eye(len(phones), dtype=torch.bool)
    pairs = {name: mask[:, None] & mask & different for name, mask in inside.items()}
    across = inside["vowels"][:, None] & inside["plosives"]
    pairs[CONTRAST] = across | across.T
    return {name: mask for name, mask in pairs.items() if mask.any()} or {"all_phones": different}


def class_means(matrix: Tensor, pairs: Mapping[str, Tensor]) -> Tensor:
    """Average (..., P, P) over each class's pairs: (..., classes)."""
    return torch.stack([matrix[..., mask].mean(dim=-1) for mask in pairs.values()], dim=-1)
