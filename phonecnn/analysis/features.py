"""Both of Kemper's (2015) experiments on one convolutional layer, with checks and baselines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from phonecnn.analysis.projection import BATCH, crop, project
from phonecnn.analysis.similarity import Likeness, choose_pairs, likeness
from phonecnn.analysis.survey import Tops
from phonecnn.analysis.trust import Checks, check_projection, typical
from phonecnn.layers.units import UnitLayer
from phonecnn.seeding import generator

Read = Callable[[np.ndarray], Tensor]


@dataclass(frozen=True)
class Projections:
    """Parallel arrays with an entry per projection, by unit and then by falling `value`.

    `targets` are (unit, row, frame). `patches` are the projections on the spectrogram, cut to the
    receptive field, and `untrained` the same for an untrained network. `checks` may be empty.
    """

    targets: np.ndarray
    item: np.ndarray
    value: np.ndarray
    patches: np.ndarray
    untrained: np.ndarray
    checks: list[Checks]

    def of(self, unit: int) -> np.ndarray:
        return np.flatnonzero(self.targets[:, 0] == unit)

    def typical_checks(self, unit: int) -> Checks:
        return typical([self.checks[index] for index in self.of(unit)])


@dataclass(frozen=True)
class Similarity:
    """`untrained` is the same comparison for an untrained network, and `random` for white noise."""

    experiment: str
    comparison: str
    pairs: int
    trained: Likeness
    untrained: Likeness
    random: Likeness


@dataclass(frozen=True)
class Projector:
    """Projects the units of `network`, and of its `untrained` copies, under a `rule`.

    `mean` (rows, frames) is the mean training spectrogram, in the input's units.
    """

    network: nn.Module
    untrained: Sequence[nn.Module]
    rule: str
    mean: np.ndarray

    def top_inputs(self, layer: UnitLayer, tops: Tops, read: Read) -> Projections:
        """Experiment 1: project and check the inputs for which a unit fires."""
        chosen = (tops.value > 0) | (not layer.rectified)
        return self._project(layer, tops, chosen, read, checked=True)

    def top_averages(self, layer: UnitLayer, tops: Tops, averages: Tensor, k: int) -> Projections:
        """Experiment 2: project every unit's top k average inputs, whether it fires or not."""
        chosen = np.indices(tops.value.shape)[1] < k
        return self._project(layer, tops, chosen, lambda items: averages[items], checked=False)

    def _project(
        self, layer: UnitLayer, tops: Tops, chosen: np.ndarray, read: Read, checked: bool
    ) -> Projections:
        assert layer.fields
        item, position = tops.item[chosen], np.unravel_index(tops.position[chosen], layer.shape[1:])
        targets = np.stack([np.nonzero(chosen)[0], *position], axis=1)
        networks = [self.network, *(self.untrained if checked else self.untrained[:1])]
        sizes = [field.size for field in layer.fields]
        patches = np.zeros((2, len(item), *sizes), dtype=np.float32)
        rng, checks = generator(0, "deletion", layer.name), []
        for start in range(0, len(item), BATCH):
            part = slice(start, start + BATCH)
            inputs = read(item[part])
            maps = [
                project(each, layer.output, inputs, targets[part], self.rule)[:, 0].cpu().numpy()
                for each in networks
            ]
            for found, whole in zip(patches, maps, strict=False):
                found[part] = crop(whole, layer.fields, targets[part, 1:])
            if checked:
                checks += [
                    check_projection(self.network, layer, given, at, own, others, self.mean, rng)
                    for given, at, own, *others in zip(inputs, targets[part], *maps, strict=True)
                ]
        return Projections(targets, item, tops.value[chosen], patches[0], patches[1], checks)


def similarities(first: Projections, second: Projections) -> list[Similarity]:
    """Give the rows of Tables 1 to 3 for one layer, from the projections of both experiments."""
    rng = generator(0, "similarity")
    unit = np.concatenate([first.targets[:, 0], second.targets[:, 0]])
    trained = np.concatenate([first.patches, second.patches])
    untrained = np.concatenate([first.untrained, second.untrained])
    versions = trained, untrained, rng.standard_normal(trained.shape, dtype=np.float32)
    one, same = np.arange(len(unit)) < len(first.item), unit[:, None] == unit
    wanted = {
        ("1", "within"): np.outer(one, one) & same,
        ("1", "between"): np.outer(one, one) & ~same,
        ("2", "within"): np.outer(~one, ~one) & same,
        ("2", "between"): np.outer(~one, ~one) & ~same,
        ("both", "methods"): np.outer(one, ~one) & same,
    }
    rows = []
    for names, matrix in wanted.items():
        pairs = choose_pairs(np.triu(matrix, 1), rng)
        rows.append(Similarity(*names, len(pairs), *(likeness(x, pairs) for x in versions)))
    return rows
