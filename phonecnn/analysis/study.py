"""From a network and its held-out items to all that is known of its units."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from torch import Tensor, nn

from phonecnn.analysis.features import Projector, Read, similarities
from phonecnn.analysis.selectivity import FDR, LEAST_AUC, Selectivity, selectivity
from phonecnn.analysis.survey import OwnFrames, Survey, survey, unit_range
from phonecnn.analysis.trust import Limits
from phonecnn.analysis.verdicts import Feature, LayerFeatures
from phonecnn.layers.units import UnitLayer, untrained_copy
from phonecnn.phonetics.classes import Phone
from phonecnn.seeding import generator

UNTRAINED_COPIES = 3
UNTRAINED_UNITS = 128
_BATCH = 128


@dataclass(frozen=True)
class Material:
    """Items to study a network on. `read` gives the network's inputs for some of their indices.

    `labels` index `names`. Selectivity uses the `sampled` indices, whose `covariates` are (n, k).
    `mean` (rows, frames) is the mean training spectrogram, in the input's units.
    """

    read: Read
    labels: np.ndarray
    names: Sequence[str]
    speakers: np.ndarray
    sampled: np.ndarray
    mean: np.ndarray
    covariates: np.ndarray | None = None
    phones: Mapping[str, Phone | None] = field(default_factory=dict)
    own_frames: OwnFrames | None = None

    def batches(self) -> Iterator[Tensor]:
        for start in range(0, len(self.labels), _BATCH):
            yield self.read(np.arange(start, min(start + _BATCH, len(self.labels))))


@dataclass(frozen=True)
class Method:
    """`top` inputs per feature are projected in experiment 1, and `top_averages` in 2."""

    rule: str = "guided"
    top: int = 4
    top_averages: int = 3
    fdr: float = FDR
    least_auc: float = LEAST_AUC
    limits: Limits = field(default_factory=Limits)


@dataclass(frozen=True)
class Study:
    """`selectivity` covers every layer, and `untrained` the first units of an untrained copy.

    `classes` are those that occur, and `intensity` is the mean of each one's inputs' maxima.
    """

    material: Material
    method: Method
    layers: list[LayerFeatures]
    selectivity: dict[str, Selectivity]
    untrained: dict[str, Selectivity]
    classes: np.ndarray
    intensity: np.ndarray

    @property
    def features(self) -> list[Feature]:
        return [feature for layer in self.layers for feature in layer.features]

    @property
    def phonetic(self) -> bool:
        return any(x and x.kind != "neither" for x in self.material.phones.values())


def draw_items(count: int, most: int) -> np.ndarray:
    """Give all indices, or a random `most` of them in order."""
    return np.sort(generator(0, "items").permutation(count)[:most])


def survey_of(network: nn.Module, layers: Sequence[UnitLayer], given: Material, top: int) -> Survey:
    sampled = np.isin(np.arange(len(given.labels)), given.sampled)
    return survey(network, layers, given.batches(), given.labels, top, sampled, given.own_frames)


def selectivity_of(responses: np.ndarray, given: Material, method: Method) -> Selectivity:
    labels, speakers = given.labels[given.sampled], given.speakers[given.sampled]
    settings = given.covariates, given.phones, method.fdr, method.least_auc
    return selectivity(responses, labels, given.names, speakers, *settings)


def study(
    network: nn.Module, layers: Sequence[UnitLayer], given: Material, method: Method
) -> Study:
    """Run both experiments and the checks on the convolutions, and test all layers' units."""
    copies = [untrained_copy(network, seed) for seed in range(UNTRAINED_COPIES)]
    untrained = {
        name: selectivity_of(values[:, :UNTRAINED_UNITS], given, method)
        for name, values in survey_of(copies[0], layers, given, 1).responses.items()
    }
    seen = survey_of(network, layers, given, method.top)
    tuned = {name: selectivity_of(values, given, method) for name, values in seen.responses.items()}
    averages, count = unit_range(seen.averages), len(seen.classes)
    rankings = survey(
        network, layers, averages.split(_BATCH), seen.classes, count, None, given.own_frames
    ).tops
    projector, found = Projector(network, copies, method.rule, given.mean), []
    for layer in (each for each in layers if each.fields):
        ranking = rankings[layer.name]
        first = projector.top_inputs(layer, seen.tops[layer.name], given.read)
        second = projector.top_averages(layer, ranking, averages, method.top_averages)
        results = similarities(first, second), tuned[layer.name], method.limits
        found.append(LayerFeatures(layer, first, second, ranking, seen.classes, *results))
    return Study(given, method, found, tuned, untrained, seen.classes, seen.intensity)
