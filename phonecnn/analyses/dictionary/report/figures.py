"""The dictionary's figures."""

import numpy as np

from phonecnn.analyses.dictionary.kinship import MOST_CHILDREN
from phonecnn.analyses.dictionary.labels import KINDS
from phonecnn.analyses.dictionary.report import plot_divisions, plot_phones, plot_shares
from phonecnn.analyses.dictionary.report.tables import kind_shares
from phonecnn.analyses.dictionary.study import Studies
from phonecnn.report.section import Figure

_USUAL_PHONES = 4
_NULLS = {"found": "found", "heirs": "if features merely recur", "mirrors": "unrelated features"}


def figures(result: Studies, phones: list[str]) -> list[Figure]:
    found = [_detection(result), _kinds(result), _divisions(result, phones), _children(result)]
    return [each for each in found if each]


def _detection(result: Studies) -> Figure:
    panels, names = [], result.tokens.classes.scored
    for layer, study in result.layers.items():
        own, blank = study.found.held_out.detection, study.untrained
        order = np.argsort(-own.by_phone, kind="stable")
        series = {"best feature": own, "best unit": study.units}
        series |= {"untrained": blank.held_out.detection} if blank else {}
        scores = {name: each.by_phone[order] for name, each in series.items()}
        labels = [names[phone] for phone in own.phones[order]]
        panels.append({"title": f"Layer {layer}", "labels": labels, "series": scores})
    caption = (
        "The F1 with which each phone's best feature finds its frames among those of held-out "
        "speakers. The controls are the layer's best unit, and the best feature of the untrained "
        "network's dictionary."
    )
    size = (7.0, 0.8 + 2.2 * len(panels))
    return Figure(
        "dictionary_phones",
        "Features beside units",
        plot_phones.draw,
        {"panels": panels},
        caption,
        size,
    )


def _kinds(result: Studies) -> Figure:
    panels = [
        {
            "title": f"Layer {layer}",
            "series": {
                k: np.array([x[kind] for kind in KINDS]) for k, x in kind_shares(study).items()
            },
        }
        for layer, study in result.layers.items()
    ]
    data = {
        "panels": panels,
        "labels": list(KINDS),
        "xlabel": "Named after",
        "ylabel": "Live features",
    }
    caption = "The rest are unexplained. An edge is the start or the end of a segment."
    size = (7.0, 0.8 + 2.0 * len(panels))
    return Figure(
        "dictionary_kinds", "What the features stand for", plot_shares.draw, data, caption, size
    )


def _divisions(result: Studies, phones: list[str]) -> Figure | None:
    """Show by default the phones whose features have the most different names."""
    names, panels = result.tokens.classes.scored, []
    for layer, study in result.layers.items():
        for phone, division in study.divisions.items():
            found = [(x, study.found.names[x]) for x in division.features[: len(division.rates)]]
            labels = {x: name.label for x, name in found if name}
            usual = len(labels) > 1 and all(x.kind != "silence" for x in labels.values())
            if division.conditions and (names[phone] in phones if phones else usual):
                panel = {
                    "title": f"{names[phone]}, layer {layer}",
                    "features": [f"{label.name} ({feature})" for feature, label in labels.items()],
                    "conditions": division.conditions,
                    "rates": division.rates,
                }
                panels.append(((len(set(labels.values())), len(division.features)), panel))
    panels.sort(key=lambda each: each[0], reverse=True)
    shown = [panel for _, panel in panels[: None if phones else _USUAL_PHONES]]
    caption = (
        "Each row is a feature, with its number, and each column is a part of the phone's held-out "
        "frames. Rows that are dark in different columns are candidates for allophones, or for the "
        "letters that a recogniser writes. analyses.dictionary.phones chooses other phones."
    )
    size = (8.5 if len(shown) > 1 else 5.5, 3.6 * -(-len(shown) // 2))
    title, data = "How phones divide", {"panels": shown}
    return (
        Figure("dictionary_divisions", title, plot_divisions.draw, data, caption, size)
        if shown
        else None
    )


def _children(result: Studies) -> Figure | None:
    panels = [
        {
            "title": f"Layer {layer}: {', '.join(f'{x:,}' for x in tree.sizes)} live features",
            "series": {name: tree.children[key] for key, name in _NULLS.items()},
        }
        for layer, study in result.layers.items()
        if (tree := study.descent)
    ]
    labels = [*map(str, range(MOST_CHILDREN)), f"{MOST_CHILDREN} or more"]
    data = {"panels": panels, "labels": labels, "xlabel": "Children", "ylabel": "Parents"}
    caption = (
        "A feature's parent is the nearest one in the dictionary of half the size. If features "
        "split in two, most parents have two children."
    )
    size = (7.0, 0.8 + 2.0 * len(panels))
    return (
        Figure(
            "dictionary_genealogy",
            "Whether features split in two",
            plot_shares.draw,
            data,
            caption,
            size,
        )
        if panels
        else None
    )
