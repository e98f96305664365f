"""Everything that is known of a convolutional feature, and what that comes to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phonecnn.analyses.deconvnet.checks import OWN, Checks, typical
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
from phonecnn.analyses.selectivity.tuning import FDR, LEAST_AUC, Selectivity
from phonecnn.layers.layer import Layer
from phonecnn.layers.rules import LEAST_SIGN_AGREEMENT

SOUND = "learned, picture holds"
DOUBTFUL = "learned, picture doubtful"
SILENT = "never fires"
VERDICTS = (SOUND, DOUBTFUL, SELECTIVE, CONFOUNDED, UNSELECTIVE, UNTESTED, SILENT)


@dataclass(frozen=True)
class Method:
    """The options by which features are chosen, projected and judged.

    `top` inputs per feature are projected in experiment 1, and `top_averages` in 2.
    """

    layers: Sequence[str] | None = None
    rule: str = "guided"
    top: int = 4
    top_averages: int = 3
    fdr: float = FDR
    least_auc: float = LEAST_AUC
    weights_rho: float = 0.5
    input_rho: float = 0.7
    deletion_gain: float = 0.1

    def passed(self, checks: Checks) -> dict[str, bool]:
        beats_random = checks.deletion_fall - checks.random_fall >= self.deletion_gain
        # The only unit of its layer that fires has no others to beat.
        beats_others = np.isnan(checks.others_fall) or checks.deletion_fall > checks.others_fall
        # Of four pictures at most one beats all the rest, so another unit's seldom passes.
        fastest = np.isnan(checks.others_agreement) or (
            checks.sign_agreement > checks.others_agreement
        )
        return {
            "weights": checks.weights_rho < self.weights_rho,
            "input": checks.input_rho < self.input_rho,
            "deletion": bool(beats_random and beats_others),
            "sign": bool(checks.sign_agreement > LEAST_SIGN_AGREEMENT and fastest),
        }


@dataclass(frozen=True, eq=False)
class LayerFeatures:
    """One convolution's projections: `inputs` from experiment 1, and `averages` from 2.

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
    method: Method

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
        return all(self.of.method.passed(self.pictures.get(picture, Checks())).values())

    @property
    def passed(self) -> dict[str, bool]:
        return self.of.method.passed(self.checks)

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
