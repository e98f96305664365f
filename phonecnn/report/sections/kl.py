"""The KL divergence between phones: its course in training, and where it ends."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from torch import Tensor

from phonecnn.analysis.kl_claims import Stage
from phonecnn.analysis.phone_kl import PhoneKL, PhoneSample, class_means, class_pairs
from phonecnn.phonetics.classes import BROAD_CLASSES
from phonecnn.report.section import Figure, Section, Table
from phonecnn.report.sections.kl_claims import claims_table, rates_table

_TITLE = "Separation of phones"


@dataclass(frozen=True)
class KLResults:
    """`matrix`, (members, P, P), is that of `layer` with the tested weights, and `input_matrix`,
    (P, P), that of the network's input, which has `input_width` dimensions.

    `floors` holds (members, P) for each layer followed. A row of `history` has an epoch, a stage,
    a layer and, under "kl", each class's members.
    """

    sample: PhoneSample
    class_of: dict[str, str | None]
    members: list[int]
    layer: str
    stage: int
    matrix: Tensor
    floors: dict[str, Tensor]
    input_matrix: Tensor
    input_width: int
    history: list[dict[str, Any]]


def kl_section(results: KLResults, measure: PhoneKL, split: str, unit: str) -> Section:
    sample = results.sample
    pairs = class_pairs(sample.phones, results.class_of)
    names, final = list(pairs), class_means(results.matrix, pairs).numpy()
    of_input = class_means(results.input_matrix, pairs).numpy()
    floors = {
        layer: class_means(floor.mean(dim=0).expand(len(sample.phones), -1), pairs).numpy()
        for layer, floor in results.floors.items()
    }
    summary = [
        {"class": name, "pairs": int(pairs[name].sum()), "kl": values.mean()}
        | {"lowest_member": values.min(), "highest_member": values.max()}
        | {"floor": floors[results.layer][index], "input": of_input[index]}
        for index, (name, values) in enumerate(zip(names, final.T, strict=True))
    ]
    stages = _stages(results.history)
    claims, verdicts = claims_table(
        stages, names, results.matrix.mean(dim=0).numpy(), results.class_of, sample
    )
    reduced = results.input_width > measure.max_width
    beside = f"{_FLOOR} {_REDUCED if reduced else _WHOLE}"
    tables = [
        Table("kl_classes", "Mean KL between the phones of each class, in nats", summary, beside),
        rates_table(stages, names),
        claims,
        Table(
            "kl", "Each member's KL at each epoch", _curve_rows(results, names, final), shown=False
        ),
        Table("kl_phones", "KL between phones", _phone_rows(results), shown=False),
    ]
    figures = [_curves_figure(stages, names, floors, of_input, reduced)] if stages else []
    return Section(
        name="kl",
        title=_TITLE,
        order=20,
        findings=[*_findings(summary, results.layer), *verdicts],
        notes=[_method(results, measure, split, unit), *_left_out(sample, unit)],
        metrics={
            f"kl/{name}": float(mean) for name, mean in zip(names, final.mean(0), strict=True)
        },
        tables=[table for table in tables if table.rows],
        figures=[*figures, _matrix_figure(results)],
    )


def too_few_frames_section(sample: PhoneSample, unit: str) -> Section:
    finding = (
        f"No KL was measured, because no two phones have {sample.frames.shape[1]} {unit} each. "
        "Use more speech, or lower callbacks.kl.min_frames."
    )
    return Section("kl", _TITLE, 20, [finding], _left_out(sample, unit))


_FLOOR = (
    "The floor is the KL between two halves of one phone's tokens, which is what sampling alone "
    "gives."
)
_WHOLE = (
    "The input's KL is measured in the same way; it has more dimensions, and so a higher floor of "
    "its own."
)
_REDUCED = "The input's KL is that of its leading principal components, so a layer may exceed it."
_BOUND = (
    "No layer can truly part two phones better than its input does: a curve above the input's "
    "value shows that the mixtures fit the codes badly, as they do when units saturate."
)


def _method(results: KLResults, measure: PhoneKL, split: str, unit: str) -> str:
    phones, count = results.sample.frames.shape
    kind = "diagonal" if measure.diagonal else "full"
    return (
        f"Each of {phones} phones is a mixture of {measure.components} Gaussians with {kind} "
        f"covariances, fitted to {count} {unit} of the {split} speakers. Values of more than "
        f"{measure.max_width} dimensions are first reduced by PCA. The KL is the variational one "
        "of Hershey & Olsen (2007), averaged over ordered pairs of phones and over members."
    )


def _left_out(sample: PhoneSample, unit: str) -> list[str]:
    listed = ", ".join(f"{phone} ({count})" for phone, count in sample.left_out.items())
    needed = f"{sample.frames.shape[1]} {unit} from at least two tokens"
    return [f"Left out for lack of {needed}: {listed}."] if listed else []


def _findings(summary: list[dict[str, Any]], layer: str) -> list[str]:
    ranked = sorted(summary, key=lambda row: -row["kl"])
    listed = ", ".join(f"{row['class'].replace('_', ' ')} {row['kl']:.1f}" for row in ranked)
    findings = [f"Mean KL between phones in the layer {layer}, in nats: {listed}."]
    if noisy := [row["class"].replace("_", " ") for row in ranked if row["kl"] < 2 * row["floor"]]:
        findings.append(f"Sampling alone gives over half of the KL of: {', '.join(noisy)}.")
    return findings


def _stages(history: list[dict[str, Any]]) -> list[Stage]:
    stages = []
    for (number, layer), group in groupby(history, lambda row: (row["stage"], row["layer"])):
        rows = list(group)
        curves = np.array([list(row["kl"].values()) for row in rows]).swapaxes(1, 2)
        stages.append(Stage(number, layer, np.array([row["epoch"] for row in rows]), curves))
    return [stage for stage in stages if len(stage.epochs) > 1]


def _curve_rows(results: KLResults, names: list[str], final: np.ndarray) -> list[dict[str, Any]]:
    tested = {"stage": results.stage, "epoch": None, "kl": dict(zip(names, final.T, strict=True))}
    return [
        {"stage": row["stage"], "epoch": row["epoch"], "member": member, "class": name, "kl": kl}
        for row in results.history or [tested]
        for name, values in row["kl"].items()
        for member, kl in zip(results.members, values, strict=True)
    ]


def _phone_rows(results: KLResults) -> list[dict[str, Any]]:
    phones, matrix = results.sample.phones, results.matrix.mean(dim=0).tolist()
    return [
        {"phone": phone, "other": other, "kl": matrix[row][column]}
        for row, phone in enumerate(phones)
        for column, other in enumerate(phones)
        if row != column
    ]


def _curves_figure(
    stages: list[Stage],
    names: list[str],
    floors: dict[str, np.ndarray],
    of_input: np.ndarray,
    reduced: bool,
) -> Figure:
    panels = [
        {
            "title": f"Stage {stage.number}: {stage.layer}" if len(stages) > 1 else stage.layer,
            "epochs": stage.epochs,
            "mean": stage.curves.mean(axis=1),
            "band": np.quantile(stage.curves, [0.1, 0.9], axis=1),
            "floor": floors[stage.layer],
        }
        for stage in stages
    ]
    caption = (
        "After Figure 2 of ten Bosch & Boves (2018). Lines are means over the members, and bands "
        "hold the middle 80% of them. A stage's first point is before any of its training. The "
        "grey band spans the classes' sampling floors, with the tested weights. "
        f"{_REDUCED if reduced else _BOUND}"
    )
    data = {"classes": [n.replace("_", " ") for n in names], "stages": panels, "inputs": of_input}
    return Figure("kl_curves", "KL during training", "kl_curves", data, caption, (8.0, 3.8))


def _matrix_figure(results: KLResults) -> Figure:
    phones = results.sample.phones
    rank = [(*BROAD_CLASSES, None).index(results.class_of[phone]) for phone in phones]
    order = np.argsort(rank, kind="stable")
    values = results.matrix.mean(dim=0).numpy().copy()
    np.fill_diagonal(values, results.floors[results.layer].mean(dim=0).numpy())
    data = {
        "values": values[np.ix_(order, order)],
        "labels": [phones[index] for index in order],
        "edges": np.flatnonzero(np.diff(np.sort(rank))) + 0.5,
        "xlabel": "Phone g",
        "ylabel": "Phone f",
        "quantity": "KL(f ‖ g) (nats)",
        "logarithmic": True,
    }
    caption = "Means over the members. Lines part the classes, and the diagonal shows the floor."
    return Figure("kl_matrix", "KL between phones", "matrix", data, caption, (6.4, 5.4))
