"""The separation of phones: its course in training, and where it ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from phonecnn.analyses.kl.claims import Stage, within_classes
from phonecnn.analyses.kl.phone_kl import PhoneSample, class_pairs
from phonecnn.analyses.kl.report.claims import claims_table, gains_table, rates_table
from phonecnn.analyses.kl.report.figures import curve_figures, matrix_figure
from phonecnn.analyses.kl.separation import (
    FLOORS,
    Observation,
    Record,
    Separation,
    at_chance,
    mean_accuracy,
    valid_pairs,
    valid_values,
)
from phonecnn.report.section import Section, Table

Row = dict[str, Any]
METRICS = {"kl": "kl", "accuracy": "kl_accuracy", "paper_kl": "kl_paper"}
_SUMMARY = (
    "accuracy is held out, with its 95% interval over the test speakers. kl is fitted to the "
    "pre-activations, and paper_kl, the paper's estimator, to the outputs; both are in nats. A "
    "floor is the KL between two halves of one phone's tokens, which is what sampling alone gives. "
    "A KL is left out unless it is over twice its floor and the accuracy is above chance. The "
    "input is measured by the same rules. It is wider, so it may get fewer Gaussians or lose "
    "directions to PCA, and a layer may exceed it."
)


@dataclass(frozen=True)
class KLResults:
    """`tested` is `layer` with the tested weights, and `of_input` the network's input.

    `unit` says what the items are.
    """

    separation: Separation
    members: list[int]
    layer: str
    stage: int
    tested: Observation
    of_input: Observation
    unit: str


def kl_section(results: KLResults, records: Sequence[Record] = ()) -> Section:
    """Each of the `records` from training also has an epoch, a stage and a layer."""
    unit = results.unit
    (record, divergences), sample = results.tested, results.separation.sample
    class_of, members = dict(results.separation.class_of), len(results.members)
    names = list(record["accuracy"] | record["kl"])
    section = Section("kl", "Separation of phones", order=20)
    section.notes.extend(_invalid(results, unit))
    if not names:
        return section

    # A record of format 1 has no floor of its own.
    history = [{"paper_floor": record["paper_floor"]} | row for row in records]
    stages, valid = _stages(history), valid_values(record, "kl")
    gains, verdicts = gains_table(stages)
    section.findings.extend([*_accuracy_finding(results, unit), *verdicts])
    section.notes.extend([*_methods(results, unit), *_left_out(results.separation, unit)])
    section.metrics.update(class_metrics(record, METRICS))
    section.figures.extend(curve_figures(stages, names, members, results.of_input.record))
    tested = {"stage": results.stage, "epoch": None} | record
    curves = _curve_rows(history or [tested], names, results.members)
    tables = [
        Table("kl_classes", "Between the phones of each class", _summary(results, names), _SUMMARY),
        gains,
        rates_table(stages, names, members),
        Table("kl", "Each member at each epoch", curves, shown=False),
    ]
    if valid and divergences:
        listed = ", ".join(f"{_spoken(name)} {np.mean(kl):.1f}" for name, kl in valid.items())
        claims, verdicts = claims_table(divergences.matrix, list(valid), class_of, sample)
        finding = f"Mean KL between phones in the layer {results.layer}, in nats: {listed}."
        section.findings.extend([finding, *verdicts])
        pairs = valid_pairs(divergences, class_pairs(sample.phones, class_of), at_chance(record))
        rows = _phone_rows(pairs, sample.phones)
        tables += [claims, Table("kl_phones", "KL between phones", rows, shown=False)]
        floor = divergences.floor.numpy()
        section.figures.append(matrix_figure(pairs, floor, sample.phones, class_of))
    section.tables.extend(table for table in tables if table.rows)
    return section


def class_metrics(record: Record, prefixes: dict[str, str]) -> dict[str, float]:
    """Give the valid means over members of each estimator in `prefixes`, by metric name."""
    return {
        f"{prefix}/{name}": float(np.mean(members))
        for key, prefix in prefixes.items()
        for name, members in valid_values(record, key).items()
    }


def _spoken(name: str) -> str:
    return name.replace("_", " ")


def _accuracy_finding(results: KLResults, unit: str) -> list[str]:
    names = within_classes(results.tested.record)
    if not names:
        return []
    value, low, high = mean_accuracy(results.tested.record, names)
    interval = "" if low is None else f"95% interval {low:.1%} to {high:.1%}; "
    of_input = mean_accuracy(results.of_input.record, names).value
    phones = "two labels" if names == ["all_phones"] else "two phones of one class"
    return [
        f"The layer {results.layer} tells {phones} apart in {value:.1%} of the test speakers' "
        f"{unit} ({interval}chance 50%, the input {of_input:.1%})."
    ]


def _invalid(results: KLResults, unit: str) -> list[str]:
    record, separation = results.tested.record, results.separation
    notes = []
    if not record["accuracy"]:
        notes.append(
            f"No valid result for the accuracy: no two phones of a class have "
            f"{separation.fitting.frames.shape[1]} {unit} of the training speakers and enough "
            "tokens of the test speakers."
        )
    if not record["kl"]:
        notes.append(
            f"No valid result for the KL: no two phones have {separation.sample.frames.shape[1]} "
            f"{unit} of the {separation.split} speakers each. Use more speech, or lower "
            "callbacks.kl.min_frames."
        )
    unheard = at_chance(record)
    reasons = [("the KL", unheard, "held-out accuracy is not shown to be above chance")]
    for key, called in zip(FLOORS, ("the KL", "the paper's estimator"), strict=True):
        known = [*unheard, *valid_values(record, key)]
        floored = [name for name in record[key] if name not in known]
        reasons.append((called, floored, "sampling alone gives half of it or more"))
    return notes + [
        f"No valid result for {called} of {', '.join(map(_spoken, names))}: {reason}."
        for called, names, reason in reasons
        if names
    ]


def _methods(results: KLResults, unit: str) -> list[str]:
    separation, measure = results.separation, results.separation.measure
    notes = [
        "For the accuracy, one Gaussian per phone is fitted to the pre-activations of "
        f"{separation.fitting.frames.shape[1]} {unit} of the training speakers. Values of more "
        f"than {measure.max_width} dimensions are first reduced by PCA, for every estimator."
    ]
    if divergences := results.tested.divergences:
        phones, count = separation.sample.frames.shape
        kind = "diagonal" if measure.diagonal else "full"
        notes.append(
            f"For the KL, each of {phones} phones is fitted on {count} {unit} of the "
            f"{separation.split} speakers, with {kind} covariances. The number of Gaussians is "
            f"{divergences.components}, and {measure.components} for the paper's estimator. The KL "
            "is the variational one of Hershey & Olsen (2007), averaged over ordered pairs of "
            "phones and over members."
        )
    return notes


def _left_out(separation: Separation, unit: str) -> list[str]:
    samples: dict[str, PhoneSample] = {"train": separation.fitting}
    samples[separation.split] = separation.sample
    return [
        f"Left out for lack of {sample.frames.shape[1]} {unit} from at least two tokens of the "
        f"{split} speakers: {', '.join(f'{x} ({count})' for x, count in sample.left_out.items())}."
        for split, sample in samples.items()
        if sample.left_out
    ]


def _stages(history: list[Record]) -> list[Stage]:
    groups = groupby(history, lambda row: (row["stage"], row["layer"]))
    stages = [Stage(number, layer, list(rows)) for (number, layer), rows in groups]
    return [stage for stage in stages if len(stage.records) > 1]


def _summary(results: KLResults, names: list[str]) -> list[Row]:
    record, of_input = results.tested.record, results.of_input.record
    pairs = class_pairs(results.separation.sample.phones, results.separation.class_of)

    def cell(source: Record, key: str, name: str, reduce: Any = np.mean) -> float | None:
        members = valid_values(source, key).get(name)
        return None if members is None else reduce(members)

    rows = []
    for name in names:
        scored = mean_accuracy(record, [name]) if name in record["accuracy"] else (None,) * 3
        rows.append(
            {"class": name, "pairs": int(pairs[name].sum()) if name in record["kl"] else None}
            | {"kl": cell(record, "kl", name)}
            | {"lowest_member": cell(record, "kl", name, min)}
            | {"highest_member": cell(record, "kl", name, max)}
            | {"floor": record["floor"].get(name), "input": cell(of_input, "kl", name)}
            | dict(zip(("accuracy", "low", "high"), scored, strict=True))
            | {"input_accuracy": cell(of_input, "accuracy", name)}
            | {"paper_kl": cell(record, "paper_kl", name)}
            | {"paper_floor": record["paper_floor"].get(name)}
        )
    return rows


def _curve_rows(records: list[Record], names: list[str], members: list[int]) -> list[Row]:
    rows = []
    for record in records:
        valid = {key: valid_values(record, key) for key in METRICS}
        rows += [
            {"stage": record["stage"], "epoch": record["epoch"], "member": member, "class": name}
            | {key: own[name][place] if name in own else None for key, own in valid.items()}
            for name in names
            for place, member in enumerate(members)
        ]
    return rows


def _phone_rows(pairs: np.ndarray, phones: tuple[str, ...]) -> list[Row]:
    return [
        {"phone": phones[row], "other": phones[column], "kl": None if np.isnan(kl) else kl}
        for (row, column), kl in np.ndenumerate(pairs)
        if row != column
    ]
