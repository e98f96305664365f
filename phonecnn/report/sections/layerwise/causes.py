"""What a model loses without a layer, and without the units that prefer a phone."""

import numpy as np

from phonecnn.analysis.intervals import Estimate
from phonecnn.analysis.layerwise.ablation import Ablated
from phonecnn.analysis.layerwise.removal import ALL, CLAIMS, VITAL_FALL, Removal
from phonecnn.report.section import Figure, Section, Table
from phonecnn.report.sections.layerwise.estimates import cells, line, points
from phonecnn.report.sections.scores import percent


def removal_section(found: Removal) -> Section:
    layers = list(found.falls)
    worst = max(layers, key=lambda layer: found.falls[layer][ALL].value)
    rows = [
        {"removed": layer, "phones": group, "tokens": found.tokens[group]}
        | {"intact_accuracy": found.intact[group].value}
        | cells("fall", fall)
        for layer, falls in found.falls.items()
        for group, fall in falls.items()
    ]
    claims = [
        {"earlier": first, "later": second} | cells("contrast", x) | {"verdict": _verdict(x)}
        for (first, second), x in found.claims.items()
    ]
    panels = [
        {
            "ylabel": "Fall in accuracy",
            "ticks": layers,
            "level": 0,
            "lines": [line(name, (found.falls[x][name] for x in layers)) for name in groups],
        }
        for groups in ((ALL,), *CLAIMS)
        if all(name in found.tokens for name in groups)
    ]
    caption = (
        "The contrast is how much more the earlier group loses than the later one in the first "
        "half of these layers, less the same in the second half. Ma et al. predict it above zero."
    )
    data = {"panels": panels, "xlabel": "Layer removed"}
    return Section(
        name="removal",
        title="Layer removal",
        order=41,
        findings=[
            f"Skipping layer {worst} costs most accuracy: a fall of "
            f"{points(found.falls[worst][ALL]).lstrip('+')} from {percent(found.intact[ALL])}.",
            *(
                f"That {first} need earlier layers than {second} (Ma et al. 2014) is "
                f"{_verdict(each)}: the contrast is {points(each)}."
                for (first, second), each in found.claims.items()
            ),
        ],
        notes=[
            f"Each layer whose output has the shape of its input is skipped in turn. The judge is "
            f"{found.scorer}, on {found.tokens[ALL]:,} scored tokens. Nothing is trained again, so "
            "a fall shows what the later layers rely on, not what they could do without.",
            *([_vital_note(found.vital)] if found.vital else []),
        ],
        tables=[
            *([Table("removal_claims", "Ma et al.'s findings", claims, caption)] if claims else []),
            Table("removal", "Falls in accuracy", rows),
        ],
        figures=[
            Figure("removal", "Layer removal", "profiles", data, size=(2.7 * len(panels), 3.3))
        ],
    )


def _vital_note(layers: list[str]) -> str:
    return (
        f"Without {' or '.join(layers)}, over {VITAL_FALL:.0%} of the accuracy is lost. Such a "
        "layer says nothing about groups of phones, and the test of Ma et al. needs two others."
    )


def _verdict(contrast: Estimate) -> str:
    if contrast.low is None or contrast.high is None:
        return "untested with so few speakers"
    return "supported" if contrast.low > 0 else "contradicted" if contrast.high < 0 else "undecided"


def ablation_section(found: list[Ablated], draws: int) -> Section:
    layers, phones = (
        list(dict.fromkeys(getattr(x, key) for x in found)) for key in ("layer", "phone")
    )
    rows = [
        {"layer": x.layer, "phone": x.phone, "tokens": x.tokens, "recall": x.recall}
        | {"fall": x.fall, "random_fall": x.random_fall, **cells("excess", x.excess), "p": x.p}
        | {"units": " ".join(map(str, x.units))}
        for x in found
    ]
    summary = []
    for layer in layers:
        own = [each for each in found if each.layer == layer]
        fall, by_chance = np.mean([(each.fall, each.random_fall) for each in own], axis=0).tolist()
        summary.append(
            {"layer": layer, "units": len(own[0].units), "fall": fall, "random_fall": by_chance}
        )
    best = max(summary, key=lambda row: row["fall"] - row["random_fall"])
    values = np.array([each.excess.value for each in found]).reshape(len(layers), len(phones))
    data = {"values": values, "rows": layers, "columns": phones, "signed": True}
    data |= {"xlabel": "Class", "ylabel": "Layer", "quantity": "Excess fall in recall"}
    caption = "Red: the class's own units matter more to it than random ones."
    size = 8, 1.6 + 0.2 * len(layers)
    return Section(
        name="ablation",
        title="Unit ablation",
        order=40,
        findings=[
            f"Without the {best['units']} unit(s) of {best['layer']} that most prefer a class, its "
            f"recall falls by {100 * best['fall']:.1f} points on average, against "
            f"{100 * best['random_fall']:.1f} without as many random ones."
        ],
        notes=[
            "An ablated unit gives its mean. Units are ranked by AUC on the speakers that are not "
            f"scored, and set against {draws} random draws. The p-values are not corrected for the "
            "number of classes."
        ],
        tables=[
            Table("ablation_by_layer", "Mean fall in recall over the classes", summary),
            Table("ablation", "Each class in each layer", rows, shown=False),
        ],
        figures=[Figure("ablation", "Own units against random ones", "grid", data, caption, size)],
    )
