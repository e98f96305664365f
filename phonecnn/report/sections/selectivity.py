"""How many units of each layer prefer a class or a phonetic feature. It serves any model."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from phonecnn.analysis.contrasts import CLASS
from phonecnn.analysis.intervals import FEWEST_SPEAKERS
from phonecnn.analysis.selectivity import Selectivity
from phonecnn.report.section import Figure, Section, Table

Layers = Mapping[str, Selectivity]
_PAIR_COLUMNS = ["layer", "unit", "family", "name", "auc", "q", "agreement"]


def selectivity_section(layers: Layers, untrained: Layers, items: int) -> Section:
    """`untrained` holds the same layers of an untrained network, or those that there are."""
    summary = [_summary(name, found, untrained.get(name)) for name, found in layers.items()]
    caption = (
        "Shares of units that are selective for anything; that stay so once loudness and duration "
        "are regressed out; and the latter for an untrained network. best_auc and best_index are "
        "the medians, over the units that vary, of each one's highest value for a single class."
    )
    wide = {
        "auc": ("Every unit's AUCs", lambda found: found.raw.auc),
        "auc_adjusted": ("The same without loudness and duration", lambda x: x.adjusted.auc),
        "selectivity_index": ("Every unit's phoneme selectivity index", lambda found: found.index),
    }
    return Section(
        name="selectivity",
        title="Selectivity",
        order=30,
        findings=_findings(summary, next(iter(layers.values()))),
        notes=_notes(next(iter(layers.values())), items),
        metrics={f"selectivity/{row['layer']}": row["adjusted"] for row in summary},
        tables=[
            Table("selectivity", "Selective units per layer", summary, caption),
            Table("selective", "Each preference", _pairs(layers), "", False, _PAIR_COLUMNS),
            *(
                Table(
                    name, title, _wide(layers, {k: pick(v) for k, v in layers.items()}), shown=False
                )
                for name, (title, pick) in wide.items()
            ),
        ],
        figures=[*_figure(layers, classes=True), *_figure(layers, classes=False)],
    )


def _summary(name: str, found: Selectivity, untrained: Selectivity | None) -> dict[str, Any]:
    varies = np.nan_to_num(np.abs(found.raw.auc - 0.5)).any(1)

    def median(values: np.ndarray) -> float | None:
        return float(np.median(values[varies])) if varies.any() else None

    return {
        "layer": name,
        "units": len(varies),
        "constant": int((~varies).sum()),
        "selective": float(found.raw.selective.any(1).mean()),
        "adjusted": float(found.robust.any(1).mean()),
        "untrained": float(untrained.robust.any(1).mean()) if untrained else None,
        "best_auc": median(found.best_auc),
        "untrained_auc": _summary(name, untrained, None)["best_auc"] if untrained else None,
        "best_index": median(np.nanmax(found.index, axis=1)),
    }


def _findings(summary: list[dict[str, Any]], found: Selectivity) -> list[str]:
    if found.speakers < 2:
        return ["Selectivity cannot be tested on one speaker. Hold out more speakers."]
    rows = [row for row in summary if row["best_auc"] is not None]
    if not rows:
        return ["No unit responds differently to different inputs."]
    best = max(rows, key=lambda row: row["best_auc"])
    share = best["constant"] / best["units"]
    constant = f" ({share:.0%} never vary)" if share >= 0.01 else ""
    sentence = (
        f"Units are most selective in {best['layer']}: the typical one picks out its best class "
        f"with an AUC of {best['best_auc']:.2f}, and {best['adjusted']:.0%} are selective beyond "
        f"loudness and duration{constant}."
    )
    if best["untrained_auc"] is not None:
        sentence += (
            f" Untrained, that layer gives {best['untrained_auc']:.2f} and {best['untrained']:.0%}."
        )
    if found.speakers < FEWEST_SPEAKERS:
        sentence += (
            f" With only {found.speakers} speakers the test misses many real preferences, so the "
            f"counts of selective units are too low. Hold out {FEWEST_SPEAKERS} or more."
        )
    return [sentence]


def _notes(found: Selectivity, items: int) -> list[str]:
    notes = [
        f"An AUC is the chance that a unit responds more to an item of the class than to another "
        f"item of the same speaker, over {items:,} items. A preference counts if it carries over "
        f"between speakers, at a false-discovery rate of {100 * found.fdr:g}% per layer, and "
        f"reaches {found.least_auc:g} in most of them. Random filters prefer some sounds too, so "
        "read each figure against the untrained one. The phoneme selectivity index counts the "
        f"classes that get a lower response, with {found.index_items} items of each."
    ]
    untested = [x.name for x, q in zip(found.contrasts, found.raw.q[0], strict=True) if np.isnan(q)]
    if untested and found.speakers > 1:
        notes.append(f"Too few speakers have these for a test: {', '.join(untested)}.")
    return notes


def _pairs(layers: Layers) -> list[dict[str, Any]]:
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


def _wide(layers: Layers, values: dict[str, np.ndarray]) -> list[dict[str, Any]]:
    rows = []
    for layer, found in layers.items():
        header = [f"{each.family}:{each.name}" for each in found.contrasts]
        for unit, cells in enumerate(values[layer].round(4).tolist()):
            rows.append({"layer": layer, "unit": unit} | dict(zip(header, cells, strict=False)))
    return rows


def _figure(layers: Layers, classes: bool) -> list[Figure]:
    first = next(iter(layers.values()))
    chosen = [index for index, x in enumerate(first.contrasts) if (x.family == CLASS) == classes]
    if not chosen:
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
    if classes:
        caption = "Each class is set against all others. Grey is untested."
        return [
            Figure("selectivity", "Units selective for each class", "shares", data, caption, size)
        ]
    caption = "Manner, place and voicing compare consonants only; height and backness vowels only."
    title = "Units selective for each phonetic feature"
    return [Figure("selectivity_phonetic", title, "shares", data, caption, size)]
