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
from phonecnn.counts import counted
from phonecnn.report.estimates import named_layers
from phonecnn.report.highlights import certainty
from phonecnn.report.section import Figure, Highlight, Section, Table
from phonecnn.stats.intervals import FEWEST_SPEAKERS
from phonecnn.stats.rank_tests import LEAST_ITEMS, LEAST_SPEAKERS

Layers = Mapping[str, Selectivity]
_PAIR_COLUMNS = ["layer", "unit", "family", "name", "auc", "q", "agreement"]
_WIDE_TABLES: dict[str, tuple[str, Callable[[Selectivity], np.ndarray]]] = {
    "auc": ("Every unit's AUCs", lambda found: found.raw.auc),
    "auc_adjusted": ("The same without loudness and duration", lambda found: found.adjusted.auc),
    "selectivity_index": ("Every unit's selectivity index", lambda found: found.index),
}
_LISTED = 3
_HEADINGS = {
    "constant": "Never vary",
    "adjusted": "Beyond loudness and duration",
    "untrained": "The same, untrained",
    "untrained_bar": "The bar",
    "untrained_auc": "Best AUC, untrained",
    "best_index": "Best selectivity index",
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
        "The shares count units that prefer anything. A learned unit's AUC, beyond loudness and "
        "duration, is above the bar that untrained units set. The last three columns are medians, "
        "over the units that vary, of each one's highest value for a single class."
    )
    metrics = {f"selectivity/{row['layer']}": row["adjusted"] for row in summary}
    metrics |= {f"learned/{row['layer']}": row["learned"] for row in summary}
    pairs = _pairs(layers, untrained)
    return Section(
        name="selectivity",
        title="Selectivity",
        order=30,
        findings=_findings(layers, untrained) if first.testable else [],
        highlights=[_highlight(layers, untrained)] if first.testable else [],
        notes=_notes(first, items) if first.testable else [NO_VALID_RESULT],
        metrics=metrics if first.testable else {},
        tables=[
            Table(
                "selectivity",
                "Selective units per layer",
                summary,
                caption,
                headings=_HEADINGS,
                shares=["selective", "adjusted", "untrained", "learned"],
            ),
            Table("selective", "Each preference", pairs, shown=False, columns=_PAIR_COLUMNS),
            *(_wide_table(name, layers) for name in _WIDE_TABLES),
        ],
        figures=[*_figure(layers, classes=True), *_figure(layers, classes=False)],
    )


def selectivity_method(fdr: float, least_auc: float) -> str:
    return (
        "A unit counted as selective for a class if its AUC within speakers reached "
        f"{least_auc:g} in most held-out speakers, at a false-discovery rate of {100 * fdr:g}% per "
        "layer (Benjamini & Hochberg 1995), and as learned if, with loudness and duration "
        f"regressed out, it beat {1 - LEVEL:.0%} of that layer's untrained units."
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
    counts = {
        name: (int(learned(found, untrained[name]).sum()), int(found.varies.sum()))
        for name, found in layers.items()
        if surely_learned(found, untrained[name]).any()
    }
    if counts:
        where = named_layers([f"{name} ({own} of {of})" for name, (own, of) in counts.items()])
        if len(counts) > _LISTED:
            shares = [own / of for own, of in counts.values()]
            where = f"{named_layers([*counts])} ({min(shares):.0%} to {max(shares):.0%})"
        sentence = (
            f"More units are learned than chance gives in {where}, counting the units that vary. A "
            f"learned unit is more selective than {1 - LEVEL:.0%} of its layer's untrained ones."
        )
    else:
        sentence = "No layer, taken alone, has enough learned units to rule out chance."
    if (speakers := next(iter(layers.values())).speakers) < FEWEST_SPEAKERS:
        sentence += (
            f" With only {counted(speakers, 'speaker')} the test can miss many real preferences. "
            f"Hold out {FEWEST_SPEAKERS} or more."
        )
    return [sentence]


def _highlight(layers: Layers, untrained: Layers) -> Highlight:
    marks = {name: surely_learned(found, untrained[name]) for name, found in layers.items()}
    shown = [name for name, own in marks.items() if own.any()]
    claim = "No layer is shown to have learned single units for particular sounds."
    if shown:
        where = (
            f"{len(shown)} of {len(layers)} layers" if len(shown) > _LISTED else named_layers(shown)
        )
        claim = f"In {where}, single units have learned to pick out particular sounds."
    control = f"A unit counts if it does so better than {1 - LEVEL:.0%} of untrained ones."
    basis = "" if shown else "A layer may still hold the sounds in many units together."
    speakers = next(iter(layers.values())).speakers
    return Highlight(claim, control, certainty(shown, speakers), basis, figure="selectivity")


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
    size = 8.0, 1.7 + 0.36 * len(layers) + 1.5 * (not classes)
    name, title, caption = _CLASS_FIGURE if classes else _FEATURE_FIGURE
    return [Figure(name, title, plot_shares.draw, data, caption, size)]
