"""Whether features recur under another seed, and how they descend from a smaller dictionary's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from phonecnn.analyses.genealogy.tree import Genealogy, Tested, with_heirs
from phonecnn.seeding import generator

ALIKE = 0.7
"""The cosine from which on two features count as the same."""
MOST_CHILDREN = 4
_MIRRORS, _CHANCE_MIRRORS, _HEIRS = 19, 5, 999


class Recurrence(NamedTuple):
    """Each feature's best `cosine` with another dictionary, and the share alike by `chance`."""

    cosine: np.ndarray
    chance: float

    @property
    def share(self) -> float:
        return float((self.cosine >= ALIKE).mean())


@dataclass(frozen=True)
class Descent:
    """Dictionaries of growing `sizes`. `parent` and `angle` are those of the largest's features.

    `children` gives the share of parents with 0 to `MOST_CHILDREN` or more, found and by null.
    """

    sizes: list[int]
    genealogy: Genealogy
    children: dict[str, np.ndarray]
    parent: np.ndarray
    angle: np.ndarray


def recurrence(directions: Tensor, others: Tensor, axes: Tensor, seed: int) -> Recurrence:
    """Compare two dictionaries' directions (features, units). `axes` are the frames' own."""
    directions, others = (normalize(each @ axes.T) for each in (directions, others))
    mirrors = islice(_mirrors(others, seed, "recurrence"), _CHANCE_MIRRORS)
    chance = np.mean([_nearest(directions, each)[0] >= ALIKE for each in mirrors])
    return Recurrence(_nearest(directions, others)[0], float(chance))


def descent(generations: Sequence[Tensor], axes: Tensor, seed: int) -> Descent:
    """Link each feature to the nearest in the next smaller dictionary, as filters are linked.

    Features have no rows and frames to mirror, so their null mirrors the frames' principal `axes`,
    each by a coin's toss. All parents turn together, since a dictionary spaces its features evenly,
    and that alone gives many of them two children. The null of heirs is that of filters.
    """
    steps = list(pairwise(normalize(each @ axes.T) for each in generations))

    def linked(parents: Sequence[Tensor]) -> tuple[list[np.ndarray], list[np.ndarray], np.ndarray]:
        found = [_nearest(wide, own) for (_, wide), own in zip(steps, parents, strict=True)]
        counts = [
            np.bincount(x, None, len(own)) for (_, x), own in zip(found, parents, strict=True)
        ]
        angles = [np.degrees(np.arccos(cosine.clip(-1, 1))) for cosine, _ in found]
        return [parent for _, parent in found], angles, np.hstack(counts)

    parents, angles, children = linked([narrow for narrow, _ in steps])
    sources = [_mirrors(narrow, seed, "descent", k) for k, (narrow, _) in enumerate(steps)]
    mirrored = [linked([next(each) for each in sources])[1:] for _ in range(_MIRRORS)]
    nulls = {
        "mirrors": np.array([counts for _, counts in mirrored]),
        "heirs": with_heirs([(len(x), len(y)) for x, y in steps], _HEIRS, seed),
    }
    angle = Tested(float(np.hstack(angles).mean()), {}, {})
    angle.add_null("mirrors", np.array([np.hstack(x).mean() for x, _ in mirrored]), high=False)
    two = Tested(float((children == 2).mean()), {}, {})
    for null, counts in nulls.items():
        two.add_null(null, (counts == 2).mean(-1), high=True)
    shares = {
        name: np.bincount(counts.ravel().clip(max=MOST_CHILDREN), None, MOST_CHILDREN + 1)
        / counts.size
        for name, counts in ({"found": children} | nulls).items()
    }
    tree = Genealogy([], {"angle": angle, "two_children": two})
    return Descent([len(each) for each in generations], tree, shares, parents[-1], angles[-1])


def _nearest(directions: Tensor, others: Tensor) -> tuple[np.ndarray, np.ndarray]:
    found = [(part @ others.T).max(1) for part in directions.split(1024)]
    cosine, index = (torch.cat(each).numpy() for each in zip(*found, strict=True))
    return cosine, index


def _mirrors(directions: Tensor, seed: int, *purpose: str | int) -> Iterator[Tensor]:
    random = generator(seed, "mirrors", *purpose)
    while True:
        signs = 2 * random.integers(2, size=directions.shape[1], dtype=np.int8) - 1
        yield directions * torch.from_numpy(signs)
