"""What a model loses without the units that prefer a class."""

import numpy as np

from phonecnn.analyses.causes.ablation import AblatedLayer, Ablation
from phonecnn.counts import counted
from phonecnn.report.estimates import cells, moves, named_layers
from phonecnn.report.highlights import TOO_FEW, certainty
from phonecnn.report.section import Figure, Highlight, Section, Table
from phonecnn.stats.intervals import FEWEST_SPEAKERS

_PROBED = (
    "This model gives no classes of its own, so recall is that of the intact model's probe of "
    "layer {}. A residual stream carries a unit straight to it. So a fall shows which units that "
    "layer's phones come from, and not that the model's own output needs them."
)
_HEADINGS = {"fall": "Fall without its own units", "random_fall": "Fall without random ones"}
_SPELT = (
    "The judge is the model's own text: a token is recalled if it keeps the symbol that the intact "
    "model wrote for it."
)


def ablation_section(result: Ablation, draws: int) -> Section:
    found, probed, spelt = result
    rows = [
        {"layer": each.layer, "phone": x.phone, "tokens": x.tokens, "recall": x.recall}
        | {"fall": x.fall, "random_fall": x.random_fall, **cells("excess", x.excess), "p": x.p}
        | {"units": " ".join(map(str, x.units))}
        for each in found
        for x in each.phones
    ]
    summary = [
        {"layer": x.layer, "units": len(x.phones[0].units), "fall": x.fall}
        | {"random_fall": x.random_fall, **cells("excess", x.excess), "needed": x.needed}
        for x in found
    ]
    data = {
        "values": np.array([[x.excess.value for x in each.phones] for each in found]),
        "rows": [each.layer for each in found],
        "columns": [x.phone for x in found[0].phones],
        "signed": True,
    }
    data |= {"xlabel": "Class", "ylabel": "Layer", "quantity": "Excess fall in recall"}
    caption = (
        "Red: recall fell further without the class's own units than without random ones. The "
        "colours are measurements, and no single cell is tested."
    )
    tested = (
        "The own units are needed if their excess holds over the speakers, and over the classes. "
        "Those tests and these intervals allow for the number of layers."
    )
    size = 8, 1.6 + 0.2 * len(found)
    return Section(
        name="ablation",
        title="Unit ablation",
        order=40,
        findings=[_finding(found, probed)],
        highlights=[_highlight(found, probed)],
        notes=[
            "An ablated unit gives its mean. Units are ranked by AUC on the speakers that are not "
            f"scored, and set against {draws} random draws. In tables/ablation.csv, p is the "
            "share of those that lose as much. It describes one class, and is no test of learning.",
            *([_PROBED.format(probed)] if probed else []),
            *([_SPELT] if spelt else []),
        ],
        tables=[
            Table(
                "ablation_by_layer",
                "Mean fall in recall over the classes",
                summary,
                tested,
                headings=_HEADINGS,
                points=["fall", "random_fall", "excess"],
            ),
            Table("ablation", "Each class in each layer", rows, shown=False),
        ],
        figures=[Figure("ablation", "Own units against random ones", "grid", data, caption, size)],
    )


def _strongest(found: list[AblatedLayer]) -> AblatedLayer:
    return max([x for x in found if x.needed] or found, key=lambda each: each.excess.value)


def _too_few(layer: AblatedLayer) -> bool:
    return layer.excess.low is None or len(layer.phones) < FEWEST_SPEAKERS


def _effect(layer: AblatedLayer) -> tuple[str, str]:
    """Say what the own units cost, and what random ones do."""
    own = (
        f"Without the {counted(len(layer.phones[0].units), 'unit')} of layer {layer.layer} that "
        f"most prefer a class, its recall {moves(-layer.fall)} on average."
    )
    return own, f"Without as many random ones it {moves(-layer.random_fall)}."


def _highlight(found: list[AblatedLayer], probed: str | None) -> Highlight:
    shown = _strongest(found)
    sure = TOO_FEW if _too_few(shown) and not shown.needed else certainty(shown.needed)
    caveat = f"The judge is a probe of layer {probed}, and not the model." if probed else ""
    return Highlight(*_effect(shown), sure, caveat=caveat, figure="ablation")


def _finding(found: list[AblatedLayer], probed: str | None) -> str:
    shown = _strongest(found)
    if needed := [each.layer for each in found if each.needed]:
        where = named_layers(needed)
        verdict = f"Classes need the units that prefer them more than random ones, in {where}."
    else:
        why = f", since that takes {FEWEST_SPEAKERS} speakers and as many classes" * _too_few(shown)
        verdict = f"The units that prefer a class are not shown to matter more than others{why}."
    if probed:
        verdict = f"To a probe of layer {probed}, {verdict[0].lower()}{verdict[1:]}"
    return " ".join([verdict, *_effect(shown)])
