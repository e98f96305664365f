"""From a network and its held-out items to all that is known of its units."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from torch import Tensor, nn

from phonecnn.analyses.deconvnet.checks import Limits
from phonecnn.analyses.deconvnet.experiments import Projector, Read, similarities
from phonecnn.analyses.deconvnet.survey import (
    OwnFrames,
    Survey,
    batch_responses,
    survey,
    unit_range,
)
from phonecnn.analyses.deconvnet.verdicts import Feature, LayerFeatures
from phonecnn.analyses.selectivity.learning import UNTRAINED_UNITS, draws_needed
from phonecnn.analyses.selectivity.tuning import FDR, LEAST_AUC, Selectivity, selectivity
from phonecnn.layers.units import UnitLayer, untrained_copy
from phonecnn.phonetics.classes import Phone
from phonecnn.seeding import generator

LEAST_DRAWS = 4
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

    def batches(self, chosen: np.ndarray | None = None) -> Iterator[Tensor]:
        chosen = np.arange(len(self.labels)) if chosen is None else chosen
        for start in range(0, len(chosen), _BATCH):
            yield self.read(chosen[start : start + _BATCH])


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
    """`selectivity` covers every layer, and `untrained` its units in several untrained copies.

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


def untrained_responses(
    copies: Sequence[nn.Module], layers: Sequence[UnitLayer], given: Material
) -> dict[str, np.ndarray]:
    """Pool each layer's responses (sampled items, units) over as many copies as it needs."""
    draws = {layer.name: _draws(layer) for layer in layers}
    batches: dict[str, list[np.ndarray]] = {layer.name: [] for layer in layers}
    for inputs in given.batches(given.sampled):
        own = given.own_frames(inputs) if given.own_frames else None
        drawn = [
            batch_responses(copy, [x for x in layers if draw < draws[x.name]], inputs, own)
            for draw, copy in enumerate(copies)
        ]
        for name, count in draws.items():
            width = -(-UNTRAINED_UNITS // count)
            batches[name].append(np.hstack([each[name][:, :width] for each in drawn[:count]]))
    return {name: np.vstack(values) for name, values in batches.items()}


def _draws(layer: UnitLayer) -> int:
    """Even a wide layer takes several, since all its units depend on one draw of those below."""
    return max(draws_needed(layer.units), LEAST_DRAWS)


def study(
    network: nn.Module, layers: Sequence[UnitLayer], given: Material, method: Method
) -> Study:
    """Run both experiments and the checks on the convolutions, and test all layers' units."""
    copies = [untrained_copy(network, seed) for seed in range(max(map(_draws, layers)))]
    untrained = {
        name: selectivity_of(values, given, method)
        for name, values in untrained_responses(copies, layers, given).items()
    }
    seen = survey_of(network, layers, given, method.top)
    tuned = {name: selectivity_of(values, given, method) for name, values in seen.responses.items()}
    averages, count = unit_range(seen.averages), len(seen.classes)
    rankings, untrained_rankings = (
        survey(each, layers, averages.split(_BATCH), seen.classes, count, None, given.own_frames)
        for each in (network, copies[0])
    )
    projector, found = Projector(network, copies[:LEAST_DRAWS], method.rule, given.mean), []
    for layer in (each for each in layers if each.fields):
        ranking = rankings.tops[layer.name]
        first = projector.top_inputs(layer, seen.tops[layer.name], given.read)
        second = projector.top_averages(layer, ranking, averages, method.top_averages)
        found.append(
            LayerFeatures(
                layer,
                inputs=first,
                averages=second,
                ranking=ranking,
                untrained_ranking=untrained_rankings.tops[layer.name],
                classes=seen.classes,
                similarity=similarities(first, second),
                selectivity=tuned[layer.name],
                untrained=untrained[layer.name],
                limits=method.limits,
            )
        )
    return Study(given, method, found, tuned, untrained, seen.classes, seen.intensity)
