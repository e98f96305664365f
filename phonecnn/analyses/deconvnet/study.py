"""From a network and its held-out items to all that is known of its units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from phonecnn.analyses.deconvnet.experiments import Projector, similarities
from phonecnn.analyses.deconvnet.inversion import Inversion
from phonecnn.analyses.deconvnet.spectrograms import Spectrograms
from phonecnn.analyses.deconvnet.survey import survey, unit_outputs, unit_range
from phonecnn.analyses.deconvnet.twins import Twin, find_twins
from phonecnn.analyses.deconvnet.verdicts import Feature, LayerFeatures, Method
from phonecnn.analyses.selectivity.learning import UNTRAINED_UNITS, draws_needed
from phonecnn.analyses.selectivity.tuning import Selectivity, selectivity
from phonecnn.data.items import Items
from phonecnn.encoders.base import Convnet, Encoder
from phonecnn.layers.layer import Layer

LEAST_DRAWS = 4


@dataclass(frozen=True)
class Study:
    """The features of the convolutional `layers`, and the `selectivity` of every layer.

    `untrained` is that of its units in several untrained copies. `classes` are those that occur,
    and `intensity` is the mean of each one's inputs' maxima. `twins` holds the features that are
    nearly the same as a better one.
    """

    spectrograms: Spectrograms
    method: Method
    layers: list[LayerFeatures]
    selectivity: dict[str, Selectivity]
    untrained: dict[str, Selectivity]
    classes: np.ndarray
    intensity: np.ndarray
    twins: dict[Feature, Twin]

    @property
    def features(self) -> list[Feature]:
        return [feature for layer in self.layers for feature in layer.features]

    @property
    def phonetic(self) -> bool:
        return any(x and x.kind != "neither" for x in self.spectrograms.phones.values())


@dataclass(frozen=True)
class CorpusStudy(Study):
    """A study of a corpus's `items`, with the `convnet` that took them and their `inversions`."""

    items: Items
    convnet: Convnet
    inversions: list[Inversion]

    @property
    def in_hz(self) -> bool:
        return self.convnet.front_end.settings.kind != "mfcc"


def selectivity_of(
    responses: np.ndarray, given: Spectrograms, method: Method, device: torch.device
) -> Selectivity:
    labels, speakers = given.labels[given.sampled], given.speakers[given.sampled]
    settings = given.covariates, given.phones, method.fdr, method.least_auc
    return selectivity(responses, labels, given.names, speakers, *settings, device)


@torch.no_grad()
def untrained_responses(
    copies: Sequence[Encoder], layers: Sequence[Layer], given: Spectrograms
) -> dict[str, np.ndarray]:
    """Pool each layer's responses (sampled items, units) over as many copies as it needs."""
    draws = {layer.name: _draws(layer) for layer in layers}
    widths = {name: -(-UNTRAINED_UNITS // count) for name, count in draws.items()}
    batches: dict[str, list[np.ndarray]] = {layer.name: [] for layer in layers}
    for _, inputs, own in given.batches(given.sampled):
        drawn: dict[str, list[torch.Tensor]] = {layer.name: [] for layer in layers}
        for draw, copy in enumerate(copies):
            needed = [layer for layer in layers if draw < draws[layer.name]]
            for layer, outputs in unit_outputs(copy, needed, inputs, own):
                values = outputs[:, : widths[layer.name]].amax(2).float()
                drawn[layer.name].append((values.relu() if layer.rectified else values).cpu())
        for name, parts in drawn.items():
            batches[name].append(np.hstack(parts))
    return {name: np.vstack(values) for name, values in batches.items()}


def _draws(layer: Layer) -> int:
    """Even a wide layer takes several, since all its units depend on one draw of those below."""
    return max(draws_needed(layer.units), LEAST_DRAWS)


def study(encoder: Encoder, layers: Sequence[Layer], given: Spectrograms, method: Method) -> Study:
    """Run both experiments and the checks on the convolutions, and test all layers' units."""
    copies = [encoder.untrained(seed) for seed in range(max(map(_draws, layers)))]
    untrained = {
        name: selectivity_of(values, given, method, encoder.gpu_or_cpu)
        for name, values in untrained_responses(copies, layers, given).items()
    }
    seen = survey(encoder, layers, given, method.top)
    tuned = {
        name: selectivity_of(values, given, method, encoder.gpu_or_cpu)
        for name, values in seen.responses.items()
    }
    averages, count = unit_range(seen.averages), len(seen.classes)
    means = replace(given, read=lambda x: averages[x], labels=seen.classes, sampled=np.arange(0))
    rankings, untrained_rankings = (survey(x, layers, means, count) for x in (encoder, copies[0]))
    projector, found = Projector(encoder, copies[:LEAST_DRAWS], method.rule, given.mean), []
    for layer in (each for each in layers if each.fields):
        ranking = rankings.tops[layer.name]
        first = projector.top_inputs(layer, seen.tops[layer.name], given.read)
        second = projector.top_averages(layer, ranking, means.read, method.top_averages)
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
                method=method,
            )
        )
    twins = find_twins([x for layer in found for x in layer.features], seen.responses)
    return Study(given, method, found, tuned, untrained, seen.classes, seen.intensity, twins)
