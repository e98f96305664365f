"""Which tokens fit each target's probe, and which score it."""

from dataclasses import dataclass, replace

import numpy as np

from phonecnn.data.tokens import Tokens
from phonecnn.errors import require
from phonecnn.seeding import derive_seed
from phonecnn.stats.folds import Folds, cross_validated, held_out, tuned_on_all, untuned
from phonecnn.stats.intervals import FEWEST_SPEAKERS
from phonecnn.stats.target import Target, shuffled

FEWEST_CASES = 30
"""With fewer test speakers, a target with one value for each speaker is cross-validated."""
SHUFFLES = 9
"""How often such a target is shuffled, since one shuffle of a few speakers says little."""


@dataclass(frozen=True)
class Splitter:
    """Scores the speakers of `split`, or all of them in `count` folds.

    A `count` of None chooses. The speakers are `named` if the user chose those of the split, and
    the others are `heard` if the model was trained on them.
    """

    tokens: Tokens
    split: str
    count: int | None
    named: bool
    heard: bool

    def usual(self, enough: int = FEWEST_SPEAKERS, balanced: np.ndarray | None = None) -> Folds:
        """Cross-validate if the scored speakers would not be `enough`, and nothing forbids it."""
        speaker, split, count = self.tokens.speaker, self.tokens.split, self.count
        if count is None:
            few = len(np.unique(speaker[split == self.split])) < enough
            count = 5 if few and not (self.heard or self.named) else 1
        require(
            count == 1 or not self.heard,
            "probes.folds would score speakers that the model was trained on. Leave it out.",
        )
        if count == 1:
            return held_out(speaker, split, self.split)
        return cross_validated(speaker, count, balanced)

    def judged(self) -> np.ndarray:
        """Mark the tokens on which an edit is judged. The other speakers' fit it.

        Where probes score everyone, a third of the speakers are, or five if that leaves as many.
        """
        folds, speaker = self.usual(), self.tokens.speaker
        if not folds.scored.all():
            return folds.scored
        names, first = np.unique(speaker, return_index=True)
        count = max(len(names) // 3, min(FEWEST_SPEAKERS, len(names) // 2))
        return np.isin(speaker, names[np.argsort(folds.group[first], kind="stable")[:count]])

    def with_folds(self, target: Target) -> Target:
        """Give a target the folds that suit it, unless it has its own."""
        if target.owner is not None:
            return replace(target, folds=untuned(self.usual(FEWEST_CASES, target.label)))
        folds = target.folds or self.usual()
        return replace(
            target, folds=tuned_on_all(folds, self.tokens.speaker) if target.numeric else folds
        )

    def shuffles(self, target: Target, seed: int) -> list[Target]:
        """Give the target with shuffled labels. Speakers who trade labels are split anew."""
        assert target.folds
        if target.owner is None:
            return [shuffled(target, target.folds, seed)]
        seeds = (derive_seed(seed, "shuffle", number) for number in range(SHUFFLES))
        return [self.with_folds(shuffled(target, target.folds, each)) for each in seeds]
