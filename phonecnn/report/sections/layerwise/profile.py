"""The layer profile, with which a report on any model opens, and the tables behind it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from phonecnn.analysis.intervals import FEWEST_SPEAKERS, Estimate
from phonecnn.analysis.layerwise.abx import Abx
from phonecnn.analysis.layerwise.inquiry import Inquiry
from phonecnn.analysis.layerwise.profile import Probed, Separation
from phonecnn.models.encoders.log_mel import LOG_MEL
from phonecnn.report.section import Figure, Section, Table
from phonecnn.report.sections.layerwise.estimates import cells, line, points
from phonecnn.report.sections.scores import percent

_CONDITIONS = {
    "probe": "probe",
    "untrained": "untrained",
    "shuffled": "shuffled",
    "logmel": "log-mel input",
}
_BRIEF = ("layer", *(f"{name}_accuracy" for name in _CONDITIONS), "abx_within", "abx_across")


@dataclass(frozen=True)
class Profile:
    """`abx`, `separation` and `cka`, on `compared` tokens, start with the log-mel control."""

    probed: list[Probed]
    abx: dict[str, Abx]
    separation: Separation | None
    cka: np.ndarray
    compared: int


def profile_sections(inquiry: Inquiry, found: Profile) -> list[Section]:
    layers = list(inquiry.encoder.layers)
    by_target = {x.name: [p for p in found.probed if p.target == x.name] for x in inquiry.targets}
    phones, unit = by_target["phone"], _unit(inquiry)
    best = max(phones, key=lambda each: each.probe.natural.value)
    speakers = len(np.unique(inquiry.tokens.speaker[inquiry.folds.scored]))
    metrics = {f"layers/{each.layer}/probe_accuracy": each.probe.natural.value for each in phones}
    for name in _CONDITIONS:
        metrics[f"probe/best_{name}_accuracy"] = getattr(best, name).natural.value
    caption = f"Accuracy of a linear probe of the {unit}, beside its three controls."
    first = Section(
        name="profile",
        title="Layer profile",
        order=1,
        findings=[
            f"{unit.capitalize()}s are easiest to read in layer {best.layer}: a linear probe "
            f"labels {percent(best.probe.natural)} of {best.tokens:,} tokens by {speakers} "
            f"speaker(s) right. The untrained network gives {best.untrained.natural.value:.1%}, "
            f"log-mel features {best.logmel.natural.value:.1%} and shuffled labels "
            f"{best.shuffled.natural.value:.1%}. Training adds {points(best.gain)}.",
            *_abx_finding(found.abx, layers),
        ],
        notes=[" ".join([*inquiry.encoder.notes, inquiry.folds.method, _intervals(speakers)])],
        metrics=metrics,
        figures=[_probe_figure("layers", "Layer profile", {unit: phones}, layers, caption)],
    )
    return [first, _details(inquiry, found, by_target)]


def _details(inquiry: Inquiry, found: Profile, by_target: dict[str, list[Probed]]) -> Section:
    layers, names = list(inquiry.encoder.layers), list(found.abx)
    others = {name: each for name, each in by_target.items() if name != "phone"}
    whole = [_layer_row(inquiry, each, found) for each in by_target["phone"]]
    brief = [{key: x for key, x in row.items() if key in _BRIEF} for row in whole]
    likeness = [
        {"layer": names[row], "other": names[column], "cka": value}
        for (row, column), value in np.ndenumerate(found.cka)
    ]
    caption = "Manner, place and voicing are probed on consonants, height and backness on vowels."
    cka = {"values": found.cka, "rows": names, "columns": names, "top": 1.0}
    cka |= {"xlabel": "Layer", "ylabel": "Layer", "quantity": "Debiased linear CKA"}
    side = float(np.clip(0.2 * len(names) + 1.8, 3.4, 8))
    return Section(
        name="layers",
        title="Layers",
        order=2,
        notes=[] if found.separation else ["Too few phones have enough tokens for a KL."],
        tables=[
            Table(
                "layers_in_brief",
                "Layers",
                brief,
                "tables/layers.csv adds the intervals and the modules' names.",
            ),
            Table("layers", "Everything about each layer", whole, shown=False),
            Table("probes", "Every probe", [_probe_row(x) for x in found.probed], shown=False),
            Table("cka", "CKA between layers", likeness, shown=False),
        ],
        figures=[
            *([_probe_figure("probes", "Other probes", others, layers, caption)] if others else []),
            *_abx_figure(found.abx, layers),
            *([_kl_figure(found.separation)] if found.separation else []),
            Figure(
                "cka",
                "Likeness of layers",
                "grid",
                cka,
                f"On {found.compared:,} tokens.",
                (side + 1, side),
            ),
        ],
    )


def _unit(inquiry: Inquiry) -> str:
    return "word" if inquiry.tokens.classes.phone_set == "words" else "phone"


def _intervals(speakers: int) -> str:
    if speakers < FEWEST_SPEAKERS:
        return f"There are no intervals, because they need {FEWEST_SPEAKERS} scored speakers."
    return "Bands are 95% intervals, from the jackknife over the scored speakers."


def _scores(found: Probed) -> dict[str, Any]:
    scores = {name: getattr(found, name) for name in _CONDITIONS}
    row: dict[str, Any] = {f"{name}_accuracy": each.natural.value for name, each in scores.items()}
    for name, each in scores.items():
        row |= cells(f"{name}_accuracy", each.natural)
    row |= cells("probe_balanced_accuracy", found.probe.balanced) | cells("gain", found.gain)
    return row | {"tokens": found.tokens, "penalty": found.penalty}


def _probe_row(found: Probed) -> dict[str, Any]:
    return {"target": found.target, "layer": found.layer} | _scores(found)


def _layer_row(inquiry: Inquiry, probed: Probed, found: Profile) -> dict[str, Any]:
    layer, abx = probed.layer, found.abx[probed.layer]
    kl = found.separation.kl[layer] if found.separation else {}
    return (
        {"layer": layer}
        | _scores(probed)
        | cells("abx_within", abx.within)
        | cells("abx_across", abx.across)
        | {f"kl_{name}": value for name, value in kl.items()}
        | {"units": inquiry.trained[layer].shape[1], "is": inquiry.encoder.layers[layer]}
    )


def _probe_figure(
    name: str, title: str, targets: dict[str, list[Probed]], layers: list[str], caption: str
) -> Figure:
    panels = [
        {
            "ylabel": f"Accuracy: {target}",
            "ticks": layers,
            "limits": (0, 1),
            "lines": [
                line(label, (getattr(each, condition).natural for each in found))
                for condition, label in _CONDITIONS.items()
            ],
        }
        for target, found in targets.items()
    ]
    size = (6.0, 3.2) if len(panels) == 1 else (8.0, 0.6 + 2.3 * -(-len(panels) // 3))
    data = {"panels": panels, "xlabel": "Layer", "columns": 3}
    return Figure(name, title, "profiles", data, caption, size)


def _abx_finding(abx: dict[str, Abx], layers: list[str]) -> list[str]:
    errors = {name: each.across for name, each in abx.items() if each.across}
    if not errors:
        return []
    best = min(layers, key=lambda layer: errors[layer].value)
    return [
        f"The ABX error across speakers is lowest in layer {best}: {percent(errors[best])}, "
        f"against {errors[LOG_MEL].value:.1%} for log-mel features."
    ]


def _abx_figure(abx: dict[str, Abx], layers: list[str]) -> list[Figure]:
    panels = [
        {
            "ylabel": f"ABX error {kind} speakers",
            "ticks": layers,
            "limits": (0, None),
            "lines": [
                line("layer", (getattr(abx[layer], kind) for layer in layers)),
                line("log-mel input", [getattr(abx[LOG_MEL], kind)] * len(layers)),
            ],
        }
        for kind in ("within", "across")
        if getattr(abx[LOG_MEL], kind)
    ]
    caption = "Lower is better, and chance is 0.5. The neighbouring phones are not held fixed."
    data = {"panels": panels, "xlabel": "Layer"}
    return [Figure("abx", "ABX discrimination", "profiles", data, caption)] if panels else []


def _kl_figure(found: Separation) -> Figure:
    rows = list(found.kl.values())
    lines = [line(name.replace("_", " "), (Estimate(x[name]) for x in rows)) for name in rows[0]]
    panel = {"ylabel": "Mean KL between phones (nats)", "ticks": list(found.kl), "lines": lines}
    caption = (
        f"Gaussian mixtures on {found.tokens} tokens of each of {found.phones} phones, by speakers "
        "of every split. Few tokens inflate KL: the floor is that between two halves of one phone."
    )
    data = {"panels": [panel | {"logarithmic": True}], "xlabel": "Layer"}
    return Figure(
        "layers_kl", "Separation within broad classes", "profiles", data, caption, (6, 3.6)
    )
