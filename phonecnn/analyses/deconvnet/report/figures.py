"""The figures of the convolutional features: galleries of projections, and the checks."""

from collections.abc import Callable
from typing import Any

import numpy as np

from phonecnn.analyses.deconvnet.checks import Checks
from phonecnn.analyses.deconvnet.projection import field_cells, uncrop
from phonecnn.analyses.deconvnet.report import plot_checks, plot_projections
from phonecnn.analyses.deconvnet.report.cards import preferred_names
from phonecnn.analyses.deconvnet.report.forming import spread
from phonecnn.analyses.deconvnet.study import CorpusStudy
from phonecnn.analyses.deconvnet.twins import most_varied_first
from phonecnn.analyses.deconvnet.verdicts import Feature, LayerFeatures
from phonecnn.layers.rules import LEAST_SIGN_AGREEMENT, RULES
from phonecnn.report.section import Figure

_ROWS, _COLUMNS = 4, 6


def gallery(study: CorpusStudy, experiment: int) -> list[Figure]:
    """Show the first features of a few layers. Both experiments show the same ones."""
    layers = [layer for layer in study.layers if len(layer.inputs.item)]
    if not layers:
        return []
    rows = [
        [_panel(study, x, experiment) for x in _varied(study, each)]
        for each in spread(layers, _ROWS)
    ]
    data = {"rows": rows, "ylabel": study.convnet.front_end.row_label}
    size = 1.3 * max(2, *map(len, rows)) + 1.2, 1.85 * len(rows) + 0.5
    rule = RULES[study.method.rule]
    if experiment == 1:
        caption = (
            f"Some unlike features of each layer, projected by {rule} from their top input, which "
            "is named below. Above each are the classes that it prefers most, in brackets if it is "
            "not shown to be learned. A cross marks a picture that fails a check."
        )
        return [Figure("projections", "Projections", plot_projections.draw, data, caption, size)]
    caption = (
        "The same features as above, each projected from the average input that it responds to "
        "most, which is named. A star marks a feature whose response to every average is negative."
    )
    title = "Projections from average inputs (experiment 2)"
    return [Figure("projections_of_averages", title, plot_projections.draw, data, caption, size)]


def checks_figure(study: CorpusStudy) -> list[Figure]:
    method = study.method
    layers = [[x.checks for x in layer.features if x.fires] for layer in study.layers]
    if not any(layers):
        return []
    measures: list[tuple[str, Callable[[Checks], float], float, bool]] = [
        ("ρ with an untrained net", lambda x: x.weights_rho, method.weights_rho, False),
        ("ρ with the input", lambda x: x.input_rho, method.input_rho, False),
        (
            "Fall beyond random",
            lambda x: x.deletion_fall - x.random_fall,
            method.deletion_gain,
            True,
        ),
        ("Fall beyond other units", lambda x: x.deletion_fall - x.others_fall, 0.0, True),
        ("Sign agreement", lambda x: x.sign_agreement, LEAST_SIGN_AGREEMENT, True),
        ("Sign beyond other units", lambda x: x.sign_agreement - x.others_agreement, 0.0, True),
    ]
    panels = [
        {"name": name, "limit": limit, "above": above}
        | {"values": [np.array([measure(x) for x in checks]) for checks in layers]}
        for name, measure, limit, above in measures
    ]
    data = {"layers": [layer.layer.name for layer in study.layers], "panels": panels}
    caption = "Each dot is a feature, and one in a shaded band fails that check."
    size = 12.0, 1.0 + 0.4 * len(layers)
    return [Figure("checks", "The checks", plot_checks.draw, data, caption, size)]


def _varied(study: CorpusStudy, layer: LayerFeatures) -> list[Feature]:
    return most_varied_first([x for x in layer.features if x.fires], study.twins)[:_COLUMNS]


def _panel(study: CorpusStudy, feature: Feature, experiment: int) -> dict[str, Any]:
    found = feature.of.inputs if experiment == 1 else feature.of.averages
    index, fields = found.of(feature.unit)[0], feature.of.layer.fields
    assert fields
    front_end = study.convnet.front_end
    place = fields, found.targets[index, 1:], front_end.shape
    rows, frames = field_cells(*place)
    if experiment == 1:
        labels = preferred_names(feature)[:3]
        if labels and not feature.learned:
            labels = ["(", *labels, ")"]
        source = [study.spectrograms.names[study.spectrograms.labels[found.item[index]]]]
        mark = "" if feature.picture_holds else " ×"
    else:
        labels, source = [study.spectrograms.names[feature.ranked_classes[0]]], []
        mark = " *" if found.value[index] <= 0 else ""
    return {
        "title": feature.name + mark,
        "labels": labels,
        "source": source,
        "values": uncrop(found.patches[index], *place)[rows, frames],
        "rows": front_end.row_centres[rows],
        "times": front_end.frame_centres_ms[frames],
    }
