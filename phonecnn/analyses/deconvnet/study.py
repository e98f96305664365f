"""From a network and its held-out items to all that is known of its units."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from phonecnn.analyses.deconvnet.checks import Limits
from phonecnn.analyses.deconvnet.experiments import Projector, similarities
from phonecnn.analyses.deconvnet.spectrograms import BATCH, Spectrograms
from phonecnn.analyses.deconvnet.survey import (
    Survey,
    batch_responses,
    survey,
    unit_range,
)
from phonecnn.analyses.deconvnet.verdicts import Feature, LayerFeatures
from phonecnn.analyses.selectivity.learning import UNTRAINED_UNITS, draws_needed
from phonecnn.analyses.selectivity.tuning import FDR, LEAST_AUC, Selectivity, selectivity
from phonecnn.encoders.base import Encoder
from phonecnn.layers.layer import Layer

LEAST_DRAWS = 4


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

    spectrograms: Spectrograms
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
        return any(x and x.kind != "neither" for x in self.spectrograms.phones.values())


def survey_of(encoder: Encoder, layers: Sequence[Layer], given: Spectrograms, top: int) -> Survey:
    sampled = np.isin(np.arange(len(given.labels)), given.sampled)
    return survey(encoder, layers, given.batches(), given.labels, top, sampled, given.own_frames)


def selectivity_of(responses: np.ndarray, given: Spectrograms, method: Method) -> Selectivity:
    labels, speakers = given.labels[given.sampled], given.speakers[given.sampled]
    settings = given.covariates, given.phones, method.fdr, method.least_auc
    return selectivity(responses, labels, given.names, speakers, *settings)


def untrained_responses(
    copies: Sequence[Encoder], layers: Sequence[Layer], given: Spectrograms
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


def _draws(layer: Layer) -> int:
    """Even a wide layer takes several, since all its units depend on one draw of those below."""
    return max(draws_needed(layer.units), LEAST_DRAWS)


def study(encoder: Encoder, layers: Sequence[Layer], given: Spectrograms, method: Method) -> Study:
    """Run both experiments and the checks on the convolutions, and test all layers' units."""
    copies = [encoder.untrained(seed) for seed in range(max(map(_draws, layers)))]
    untrained = {
        name: selectivity_of(values, given, method)
        for name, values in untrained_responses(copies, layers, given).items()
    }
    seen = survey_of(encoder, layers, given, method.top)
    tuned = {name: selectivity_of(values, given, method) for name, values in seen.responses.items()}
    averages, count = unit_range(seen.averages), len(seen.classes)
    rankings, untrained_rankings = (
        survey(each, layers, averages.split(BATCH), seen.classes, count, None, given.own_frames)
        for each in (encoder, copies[0])
    )
    projector, found = Projector(encoder, copies[:LEAST_DRAWS], method.rule, given.mean), []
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
