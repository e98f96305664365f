"""What a sweep over widths says of its filters, and what one job says of their start."""

from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from scipy.ndimage import gaussian_filter

from calibration.claim import Claim, Trial
from calibration.first_screen import on_both
from calibration.made_subjects import sections_of
from phonecnn.analyses.genealogy.analysis import FirstFilters
from phonecnn.analyses.genealogy.families import Family, Width, compare_seeds, trace_families
from phonecnn.analyses.genealogy.report.trees import families_section
from phonecnn.data.classes import Classes
from phonecnn.data.clips import LOG_MEL
from phonecnn.encoders.families import encoder_of
from phonecnn.features.front_end import FrontEnd
from phonecnn.models.keyword_cnn.model import KeywordCNN

Random = np.random.Generator
Filters = dict[int, np.ndarray]
# Gives one seed's filters by width. `stock` is seeded alike for all the seeds of a sweep.
Source = Callable[[tuple[int, ...], Random, Random], Filters]
_WIDTHS = (2, 4, 8, 16)
_FRONT_END = FrontEnd(LOG_MEL, 1600)


def smooth_filters(rng: Random, count: int) -> np.ndarray:
    """Unrelated filters, cut from a larger smooth field so that they are not periodic."""
    return gaussian_filter(rng.standard_normal((count, 20, 44)), (0, 1.5, 3))[:, 6:14, 12:32]


def planted_tree(rng: Random, widths: tuple[int, ...] = (*_WIDTHS, 32)) -> tuple[Filters, Filters]:
    """Give filters by width, each its parent plus a change, and each width's true parents."""
    filters, parents = {widths[0]: smooth_filters(rng, widths[0])}, {}
    for width in widths[1:]:
        parents[width] = rng.permutation(np.arange(width) // 2)
        change = 0.4 * filters[widths[0]].std() * rng.standard_normal((width, 8, 20))
        filters[width] = filters[width // 2][parents[width]] + change
    return filters, parents


def _network(seed: int, n_h: int) -> Any:
    return KeywordCNN(_FRONT_END, Classes.found_in(["no", "yes"], "words", False), seed, n_h)


def tree(widths: tuple[int, ...], rng: Random, stock: Random) -> Filters:
    return planted_tree(rng, widths)[0]


def smooth(widths: tuple[int, ...], rng: Random, stock: Random) -> Filters:
    return {n: smooth_filters(rng, n) for n in widths}


def gabors(widths: tuple[int, ...], rng: Random, stock: Random) -> Filters:
    rows, frames = np.mgrid[-3.5:4, -9.5:10]
    window = np.exp(-(rows**2) / 8 - frames**2 / 40)
    drawn = {n: rng.uniform(-1, 1, (3, n, 1, 1)) for n in widths}
    return {
        n: window * np.cos(up * rows + 0.6 * along * frames + np.pi * phase)
        for n, (up, along, phase) in drawn.items()
    }


def starts(widths: tuple[int, ...], rng: Random, stock: Random) -> Filters:
    seed = int(rng.integers(2**31))
    return {n: _network(seed, n).network.conv1.weight[:, 0].detach().numpy() for n in widths}


def common_pattern(widths: tuple[int, ...], rng: Random, stock: Random) -> Filters:
    pattern = smooth_filters(stock, 1)
    return {n: pattern + 0.4 * np.sqrt(n) * smooth_filters(rng, n) for n in widths}


def one_stock(widths: tuple[int, ...], rng: Random, stock: Random) -> Filters:
    kinds = smooth_filters(stock, 5)
    return {n: rng.choice(kinds, n) + 0.5 * smooth_filters(rng, n) for n in widths}


def recurring(widths: tuple[int, ...], rng: Random, stock: Random) -> Filters:
    """Each width has the filters of the narrower one, and as many new ones."""
    shared = stock.standard_normal((max(widths), 8, 20))
    return {n: shared[:n] + 0.3 * rng.standard_normal((n, 8, 20)) for n in widths}


@cache
def findings(source: Source, seed: int, seeds: int, widths: tuple[int, ...] = _WIDTHS) -> str:
    """Report on a sweep, with just enough draws for a corrected p to reach 0.05."""
    families = []
    for number in range(seeds):
        rng, stock = np.random.default_rng([seed, 1, number]), np.random.default_rng([seed, 0])
        members = {
            width: Width("finished", filters=filters, scales={"label": "Band"})
            for width, filters in source(widths, rng, stock).items()
        }
        families.append(Family({"seed": number}, f"seed={number}", "all jobs", members))
    shifts, draws = (0, 0), 20 * seeds - 1
    trees, repeats = trace_families(families, shifts, draws), compare_seeds(families, shifts, draws)
    section = families_section(trees, repeats, shifts, draws)
    assert section
    said = " ".join(section.findings)
    on_both(_TREE in said, [each for each in section.highlights if each.figure])
    on_both(_REPEATED in said, [each for each in section.highlights if not each.figure])
    return said


def _says(words: str, source: Source, seeds: int = 1, widths: tuple[int, ...] = _WIDTHS) -> Trial:
    return lambda seed: words in findings(source, seed, seeds, widths)


def _unrelated(words: str) -> dict[str, Trial]:
    return {
        "Untrained networks of one seed": _says(words, starts),
        "Unrelated smooth filters": _says(words, smooth),
        "Unrelated centred Gabor patterns": _says(words, gabors),
        "One common pattern, clearest in narrow networks": _says(words, common_pattern),
        "Every filter drawn from one stock of five kinds": _says(words, one_stock),
        "The best of three seeds, drawn from one stock": _says(words, one_stock, 3, _WIDTHS[:3]),
    }


def _shows_its_start(change: float) -> Trial:
    """Add to each filter an unrelated one, `change` times as long."""

    def trial(seed: int) -> bool:
        model = _network(seed, n_h=4)
        weight = model.network.conv1.weight.data[:, 0]
        added = torch.from_numpy(smooth_filters(np.random.default_rng(seed), 4)).float()
        weight += change * added * (weight.norm(dim=(1, 2)) / added.norm(dim=(1, 2)))[:, None, None]
        subject: Any = SimpleNamespace(encoder=encoder_of(model))
        return "mostly that start" in sections_of(FirstFilters(), subject)[0].findings[0]

    return trial


_TREE, _NEAR, _REPEATED = "tree appeared", "Filters lie nearer", "lie nearer than chance in"
CLAIMS = [
    Claim(
        "The balanced tree appeared",
        decoys=_unrelated(_TREE)
        | {"Filters recur in wider networks, and none splits": _says(_TREE, recurring)},
        planted=("Every filter splits in two", _says(_TREE, tree)),
        quick_seeds=10,
    ),
    Claim(
        "Filters lie nearer to their parents than chance",
        decoys=_unrelated(_NEAR),
        planted=("Filters recur in wider networks", _says(_NEAR, recurring)),
        quick_seeds=10,
    ),
    Claim(
        "Seeds repeat their filters, in some set of networks",
        decoys={
            "Untrained networks": _says(_REPEATED, starts, 2, (8,)),
            "Unrelated smooth filters": _says(_REPEATED, smooth, 2, (8,)),
            "One common pattern": _says(_REPEATED, common_pattern, 2, (8,)),
            "The best of three widths, drawn from one stock": _says(
                _REPEATED, one_stock, 3, _WIDTHS[:3]
            ),
        },
        planted=("Two seeds learn the same filters", _says(_REPEATED, recurring, 2, (8,))),
        quick_seeds=10,
    ),
    Claim(
        "Pictures of filters still show mostly their start",
        decoys={"Training adds twice what the start holds": _shows_its_start(change=2)},
        planted=("Training adds half of it", _shows_its_start(change=0.5)),
        quick_seeds=10,
    ),
]
