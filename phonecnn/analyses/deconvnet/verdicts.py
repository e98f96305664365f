"""Everything that is known of a convolutional feature, and what that comes to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phonecnn.analyses.deconvnet.checks import OWN, Checks, Limits, typical
from phonecnn.analyses.deconvnet.experiments import Projections, Similarity
from phonecnn.analyses.deconvnet.survey import Tops
from phonecnn.analyses.selectivity.learning import (
    CONFOUNDED,
    LEARNED,
    SELECTIVE,
    UNSELECTIVE,
    UNTESTED,
    learned,
    unit_verdict,
)
from phonecnn.analyses.selectivity.tuning import Selectivity
from phonecnn.layers.layer import Layer

SOUND = "learned, picture holds"
DOUBTFUL = "learned, picture doubtful"
SILENT = "never fires"
VERDICTS = (SOUND, DOUBTFUL, SELECTIVE, CONFOUNDED, UNSELECTIVE, UNTESTED, SILENT)


@dataclass(frozen=True, eq=False)
class LayerFeatures:
    """`inputs` are the projections of experiment 1, and `averages` those of experiment 2.

    `ranking` orders all the classes that occur by their average input's activation, for each
    unit. Its items, like those of `averages`, index `classes`. `untrained` pools the layer's units
    over untrained networks, and `untrained_ranking` is that of one of them.
    """

    layer: Layer
    inputs: Projections
    averages: Projections
    ranking: Tops
    untrained_ranking: Tops
    classes: np.ndarray
    similarity: list[Similarity]
    selectivity: Selectivity
    untrained: Selectivity
    limits: Limits

    @cached_property
    def learned(self) -> np.ndarray:
        return learned(self.selectivity, self.untrained)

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

    @property
    def learned(self) -> bool:
        return bool(self.of.learned[self.unit])

    @cached_property
    def pictures(self) -> dict[str, Checks]:
        """Give the typical checks of its own picture and of each kind of decoy that was tried."""
        found = [self.of.inputs.checks[index] for index in self.projections]
        return {kind: typical([x[kind] for x in found]) for kind in (found[0] if found else ())}

    @property
    def checks(self) -> Checks:
        return self.pictures.get(OWN, Checks())

    def holds(self, picture: str) -> bool:
        return all(self.of.limits.passed(self.pictures.get(picture, Checks())).values())

    @property
    def passed(self) -> dict[str, bool]:
        return self.of.limits.passed(self.checks)

    @property
    def picture_holds(self) -> bool:
        return self.holds(OWN)

    @property
    def ranked_classes(self) -> np.ndarray:
        """Give the classes by the falling activation of their average inputs."""
        return self.of.classes[self.of.ranking.item[self.unit]]

    @cached_property
    def auc(self) -> float:
        return float(self.of.selectivity.best_auc[self.unit])

    @cached_property
    def verdict(self) -> str:
        if not self.fires:
            return SILENT
        verdict = unit_verdict(self.of.selectivity, self.unit, self.learned)
        if verdict == LEARNED:
            return SOUND if self.picture_holds else DOUBTFUL
        return verdict

    @property
    def merit(self) -> tuple[int, float]:
        """Give a key that sorts the best verdicts first, and the most selective among them."""
        return VERDICTS.index(self.verdict), -float(np.nan_to_num(self.auc))
