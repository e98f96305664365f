"""Whether the morphs between runs show one family of codes, or several."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from scipy.sparse.csgraph import connected_components

from phonecnn.analyses.morphing.run_comparison import MorphedPairs


class Verdict(Enum):
    ONE = auto()
    SEVERAL = auto()
    NOT_SHOWN = auto()
    LIKE_UNTRAINED = auto()


@dataclass(frozen=True)
class Kinship:
    """The `groups` that links of `threshold` join, the mean link, and untrained runs' best."""

    threshold: float
    groups: list[list[int]]
    link: float
    untrained_link: float
    verdict: Verdict


def link_strengths(result: MorphedPairs) -> np.ndarray:
    """Give (members, members): the tanh morph's lowest r, both ways and by both averages.

    One strong direction can carry the mean over components, but not that over principal axes.
    """
    scores = np.minimum(result.matrix("tanh"), result.matrix("tanh", over_axes=True))
    return np.minimum(scores, scores.T)


def families(scores: np.ndarray, threshold: float) -> list[list[int]]:
    """Groups of members that no chain of good morphs joins, the largest first.

    `scores`, (members, members), holds each morph's r. Two members are linked when the morphs in
    both directions reach `threshold`.
    """
    count, family = connected_components(np.minimum(scores, scores.T) >= threshold)
    groups = [np.flatnonzero(family == index).tolist() for index in range(count)]
    return sorted(groups, key=len, reverse=True)


def kinship(trained: MorphedPairs, untrained: MorphedPairs, threshold: float) -> Kinship:
    """Judge the groups that links of `threshold` leave.

    One family needs a single group and a mean link of `threshold`, or a chain could join unrelated
    ends. Several need two groups of two or more, and a gap between them, or noise around the
    threshold would make groups. Either needs links clearly stronger than the best between untrained
    runs, which share their input too.
    """
    links = link_strengths(trained)
    groups = families(links, threshold)
    control = float(np.triu(link_strengths(untrained), k=1).max())
    plural = [np.isin(np.arange(len(links)), group) for group in groups if len(group) > 1]
    inside = min((_mean(links[own][:, own]) for own in plural), default=0.0)
    across = max(links[own][:, ~own].max(initial=0) for own in plural) if plural else 1.0
    if inside < threshold or (len(groups) > 1 and len(plural) < 2):
        verdict = Verdict.NOT_SHOWN
    elif control >= threshold or not _clearly_above(inside, control):
        verdict = Verdict.LIKE_UNTRAINED
    elif len(groups) == 1:
        verdict = Verdict.ONE
    else:
        verdict = Verdict.SEVERAL if _clearly_above(inside, across) else Verdict.NOT_SHOWN
    return Kinship(threshold, groups, _mean(links), control, verdict)


def _mean(links: np.ndarray) -> float:
    return float(links[np.triu_indices(len(links), k=1)].mean())


def _clearly_above(r: float, other: float) -> bool:
    """Tell whether `r` falls short of 1 by at most half of what `other` does."""
    return 1 - r <= (1 - other) / 2
