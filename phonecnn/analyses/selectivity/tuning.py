"""Which classes and phonetic features each unit of a layer prefers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.stats import false_discovery_control

from phonecnn.analyses.selectivity.contrasts import CLASS, Contrast, list_contrasts
from phonecnn.analyses.selectivity.covariates import Adjustment
from phonecnn.analyses.selectivity.index import equal_draw, selectivity_index
from phonecnn.errors import require
from phonecnn.phonetics.classes import Phone
from phonecnn.seeding import generator
from phonecnn.stats.device import CPU, on_device
from phonecnn.stats.rank_tests import levels_of, rank_test, speaker_blocks

FDR = 0.05
LEAST_AUC = 0.7
_VALUES_AT_ONCE = 1 << 22
NO_PREFERENCE = 0.5  # Stands in for the AUC of a unit that has no robust preference.


@dataclass(frozen=True)
class Tuning:
    """Arrays (units, contrasts). A contrast with too few items or speakers has a `q` of NaN.

    `auc` is the chance that a member outranks a non-member of the same speaker, and `agreement`
    the share of speakers in whom it reaches the threshold. `q` is the p-value adjusted over the
    whole array (Benjamini & Hochberg). `selective` needs a low `q`, and most speakers to agree.
    """

    auc: np.ndarray
    agreement: np.ndarray
    q: np.ndarray
    selective: np.ndarray


@dataclass(frozen=True)
class Selectivity:
    """A layer's tuning: `raw`, and `adjusted` with any covariates regressed out.

    The first contrasts are the classes, in order. `index` (units, classes) is the selectivity
    index from `index_items` items per class, and NaN for a class that has fewer. `speakers` counts
    the independent groups of speakers that the tests rest on. `varies` (units,) is false for a
    unit that gives every item the same response.
    """

    contrasts: list[Contrast]
    raw: Tuning
    adjusted: Tuning
    index: np.ndarray
    index_items: int
    speakers: int
    fdr: float
    least_auc: float
    varies: np.ndarray

    @property
    def testable(self) -> bool:
        return bool(np.isfinite(self.raw.q[0]).any())

    @cached_property
    def robust(self) -> np.ndarray:
        """Say where a unit is selective both before and after the adjustment.

        Both, since the regression alone can give a nearly silent unit the covariates' pattern.
        """
        return self.raw.selective & self.adjusted.selective

    @cached_property
    def robust_auc(self) -> np.ndarray:
        """Give each unit's highest adjusted AUC for a `robust` preference, or 0.5 without one."""
        return np.where(self.robust, self.adjusted.auc, NO_PREFERENCE).max(1)

    @cached_property
    def best_auc(self) -> np.ndarray:
        """Give each unit's highest AUC for a single class, or NaN if no class has one."""
        return np.fmax.reduce(self.raw.auc[:, : self.index.shape[1]], axis=1)

    def preferred(self, unit: int, features: bool = False) -> list[int]:
        """Give the classes, or the features, that a unit is selective for, by falling AUC."""
        return [
            int(column)
            for column in np.argsort(-self.raw.auc[unit], kind="stable")
            if self.raw.selective[unit, column]
            and (self.contrasts[column].family != CLASS) == features
        ]


def selectivity(
    activations: np.ndarray,
    labels: np.ndarray,
    names: Sequence[str],
    speakers: np.ndarray,
    covariates: np.ndarray | None = None,
    phones: Mapping[str, Phone | None] | None = None,
    fdr: float = FDR,
    least_auc: float = LEAST_AUC,
    device: torch.device = CPU,
) -> Selectivity:
    """Test every unit of `activations` (n, units) for every class and phonetic feature.

    `labels` (n,) index `names`, and `speakers` (n,) may be names. `covariates` are those of an
    `Adjustment`. `phones` gives each name's classes, and adds the features. Beyond
    the activations themselves, memory does not grow with the number of units times items.
    """
    assert len(activations) == len(labels) == len(speakers) > 0
    require(np.isfinite(activations).all(), "The network's activations are not finite.")
    contrasts, block = list_contrasts(names, phones), speaker_blocks(speakers)
    adjustment = None if covariates is None else Adjustment(covariates, block, device)
    groups = _groups(contrasts, labels)
    blocks = [np.flatnonzero(block == number) for number in range(block.max() + 1)]
    # Half the units of a dense layer may be constant. One of them stands in for the others.
    varies = np.ptp(activations, axis=0) > 0
    tested = np.append(np.flatnonzero(varies), np.flatnonzero(~varies)[:1])
    back = np.where(varies, np.cumsum(varies) - 1, len(tested) - 1)
    found = np.full((2, 3, len(tested), len(contrasts)), np.nan)
    step = max(_VALUES_AT_ONCE // len(labels), 1)
    for start in range(0, len(tested), step):
        units = slice(start, start + step)
        values = on_device(activations.take(tested[units], 1), device, np.float32)
        versions = [values, adjustment.residuals(values)] if adjustment else [values]
        for version, each in enumerate(versions):
            levels = [levels_of(each[torch.from_numpy(x)].T.contiguous()) for x in blocks]
            for columns, among, member in groups:
                tests = rank_test(levels, blocks, among, member, least_auc)
                found[version, :, units][..., columns] = tests
    raw = _tuning(found[0][:, back], fdr)
    classes, draw = equal_draw(labels, generator(0, "selectivity index"))
    index = np.full((activations.shape[1], len(names)), np.nan)
    drawn = on_device(activations[draw].transpose(2, 0, 1)[tested], device)
    index[:, classes] = selectivity_index(drawn)[back]
    adjusted = _tuning(found[1][:, back], fdr) if adjustment else raw
    counts = draw.shape[1], int(block.max()) + 1
    return Selectivity(contrasts, raw, adjusted, index, *counts, fdr, least_auc, varies)


def _groups(
    contrasts: list[Contrast], labels: np.ndarray
) -> list[tuple[list[int], np.ndarray, np.ndarray]]:
    """Gather the contrasts that compare the same items, which then need ranking only once."""
    columns = defaultdict(list)
    for column, contrast in enumerate(contrasts):
        columns[contrast.among].append(column)
    groups = []
    for among, chosen in columns.items():
        member = np.stack([np.isin(labels, contrasts[each].members) for each in chosen], axis=1)
        groups.append((chosen, np.isin(labels, among), member))
    return groups


def _tuning(tests: np.ndarray, fdr: float) -> Tuning:
    auc, agreement, p = tests
    q, tested = np.full_like(p, np.nan), np.isfinite(p)
    q[tested] = false_discovery_control(p[tested].clip(0, 1))
    return Tuning(auc, agreement, q, (q <= fdr) & (agreement > 0.5))
