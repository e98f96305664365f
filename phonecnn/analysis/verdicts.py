"""Everything that is known of a convolutional feature, and what that comes to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phonecnn.analysis.features import Projections, Similarity
from phonecnn.analysis.selectivity import Selectivity
from phonecnn.analysis.survey import Tops
from phonecnn.analysis.trust import Checks, Limits
from phonecnn.layers.units import UnitLayer

SOUND = "selective, picture holds"
DOUBTFUL = "selective, picture doubtful"
CONFOUNDED = "may be loudness or duration"
UNSELECTIVE = "no clear preference"
UNTESTED = "too few speakers to tell"
SILENT = "never fires"
VERDICTS = (SOUND, DOUBTFUL, CONFOUNDED, UNSELECTIVE, UNTESTED, SILENT)


@dataclass(frozen=True, eq=False)
class LayerFeatures:
    """`inputs` are the projections of experiment 1, and `averages` those of experiment 2.

    `ranking` orders all the classes that occur by their average input's activation, for each
    unit. Its items, like those of `averages`, index `classes`.
    """

    layer: UnitLayer
    inputs: Projections
    averages: Projections
    ranking: Tops
    classes: np.ndarray
    similarity: list[Similarity]
    selectivity: Selectivity
    limits: Limits

    @cached_property
    def features(self) -> list["Feature"]:
        return [Feature(self, unit) for unit in range(self.layer.units)]


@dataclass(frozen=True, eq=False)
class Feature:
    of: LayerFeatures
    unit: int

    @property
    def name(self) -> str:
        return f"{self.of.layer.name} · {self.unit}"

    @cached_property
    def projections(self) -> np.ndarray:
        """Give the feature's entries in `of.inputs`. There are none if it never fires."""
        return self.of.inputs.of(self.unit)

    @property
    def fires(self) -> bool:
        return len(self.projections) > 0

    @cached_property
    def checks(self) -> Checks:
        return self.of.inputs.typical_checks(self.unit) if self.fires else Checks(*[np.nan] * 4)

    @property
    def passed(self) -> dict[str, bool]:
        return self.of.limits.passed(self.checks)

    @property
    def picture_holds(self) -> bool:
        return all(self.passed.values())

    @property
    def ranked_classes(self) -> np.ndarray:
        """Give the classes by the falling activation of their average inputs."""
        return self.of.classes[self.of.ranking.item[self.unit]]

    @cached_property
    def auc(self) -> float:
        return float(self.of.selectivity.best_auc[self.unit])

    @cached_property
    def verdict(self) -> str:
        found = self.of.selectivity
        if not self.fires:
            return SILENT
        if found.robust[self.unit].any():
            return SOUND if self.picture_holds else DOUBTFUL
        if found.raw.selective[self.unit].any():
            return CONFOUNDED
        return UNSELECTIVE if found.speakers > 1 else UNTESTED

    @property
    def merit(self) -> tuple[int, float]:
        """Give a key that sorts the best verdicts first, and the most selective among them."""
        return VERDICTS.index(self.verdict), -self.auc
