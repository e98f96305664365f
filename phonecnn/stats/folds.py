"""Which speakers fit a probe, which choose its penalty, and which score it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phonecnn.seeding import derive_seed

CYCLE = (2, 0, 1, 0)
"""The groups of a speaker's recordings, from the last back: it is scored, one fits, one tunes."""


class Round(NamedTuple):
    """The `scored` group is tested on a probe that was fitted to all the others.

    Its penalty is that which did best on the `tuning` groups, when each in turn was left out too.
    """

    scored: int
    tuning: tuple[int, ...]


@dataclass(frozen=True)
class Folds:
    """`group` (tokens,) numbers groups of speakers or recordings, and is -1 outside all of them.

    `method` says in a sentence what they are.
    """

    group: np.ndarray
    rounds: list[Round]
    method: str

    @property
    def scored(self) -> np.ndarray:
        return np.isin(self.group, [each.scored for each in self.rounds])


def held_out(speaker: np.ndarray, split: np.ndarray, scored: str = "test") -> Folds:
    """Score one split. If no validation speakers are left to tune, a fifth of the others do."""
    group = np.select([split == scored, split == "val"], [2, 1], 0)
    if not (group == 1).any():
        names = _shuffled(speaker[group == 0])
        group[np.isin(speaker, names[1::5])] = 1
    counts = [len(np.unique(speaker[group == number])) for number in range(3)]
    fitting = counts[0] + counts[1]
    tuning = (
        f"with a penalty chosen on {counts[1]} of those" if counts[1] else "with a fixed penalty"
    )
    method = (
        f"Probes are fitted on {fitting} speaker{'s' * (fitting > 1)}, {tuning}, and scored on the "
        f"{counts[2]} {scored} speaker{'s' * (counts[2] > 1)}."
    )
    return Folds(group, [Round(2, (1,) if counts[1] else ())], method)


def cross_validated(speaker: np.ndarray, folds: int, balanced: np.ndarray | None = None) -> Folds:
    """Score every speaker once. In each round, the next fold chooses the penalty.

    `balanced` (tokens,) holds one value for each speaker, which the folds then share evenly.
    """
    names = _shuffled(speaker)
    if balanced is not None:
        known, first = np.unique(speaker, return_index=True)
        values = balanced[first][np.searchsorted(known, names)]
        names = [names[index] for index in np.argsort(values, kind="stable")]
    folds = min(folds, len(names))
    fold = {name: index % folds for index, name in enumerate(names)}
    rounds = [Round(k, ((k + 1) % folds,) if folds > 2 else ()) for k in range(folds)]
    method = (
        f"Probes are cross-validated in {folds} folds over all {len(names)} speakers. A speaker's "
        "probe, and its penalty, owe nothing to that speaker's fold."
    )
    return Folds(np.array([fold[name] for name in speaker]), rounds, method)


def untuned(folds: Folds) -> Folds:
    """Fix the penalty, for a target with too few cases to choose one."""
    rounds = [Round(each.scored, ()) for each in folds.rounds]
    how = f"cross-validated in {len(rounds)} folds" if len(rounds) > 1 else "scored as the phone's"
    return Folds(folds.group, rounds, f"Its probe is {how}, with a fixed penalty.")


def tuned_on_all(folds: Folds, speaker: np.ndarray, inner: int = 5) -> Folds:
    """Let every fitting speaker help to choose the penalty, where one split is scored.

    A number such as pitch lies mostly between speakers, so two or three of them choose badly.
    """
    fitting = ~folds.scored
    if len(names := _shuffled(speaker[fitting])) < 2:
        return folds
    inner = min(inner, len(names))
    group = np.full(len(speaker), inner)
    for number in range(inner):
        group[np.isin(speaker, names[number::inner])] = number
    method = f"Its penalty is cross-validated over the {len(names)} fitting speakers."
    return Folds(group, [Round(inner, tuple(range(inner)))], method)


def by_recording(speaker: np.ndarray, recording: np.ndarray, usable: np.ndarray) -> Folds:
    """Score each speaker's last recording and every fourth before it, for a probe of who speaks.

    Of the others, one in three chooses the penalty. A speaker with one recording is left out.
    """
    group, speakers = np.full(len(speaker), -1), 0
    for name in np.unique(speaker[usable]):
        own = np.flatnonzero(usable & (speaker == name))
        recordings, place = np.unique(recording[own], return_inverse=True)
        if len(recordings) > 1:
            group[own] = np.array(CYCLE)[(len(recordings) - 1 - place) % len(CYCLE)]
            speakers += 1
    method = (
        f"It tells {speakers} speakers apart, and is scored on recordings that it was not fitted "
        "to: the last of each speaker's, and every fourth before it."
    )
    return Folds(group, [Round(2, (1,) if (group == 1).any() else ())], method)


def _shuffled(speaker: np.ndarray) -> list[str]:
    return sorted(np.unique(speaker).tolist(), key=lambda name: derive_seed(0, "folds", name))
