"""The KL divergence between phones in each layer, estimated so that noise adds nothing to it.

Each phone is a Gaussian, and all share a covariance. Their KL is then half the squared Mahalanobis
distance between the means. That square is taken as a product of different speakers' differences,
as in the cross-validated distance of Walther et al. (2016), so it is 0 on average for phones that
a layer does not tell apart.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch

from phonecnn.analyses.kl.phone_kl import class_pairs
from phonecnn.data.tokens import Tokens
from phonecnn.progress import track
from phonecnn.seeding import generator
from phonecnn.stats.intervals import (
    FEWEST_SPEAKERS,
    UNBOUNDED,
    Estimate,
    above_zero,
    jackknife,
    leaving_one_out,
)
from phonecnn.stats.ranking import ALPHA
from phonecnn.stats.whitening import principal_components, whitening

_SHUFFLES = 19


@dataclass(frozen=True)
class LayerKL:
    """`kl` has each layer's mean KL in nats by broad class, or None where chance explains it.

    `floor` is, by layer, the most that any class got with shuffled labels.
    """

    kl: dict[str, dict[str, Estimate | None]]
    floor: dict[str, float]
    phones: int
    tokens: int


def separation(
    layers: Mapping[str, np.ndarray], tokens: Tokens, most: int, least: int, width: int, seed: int
) -> LayerKL | None:
    """Measure on `width` principal components, with `least` to `most` tokens of each phone.

    Give None if fewer than two phones have that many, by five speakers or more.
    """
    random, drawn = generator(seed, "separation"), {}
    for number in np.unique(tokens.phone[tokens.is_speech]):
        own = random.permutation(np.flatnonzero(tokens.phone == number))[:most]
        if len(own) >= least and len(np.unique(tokens.speaker[own])) >= FEWEST_SPEAKERS:
            drawn[tokens.classes.scored[number]] = own
    if len(drawn) < 2:
        return None
    chosen = np.sort(np.concatenate(list(drawn.values())))
    phone, speaker = (
        np.unique(x[chosen], return_inverse=True)[1] for x in (tokens.phone, tokens.speaker)
    )
    class_of = {name: x.broad_class if x else None for name, x in tokens.classes.phones.items()}
    pairs = {name: np.asarray(x) for name, x in class_pairs(list(drawn), class_of).items()}
    shuffles = [_shuffled_within(phone, speaker, random) for _ in range(_SHUFFLES)]
    weights, alpha = leaving_one_out(speaker.max() + 1), ALPHA / (len(layers) * len(pairs))
    counts = np.bincount(speaker)

    kl: dict[str, dict[str, Estimate | None]] = {layer: {} for layer in layers}
    floor = {}
    for layer, vectors in track(layers.items(), "Measuring KL"):
        codes = torch.tensor(vectors[chosen])
        codes = principal_components(codes, width) if codes.shape[1] > width else codes
        mean, matrix = whitening(codes)
        white = ((codes - mean) @ matrix).numpy()
        chance = np.concatenate([pairwise_kl(white, x, speaker, weights[:1]) for x in shuffles])
        floor[layer] = max(0.0, *(float(chance[:, x].mean(1).max()) for x in pairs.values()))
        between = pairwise_kl(white, phone, speaker, weights)
        for name, among in pairs.items():
            figures = between[:, among].mean(1)
            strict = jackknife(figures, UNBOUNDED, counts, alpha)
            valid = strict.value > floor[layer] and above_zero(strict)
            kl[layer][name] = jackknife(figures, (0, np.inf), counts) if valid else None
    return LayerKL(kl, floor, len(drawn), len(chosen))


def pairwise_kl(
    codes: np.ndarray, phone: np.ndarray, speaker: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Give the KL (rows, phones, phones) under each row of the speakers' `weights`, of 0 or 1.

    `codes` (tokens, units) have about unit variance. Phones and speakers count from 0.
    """
    shape = speaker.max() + 1, phone.max() + 1
    cell = np.ravel_multi_index((speaker, phone), shape)
    counts, *totals = (np.bincount(cell, x, np.prod(shape)) for x in (None, *codes.T))
    counts, sums = counts.reshape(*shape, 1), np.stack(totals, axis=-1).reshape(*shape, -1)
    grams = np.array([own.T @ own for own in (codes[speaker == k] for k in range(shape[0]))])
    return np.array([_kl(counts[kept], sums[kept], grams[kept].sum(0)) for kept in weights > 0])


def _kl(counts: np.ndarray, sums: np.ndarray, gram: np.ndarray) -> np.ndarray:
    """Work from counts (speakers, phones, 1), sums (speakers, phones, units) and all products."""
    phones, units = sums.shape[1:]
    within = gram - (sums.sum(0) / counts.sum(0).clip(1)).T @ sums.sum(0)
    # With this divisor, the covariance's inverse has no bias.
    freedom = max(counts.sum() - phones - units - 1, 1)
    precision = np.linalg.inv(within / freedom + 1e-6 * np.eye(units))
    with np.errstate(invalid="ignore", divide="ignore"):
        products = _across_speakers(sums @ precision, sums) / _across_speakers(counts, counts)
        return (products.diagonal()[:, None] + products.diagonal()) / 2 - products


def _across_speakers(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Sum the inner products (phones, phones) over all pairs of two different speakers."""
    return first.sum(0) @ second.sum(0).T - np.tensordot(first, second, ([0, 2], [0, 2]))


def _shuffled_within(
    phone: np.ndarray, speaker: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    dealt = np.empty_like(phone)
    order = np.lexsort((random.random(len(phone)), speaker))
    dealt[np.argsort(speaker, kind="stable")] = phone[order]
    return dealt
