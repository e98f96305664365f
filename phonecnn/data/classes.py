"""What a classifier's outputs stand for."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from phonecnn.errors import require
from phonecnn.phonetics.classes import Phone, describe
from phonecnn.phonetics.folding import scoring_label


@dataclass(frozen=True)
class Classes:
    """A classifier's outputs: each one's label, what it is scored as, and its training items.

    `balanced` says that training draws all classes equally often. `phone_table` holds what the
    user's table changes, as plain values for the checkpoint.
    """

    labels: list[str]
    scored_as: list[str]
    counts: list[int]
    phone_set: str
    balanced: bool
    phone_table: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def found_in(
        cls,
        labels: Iterable[str],
        phone_set: str,
        balanced: bool,
        phone_table: Mapping[str, Phone] | None = None,
    ) -> "Classes":
        """Make a class of every label of the training items."""
        counts = Counter(str(label) for label in labels)
        names = sorted(counts)
        require(
            len(names) > 1,
            f"The training speakers have {len(names)} class: {names}. A classifier needs two. "
            "Check data.tier and the held-out speakers.",
        )
        scored_as = [scoring_label(name, phone_set) for name in names]
        table = {label: asdict(phone) for label, phone in (phone_table or {}).items()}
        return cls(names, scored_as, [counts[name] for name in names], phone_set, balanced, table)

    @property
    def phones(self) -> dict[str, Phone | None]:
        """Give the phonetic classes of each trained or scored label, or None if it has none.

        Every analysis takes them from here, so that ARPAbet, IPA and the user's table all work.
        """
        return {
            label: Phone(**self.phone_table[label])
            if label in self.phone_table
            else describe(label, self.phone_set)
            for label in (*self.labels, *self.scored_as)
        }

    @property
    def unit(self) -> str:
        return "word" if self.phone_set == "words" else "phone"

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
