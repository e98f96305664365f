"""Which classes and phonetic features each unit of a layer prefers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import false_discovery_control

from phonecnn.analysis.contrasts import CLASS, Contrast, list_contrasts
from phonecnn.analysis.rank_tests import rank_test, speaker_blocks
from phonecnn.analysis.selectivity_index import equal_draw, selectivity_index
from phonecnn.errors import require
from phonecnn.phonetics.classes import Phone
from phonecnn.seeding import generator

FDR = 0.05
LEAST_AUC = 0.7
_UNITS = 64


@dataclass(frozen=True)
class Tuning:
    """Arrays (units, contrasts). A contrast that fewer than two speakers have has a `q` of NaN.

    `auc` is the chance that a member outranks a non-member of the same speaker, and `agreement`
    the share of speakers in whom it reaches the threshold. `q` is the p-value adjusted over the
    whole array (Benjamini & Hochberg). A `discovered` entry is `selective` if most speakers agree.
    """

    auc: np.ndarray
    agreement: np.ndarray
    q: np.ndarray
    discovered: np.ndarray
    selective: np.ndarray


@dataclass(frozen=True)
class Selectivity:
    """`adjusted` is `raw` again with the covariates regressed out, or `raw` if there are none.

    The first contrasts are the classes, in order. `index` (units, classes) is the phoneme
    selectivity index from `index_items` items per class, and NaN for a class that has fewer.
    `speakers` counts the independent groups of speakers that the tests rest on.
    """

    contrasts: list[Contrast]
    raw: Tuning
    adjusted: Tuning
    index: np.ndarray
    index_items: int
    speakers: int
    fdr: float
    least_auc: float

    @property
    def robust(self) -> np.ndarray:
        """Say where a unit is selective both before and after the adjustment.

        Both, since the regression alone can give a nearly silent unit the covariates' pattern.
        """
        return self.raw.selective & self.adjusted.selective

    @property
    def best_auc(self) -> np.ndarray:
        """Give each unit's highest AUC for a single class."""
        return np.nan_to_num(self.raw.auc[:, : self.index.shape[1]], nan=0.5).max(1)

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
) -> Selectivity:
    """Test every unit of `activations` (n, units) for every class and phonetic feature.

    `labels` (n,) index `names`, and `speakers` (n,) may be names. `covariates` is (n, k), such as
    loudness and log duration. `phones` gives each name's classes, and adds the features. Beyond
    the activations themselves, memory does not grow with the number of units times items.
    """
    assert len(activations) == len(labels) == len(speakers) > 0
    require(np.isfinite(activations).all(), "The network's activations are not finite.")
    contrasts, block = list_contrasts(names, phones), speaker_blocks(speakers)
    design = None if covariates is None else _centred(covariates.T.astype(float), block)
    solver = None if design is None else np.linalg.pinv(design, rtol=1e-8)
    groups = _groups(contrasts, labels, block)
    # Half the units of a dense layer may be constant. One of them stands in for the others.
    varies = np.ptp(activations, axis=0) > 0
    tested = np.append(np.flatnonzero(varies), np.flatnonzero(~varies)[:1])
    back = np.where(varies, np.cumsum(varies) - 1, len(tested) - 1)
    found = np.full((2, 3, len(tested), len(contrasts)), np.nan)
    for start in range(0, len(tested), _UNITS):
        units = slice(start, start + _UNITS)
        versions = [np.ascontiguousarray(activations.take(tested[units], 1).T, dtype=np.float32)]
        if design is not None:
            centred = _centred(versions[0].astype(float), block)
            residuals = (centred - centred @ solver @ design).astype(np.float32)
            # What rounding leaves of a unit that the covariates explain would still have ranks.
            residuals[residuals.std(1) <= 1e-6 * np.abs(versions[0]).max(1)] = 0
            versions.append(residuals)
        for version, values in enumerate(versions):
            for columns, member, blocks in groups:
                found[version, :, units][..., columns] = rank_test(
                    values, member, blocks, least_auc
                )
    raw = _tuning(found[0][:, back], fdr)
    classes, draw = equal_draw(labels, generator(0, "selectivity index"))
    index = np.full((activations.shape[1], len(names)), np.nan)
    index[:, classes] = selectivity_index(activations[draw].transpose(2, 0, 1)[tested])[back]
    adjusted = raw if design is None else _tuning(found[1][:, back], fdr)
    count = int(block.max()) + 1
    return Selectivity(contrasts, raw, adjusted, index, draw.shape[1], count, fdr, least_auc)


def _groups(
    contrasts: list[Contrast], labels: np.ndarray, block: np.ndarray
) -> list[tuple[list[int], np.ndarray, list[np.ndarray]]]:
    """Gather the contrasts that compare the same items, which then need ranking only once."""
    columns = defaultdict(list)
    for column, contrast in enumerate(contrasts):
        columns[contrast.among].append(column)
    groups = []
    for among, chosen in columns.items():
        member = np.stack([np.isin(labels, contrasts[each].members) for each in chosen], axis=1)
        items = np.flatnonzero(np.isin(labels, among))
        groups.append((chosen, member, [items[block[items] == b] for b in range(block.max() + 1)]))
    return groups


def _centred(values: np.ndarray, block: np.ndarray) -> np.ndarray:
    """Subtract each speaker's mean from (rows, n)."""
    shifted = values - values[:, :1]
    means = np.stack([np.bincount(block, row) for row in shifted]) / np.bincount(block)
    return shifted - means.take(block, axis=1)


def _tuning(tests: np.ndarray, fdr: float) -> Tuning:
    auc, agreement, p = tests
    q, tested = np.full_like(p, np.nan), np.isfinite(p)
    q[tested] = false_discovery_control(p[tested].clip(0, 1))
    return Tuning(auc, agreement, q, q <= fdr, (q <= fdr) & (agreement > 0.5))
