"""How many units of each layer prefer a class or a phonetic feature. It serves any model."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from phonecnn.analyses.selectivity.contrasts import CLASS
from phonecnn.analyses.selectivity.learning import (
    LEAST_OF_LAYER,
    LEVEL,
    learned,
    surely_learned,
    untrained_bar,
)
from phonecnn.analyses.selectivity.report import plot_shares
from phonecnn.analyses.selectivity.report.preferences import NO_VALID_RESULT
from phonecnn.analyses.selectivity.tuning import Selectivity
from phonecnn.report.section import Figure, Section, Table
from phonecnn.stats.intervals import FEWEST_SPEAKERS
from phonecnn.stats.rank_tests import LEAST_ITEMS, LEAST_SPEAKERS

Layers = Mapping[str, Selectivity]
_PAIR_COLUMNS = ["layer", "unit", "family", "name", "auc", "q", "agreement"]
_WIDE_TABLES: dict[str, tuple[str, Callable[[Selectivity], np.ndarray]]] = {
    "auc": ("Every unit's AUCs", lambda found: found.raw.auc),
    "auc_adjusted": ("The same without loudness and duration", lambda found: found.adjusted.auc),
    "selectivity_index": ("Every unit's selectivity index", lambda found: found.index),
}
_CLASS_FIGURE = (
    "selectivity",
    "Units selective for each class",
    "Each class is set against all others. Grey is untested.",
)
_FEATURE_FIGURE = (
    "selectivity_phonetic",
    "Units selective for each phonetic feature",
    "Manner, place and voicing compare consonants only; height and backness vowels only.",
)


def selectivity_section(layers: Layers, untrained: Layers, items: int) -> Section:
    """`untrained` holds the same layers' units in untrained networks."""
    first = next(iter(layers.values()))
    summary = [_summary(name, found, untrained[name]) for name, found in layers.items()]
    caption = (
        "Shares of units that are selective for anything; that stay so once loudness and duration "
        "are regressed out; the latter in untrained networks; and that are learned, with an "
        "adjusted AUC above untrained_bar. best_auc and best_index are the medians, over the units "
        "that vary, of each one's highest value for a single class."
    )
    metrics = {f"selectivity/{row['layer']}": row["adjusted"] for row in summary}
    metrics |= {f"learned/{row['layer']}": row["learned"] for row in summary}
    pairs = _pairs(layers, untrained)
    return Section(
        name="selectivity",
        title="Selectivity",
        order=30,
        findings=_findings(layers, untrained) if first.testable else [],
        notes=_notes(first, items) if first.testable else [NO_VALID_RESULT],
        metrics=metrics if first.testable else {},
        tables=[
            Table("selectivity", "Selective units per layer", summary, caption),
            Table("selective", "Each preference", pairs, shown=False, columns=_PAIR_COLUMNS),
            *(_wide_table(name, layers) for name in _WIDE_TABLES),
        ],
        figures=[*_figure(layers, classes=True), *_figure(layers, classes=False)],
    )


def _summary(name: str, found: Selectivity, untrained: Selectivity) -> dict[str, Any]:
    def share(marks: Any) -> float | None:
        return float(marks.mean()) if found.testable else None

    return {
        "layer": name,
        "units": len(found.varies),
        "constant": int((~found.varies).sum()),
        "selective": share(found.raw.selective.any(1)),
        "adjusted": share(found.robust.any(1)),
        "untrained": share(untrained.robust.any(1)),
        "learned": share(learned(found, untrained)),
        "untrained_bar": untrained_bar(untrained),
        "best_auc": _median(found.best_auc[found.varies]),
        "untrained_auc": _median(untrained.best_auc[untrained.varies]),
        "best_index": _median(np.nanmax(found.index, axis=1)[found.varies]),
    }


def _median(values: np.ndarray) -> float | None:
    return float(np.median(values)) if np.isfinite(values).any() else None


def _findings(layers: Layers, untrained: Layers) -> list[str]:
    """List the layers with learned units, and rank none: close shares differ only by chance."""
    shares = [
        f"{name} ({learned(found, untrained[name]).sum()} of {found.varies.sum()})"
        for name, found in layers.items()
        if surely_learned(found, untrained[name]).any()
    ]
    if shares:
        sentence = (
            f"More units are learned than chance gives in layer{'s' * (len(shares) > 1)} "
            f"{', '.join(shares)}, counting the units that vary. A learned unit is more selective "
            f"than {1 - LEVEL:.0%} of its layer's untrained ones."
        )
    else:
        sentence = "No layer, taken alone, has enough learned units to rule out chance."
    if (speakers := next(iter(layers.values())).speakers) < FEWEST_SPEAKERS:
        sentence += (
            f" With only {speakers} speakers the test can miss many real preferences. Hold out "
            f"{FEWEST_SPEAKERS} or more."
        )
    return [sentence]


def _notes(found: Selectivity, items: int) -> list[str]:
    notes = [
        f"An AUC is the chance that a unit responds more to an item of the class than to another "
        f"item of the same speaker, over {items:,} items. A preference counts if it carries over "
        f"between speakers, at a false-discovery rate of {100 * found.fdr:g}% per layer, and "
        f"reaches {found.least_auc:g} in most of them. Random filters prefer some sounds too, so "
        "only the learned units say something of training. The selectivity index counts the "
        f"classes that get a lower response, with {found.index_items} items of each.",
        f"Up to {LEVEL:.0%} of untrained units pass for learned, and they come in clusters. So a "
        f"layer is beyond chance only if at least {LEAST_OF_LAYER:.0%} of its units that vary are "
        "learned, with a binomial p under 0.001.",
    ]
    untested = [x.name for x, q in zip(found.contrasts, found.raw.q[0], strict=True) if np.isnan(q)]
    if untested:
        notes.append(
            f"These have fewer than {LEAST_ITEMS} items or {LEAST_SPEAKERS} speakers, and are not "
            f"tested: {', '.join(untested)}."
        )
    return notes


def _pairs(layers: Layers, untrained: Layers) -> list[dict[str, Any]]:
    rows = []
    for layer, found in layers.items():
        at = np.nonzero(found.raw.selective)
        columns = {
            "auc": found.raw.auc[at].round(4),
            "q": found.raw.q[at],
            "agreement": found.raw.agreement[at].round(4),
            "adjusted_auc": found.adjusted.auc[at].round(4),
            "adjusted_q": found.adjusted.q[at],
            "selective_adjusted": found.adjusted.selective[at],
            "unit_learned": learned(found, untrained[layer])[at[0]],
        }
        for unit, column, *cells in zip(
            *(x.tolist() for x in (*at, *columns.values())), strict=True
        ):
            contrast = found.contrasts[column]
            rows.append(
                {"layer": layer, "unit": unit, "family": contrast.family, "name": contrast.name}
                | dict(zip(columns, cells, strict=True))
            )
    return rows


def _wide_table(name: str, layers: Layers) -> Table:
    title, values_of = _WIDE_TABLES[name]
    rows = []
    for layer, found in layers.items():
        header = [f"{each.family}:{each.name}" for each in found.contrasts]
        for unit, cells in enumerate(values_of(found).round(4).tolist()):
            rows.append({"layer": layer, "unit": unit} | dict(zip(header, cells, strict=False)))
    return Table(name, title, rows, shown=False)


def _figure(layers: Layers, classes: bool) -> list[Figure]:
    first = next(iter(layers.values()))
    chosen = [index for index, x in enumerate(first.contrasts) if (x.family == CLASS) == classes]
    if not chosen or not first.testable:
        return []
    untested = np.where(np.isnan(first.raw.q[0, chosen]), np.nan, 0)
    panels = {
        "As they are": [each.raw.selective[:, chosen].mean(0) for each in layers.values()],
        "Beyond loudness and duration": [x.robust[:, chosen].mean(0) for x in layers.values()],
    }
    data = {
        "panels": {title: np.array(rows) + untested for title, rows in panels.items()},
        "layers": list(layers),
        "labels": [first.contrasts[index].name for index in chosen],
        "families": ["" if classes else first.contrasts[index].family for index in chosen],
    }
    size = 8.0, 1.5 + 0.36 * len(layers) + 0.6 * (not classes)
    name, title, caption = _CLASS_FIGURE if classes else _FEATURE_FIGURE
    return [Figure(name, title, plot_shares.draw, data, caption, size)]
