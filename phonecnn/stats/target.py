"""What a probe is asked to tell about each token: a class, or a number."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from phonecnn.seeding import generator
from phonecnn.stats.folds import Folds

_LEAST_LEFT = 1e-4


@dataclass(frozen=True)
class Target:
    """`label` (tokens,) indexes `classes`, and is -1 where the target does not apply.

    A number has no classes. Its `label` holds the values, and NaN where it does not apply.
    """

    name: str
    classes: list[str]
    label: np.ndarray
    about: str = ""
    """A sentence for the report that says what it is."""
    logarithmic: bool = False
    """Whether a number's logarithm is what is fitted and scored."""
    strata: np.ndarray | None = None
    """Numbers groups of tokens, if the mean of each is to be taken from a number first."""
    folds: Folds | None = None
    """Its own division of the tokens, in place of the usual one."""
    owner: np.ndarray | None = None
    """Each token's speaker, if every speaker has one value and so is one case."""
    ends: np.ndarray | None = None
    """For a word, which stands on its first token, the token after its last."""
    follows_from_phones: bool = False
    """Whether the phone labels alone say much of it, so that a probe of those is a control."""

    @property
    def numeric(self) -> bool:
        return self.label.dtype.kind == "f"

    @cached_property
    def applies(self) -> np.ndarray:
        return ~np.isnan(self.label) if self.numeric else self.label >= 0

    @cached_property
    def values(self) -> np.ndarray:
        """Give `label` on the scale on which it is fitted."""
        return np.log(self.label) if self.logarithmic else self.label

    def at(self, rows: np.ndarray) -> "Target":
        """Keep these tokens, which are rising indices. A word that loses one is left out."""
        label, ends = self.label[rows], None
        if self.ends is not None:
            ends = np.searchsorted(rows, self.ends[rows])
            label = np.where(ends - np.arange(len(rows)) == self.ends[rows] - rows, label, -1)
        strata, owner = (None if x is None else x[rows] for x in (self.strata, self.owner))
        folds = self.folds and replace(self.folds, group=self.folds.group[rows])
        return replace(self, label=label, strata=strata, folds=folds, owner=owner, ends=ends)

    def over_all_tokens(self) -> "Target":
        """Give a word's label to all its tokens, and not only to its first."""
        if self.ends is None:
            return self
        label = self.label.copy()
        for first in np.flatnonzero(self.applies):
            label[first : self.ends[first]] = label[first]
        return replace(self, label=label, ends=None)

    def within(self, strata: np.ndarray, name: str) -> "Target | None":
        """Give what the strata leave of a number that varies in speech, if they leave anything."""
        if not self.numeric or self.owner is not None:
            return None
        values, own = self.values[self.applies], strata[self.applies]
        means = np.bincount(own, values) / np.bincount(own).clip(1)
        if (values - means[own]).var() <= _LEAST_LEFT * values.var():
            return None
        return replace(self, name=name, strata=strata)


def shuffled(target: Target, folds: Folds, seed: int) -> Target:
    """Deal the labels out at random, within each group and stratum so that none crosses over.

    A target with one value for each speaker is dealt out among all the speakers. Dealt by tokens,
    it would hide how far a probe gets by telling the voices apart.
    """
    label, random = target.label.copy(), generator(seed, "shuffled labels", target.name)
    group = (target.folds or folds).group * (target.owner is None)
    if target.strata is not None:
        group = group * (target.strata.max() + 1) + target.strata
    for number in np.unique(group):
        own = np.flatnonzero((group == number) & target.applies)
        cases = own if target.owner is None else target.owner[own]
        _, first, case = np.unique(cases, return_index=True, return_inverse=True)
        label[own] = random.permutation(label[own[first]])[case]
    return replace(target, label=label)
