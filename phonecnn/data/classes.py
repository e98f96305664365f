"""What a classifier's outputs stand for."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from phonecnn.errors import require
from phonecnn.phonetics.folding import scoring_label


@dataclass(frozen=True)
class Classes:
    """For each output: its label, the label that it is scored as, and its training items.

    `balanced` says that training draws all classes equally often.
    """

    labels: list[str]
    scored_as: list[str]
    counts: list[int]
    phone_set: str
    balanced: bool

    @classmethod
    def found_in(cls, labels: Iterable[str], phone_set: str, balanced: bool) -> "Classes":
        """Make a class of every label of the training items."""
        counts = Counter(str(label) for label in labels)
        names = sorted(counts)
        require(
            len(names) > 1,
            f"The training speakers have {len(names)} class: {names}. A classifier needs two. "
            "Check data.tier and the held-out speakers.",
        )
        scored_as = [scoring_label(name, phone_set) for name in names]
        return cls(names, scored_as, [counts[name] for name in names], phone_set, balanced)

    @property
    def scored(self) -> list[str]:
        """Give the labels that scoring tells apart."""
        return sorted(set(self.scored_as))

    @property
    def fold(self) -> np.ndarray:
        """Give each output's index in `scored`."""
        scored = self.scored
        return np.array([scored.index(label) for label in self.scored_as])

    @property
    def log_prior(self) -> np.ndarray:
        """Give what to add to the logits, so that they reflect how common each class is."""
        if not self.balanced:
            return np.zeros(len(self.labels))
        return np.log(np.array(self.counts) / sum(self.counts))
