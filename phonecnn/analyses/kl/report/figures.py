"""The separation of phones in pictures: each estimator's curves, and the KL of every pair."""

import numpy as np

from phonecnn.analyses.kl.claims import Stage
from phonecnn.analyses.kl.pair_accuracy import CHANCE
from phonecnn.analyses.kl.report import plot_curves
from phonecnn.analyses.kl.separation import FLOORS, Record, Separation
from phonecnn.phonetics.classes import BROAD_CLASSES
from phonecnn.report.section import Figure

_LINES = (
    "Lines are means over the members, and bands hold the middle 80% of them. The last panel is "
    "the network's input, measured by the same rule."
)
_GAPS = "The grey band spans the floors at the end of a stage. A KL that is not valid is left out."
# By estimator: the figure's name, its title, the quantity and the caption.
_CURVES = {
    "accuracy": (
        "kl_accuracy",
        "Held-out accuracy during training",
        "Accuracy between two phones",
        _LINES,
    ),
    "kl": ("kl_curves", "KL during training", "KL of pre-activations (nats)", f"{_LINES} {_GAPS}"),
    "paper_kl": (
        "kl_paper_curves",
        "The paper's estimator during training",
        "KL, paper's estimator (nats)",
        "After Figure 2 of ten Bosch & Boves (2018), with mixtures fitted to the layer's outputs. "
        "These fit badly where units saturate, so a rise, a peak or a fall here need not be a "
        f"change in how far apart the phones are. {_GAPS}",
    ),
}


def curve_figures(
    stages: list[Stage], names: list[str], members: int, of_input: Record
) -> list[Figure]:
    """Give a figure for each estimator that has a valid value in some stage."""
    figures = []
    for key, (name, title, quantity, caption) in _CURVES.items():
        panels = [_panel(stage, key, names, members, len(stages) > 1) for stage in stages]
        if not any(np.isfinite(panel["mean"]).any() for panel in panels):
            continue
        data = {
            "classes": [each.replace("_", " ") for each in names],
            "stages": panels,
            "inputs": np.array([np.mean(of_input[key].get(each, np.nan)) for each in names]),
            "quantity": quantity,
            "chance": None if key in FLOORS else CHANCE,
        }
        figures.append(Figure(name, title, plot_curves.draw, data, caption, (8.0, 3.4)))
    return figures


def _panel(stage: Stage, key: str, names: list[str], members: int, numbered: bool) -> dict:
    curves = stage.curves(key, names, members)
    floors = stage.records[-1].get(FLOORS[key], {}) if key in FLOORS else {}
    return {
        "title": f"Stage {stage.number}: {stage.layer}" if numbered else stage.layer,
        "epochs": stage.epochs,
        "mean": curves.mean(axis=1),
        "band": np.quantile(curves, [0.1, 0.9], axis=1),
        "floor": np.array(list(floors.values())),
    }


def matrix_figure(pairs: np.ndarray, floor: np.ndarray, separation: Separation) -> Figure:
    """Show the KL of all `pairs`, (P, P), which is NaN where the floor explains it."""
    phones = separation.sample.phones
    rank = [(*BROAD_CLASSES, None).index(separation.class_of[phone]) for phone in phones]
    order = np.argsort(rank, kind="stable")
    values = np.where(np.eye(len(phones), dtype=bool), floor, pairs)
    data = {
        "values": values[np.ix_(order, order)],
        "labels": [phones[index] for index in order],
        "edges": np.flatnonzero(np.diff(np.sort(rank))) + 0.5,
        "xlabel": "Phone g",
        "ylabel": "Phone f",
        "quantity": "KL(f ‖ g) (nats)",
        "logarithmic": True,
    }
    caption = (
        "Of the pre-activations, as means over the members. Lines part the classes, the diagonal "
        "shows the floor, and a pair without a valid KL is blank."
    )
    return Figure("kl_matrix", "KL between phones", "matrix", data, caption, (6.4, 5.4))
