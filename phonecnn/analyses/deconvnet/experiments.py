"""Both of Kemper's (2015) experiments on one convolutional layer, with checks and baselines."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from phonecnn.analyses.deconvnet.checks import Checks, Maps, check_pictures
from phonecnn.analyses.deconvnet.projection import (
    BATCH,
    crop,
    gradient,
    project,
)
from phonecnn.analyses.deconvnet.similarity import Likeness, likeness
from phonecnn.analyses.deconvnet.spectrograms import Read
from phonecnn.analyses.deconvnet.survey import Tops
from phonecnn.encoders.base import Encoder
from phonecnn.layers.layer import Layer
from phonecnn.seeding import generator

OTHER_UNITS = 4
MOST_PAIRS = 8000


@dataclass(frozen=True)
class Projections:
    """Parallel arrays with an entry per projection, by unit and then by falling `value`.

    `targets` are (unit, row, frame). `patches` are the projections on the spectrogram, cut to the
    receptive field, and `untrained` the same for an untrained network. `checks` has those of
    each projection and its decoys, by the kind of picture, and is empty for experiment 2.
    """

    targets: np.ndarray
    item: np.ndarray
    value: np.ndarray
    patches: np.ndarray
    untrained: np.ndarray
    checks: list[dict[str, Checks]]

    def of(self, unit: int) -> np.ndarray:
        return np.flatnonzero(self.targets[:, 0] == unit)


@dataclass(frozen=True)
class Similarity:
    """A row of Tables 1 to 3, with the same for an `untrained` network and for `random` noise."""

    experiment: str
    comparison: str
    pairs: int
    trained: Likeness
    untrained: Likeness
    random: Likeness


@dataclass(frozen=True)
class Projector:
    """Projects the units of `encoder`, and of its `untrained` copies, under a `rule`.

    `mean` (rows, frames) is the mean training spectrogram, in the input's units.
    """

    encoder: Encoder
    untrained: Sequence[Encoder]
    rule: str
    mean: np.ndarray

    def top_inputs(self, layer: Layer, tops: Tops, read: Read) -> Projections:
        """Experiment 1: project and check the inputs for which a unit fires."""
        chosen = (tops.value > 0) | (not layer.rectified)
        firing = np.flatnonzero(chosen.any(1))
        rng = generator(0, "other units", layer.name)
        others = {
            unit: rng.permutation(firing[firing != unit])[:OTHER_UNITS] for unit in firing.tolist()
        }
        return self._project(layer, tops, chosen, read, others)

    def top_averages(self, layer: Layer, tops: Tops, read: Read, k: int) -> Projections:
        """Experiment 2: project every unit's top k average inputs, whether it fires or not."""
        chosen = np.indices(tops.value.shape)[1] < k
        return self._project(layer, tops, chosen, read, others={})

    def _project(
        self,
        layer: Layer,
        tops: Tops,
        chosen: np.ndarray,
        read: Read,
        others: dict[int, np.ndarray],
    ) -> Projections:
        """`others` gives the units that each is checked against. If it is empty, none is."""
        assert layer.fields
        item, position = tops.item[chosen], np.unravel_index(tops.position[chosen], layer.shape[1:])
        targets = np.stack([np.nonzero(chosen)[0], *position], axis=1)
        sizes = [field.size for field in layer.fields]
        patches = np.zeros((2, len(item), *sizes), dtype=np.float32)
        rng, checks = generator(0, "deletion", layer.name), []
        for start in range(0, len(item), BATCH):
            part = slice(start, start + BATCH)
            inputs, at = read(item[part]), targets[part]
            own = self._maps(self.encoder, layer, inputs, at)
            copies = self.untrained if others else self.untrained[:1]
            untrained = np.stack([self._maps(each, layer, inputs, at) for each in copies], axis=1)
            patches[0, part] = crop(own, layer.fields, at[:, 1:])
            patches[1, part] = crop(untrained[:, 0], layer.fields, at[:, 1:])
            if not others:
                continue
            slopes = gradient(self.encoder, layer, inputs, at)[:, 0].cpu().numpy()
            rivals = self._rivals(layer, inputs, at, np.stack([others[unit] for unit in at[:, 0]]))
            for given, target, maps in zip(
                inputs, at, map(Maps, own, slopes, rivals, untrained), strict=True
            ):
                place = self.encoder, layer, given, target
                checks.append(check_pictures(*place, maps, self.mean, self.rule, rng))
        return Projections(targets, item, tops.value[chosen], patches[0], patches[1], checks)

    def _rivals(
        self, layer: Layer, inputs: Tensor, targets: np.ndarray, units: np.ndarray
    ) -> np.ndarray:
        """Project other `units` (n, k) at the targets' positions: (n, k, rows, frames)."""
        count = units.shape[1]
        moved = np.column_stack([units.ravel(), targets[:, 1:].repeat(count, axis=0)])
        maps = self._maps(self.encoder, layer, inputs.repeat_interleave(count, dim=0), moved)
        return maps.reshape(*units.shape, *inputs.shape[2:])

    def _maps(
        self, encoder: Encoder, layer: Layer, inputs: Tensor, targets: np.ndarray
    ) -> np.ndarray:
        return project(encoder, layer, inputs, targets, self.rule)[:, 0].cpu().numpy()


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
        pairs = np.argwhere(np.triu(matrix, 1))
        if len(pairs) > MOST_PAIRS:
            pairs = rng.choice(pairs, MOST_PAIRS, replace=False)
        rows.append(Similarity(*names, len(pairs), *(likeness(x, pairs) for x in versions)))
    return rows
