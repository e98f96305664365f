"""The separation of phones: its course in training, and where it ends."""

from dataclasses import replace
from typing import Any

import numpy as np

from phonecnn.analyses.kl.claims import WITHIN_CLASSES, within_classes
from phonecnn.analyses.kl.phone_kl import class_pairs
from phonecnn.analyses.kl.report.claims import (
    Row,
    claims_table,
    gain_highlight,
    gain_verdict,
    gains_table,
    rates_table,
)
from phonecnn.analyses.kl.report.figures import curve_figures, matrix_figure
from phonecnn.analyses.kl.results import Evidence, KLResults
from phonecnn.analyses.kl.separation import FLOORS, Record
from phonecnn.report.estimates import roughly
from phonecnn.report.highlights import TOO_FEW, certainty
from phonecnn.report.section import Highlight, Section, Table
from phonecnn.stats.intervals import side

METRICS = {"kl": "kl", "accuracy": "kl_accuracy", "paper_kl": "kl_paper"}
_SUMMARY = (
    "The accuracy is held out, with its 95% interval over the test speakers. The KL is fitted to "
    "the pre-activations, and the paper's estimator to the outputs; both are in nats. A floor is "
    "the KL between two halves of one phone's tokens, which is what sampling alone gives. A KL is "
    "left out unless it is over twice its floor and the accuracy is above chance. The input is "
    "measured by the same rules. It is wider, so it may get fewer Gaussians or lose directions to "
    "PCA, and a layer may exceed it."
)
_HEADINGS = {
    "input": "The input's KL",
    "input_accuracy": "The input's accuracy",
    "paper_kl": "The paper's estimator",
    "paper_floor": "Its floor",
}


def kl_section(results: KLResults, evidence: Evidence) -> Section:
    section = Section("kl", "Separation of phones", order=20, notes=_invalid(results, evidence))
    names, members = results.classes, results.members
    if not names:
        return section

    section.findings.extend(_accuracy_finding(results, evidence))
    section.highlights.extend(_highlights(results, evidence))
    section.findings.extend(map(gain_verdict, evidence.gains))
    section.notes.extend([*_methods(results), *_left_out(results)])
    section.metrics.update(class_metrics(evidence.tested, METRICS))
    section.figures.extend(curve_figures(evidence.stages, names, len(members), evidence.of_input))
    summary = _summary(results, evidence)
    tested = {"stage": results.stage, "epoch": None} | evidence.tested
    curves = _curve_rows(evidence.history or [tested], names, members)
    tables = [
        Table(
            "kl_classes", "Between the phones of each class", summary, _SUMMARY, headings=_HEADINGS
        ),
        gains_table(evidence.gains),
        rates_table(evidence.rates),
        Table("kl", "Each member at each epoch", curves, shown=False),
    ]
    pairs, divergences = evidence.pairs, results.tested.divergences
    if evidence.claims and divergences and pairs is not None:
        valid = evidence.tested["kl"]
        listed = ", ".join(f"{_spoken(name)} {np.mean(kl):.1f}" for name, kl in valid.items())
        claims, verdicts = claims_table(evidence.claims)
        finding = f"Mean KL between phones in the layer {results.layer}, in nats: {listed}."
        section.findings.extend([finding, *verdicts])
        rows = _phone_rows(pairs, results.separation.sample.phones)
        tables += [claims, Table("kl_phones", "KL between phones", rows, shown=False)]
        section.figures.append(matrix_figure(pairs, divergences.floor.numpy(), results.separation))
    spoken = {f"class={name}": _spoken(name) for name in [*names, WITHIN_CLASSES]}
    section.tables.extend(replace(x, headings=x.headings | spoken) for x in tables if x.rows)
    return section


def class_metrics(valid: Record, prefixes: dict[str, str]) -> dict[str, float]:
    """Give the means over members of each estimator in `prefixes`, from a `screened` record."""
    return {
        f"{prefix}/{name}": float(np.mean(members))
        for key, prefix in prefixes.items()
        for name, members in valid[key].items()
    }


def _spoken(name: str) -> str:
    return name.replace("_", " ")


def _highlights(results: KLResults, evidence: Evidence) -> list[Highlight]:
    if not (names := within_classes(results.tested.record)):
        return []
    accuracy = evidence.accuracy[WITHIN_CLASSES]
    phones = "two labels" if names == ["all_phones"] else "two phones of one class"
    assert evidence.input_accuracy is not None
    own = Highlight(
        f"The layer {results.layer} tells {phones} apart in {roughly(accuracy.value)} of cases.",
        f"Its input does in {roughly(evidence.input_accuracy)}, and guessing in 50%.",
        TOO_FEW if accuracy.low is None else certainty(side(accuracy, 0.5) > 0),
        "It is tested against guessing alone." * (accuracy.low is not None),
        figure="kl_accuracy",
    )
    return [own, *map(gain_highlight, evidence.gains)]


def _accuracy_finding(results: KLResults, evidence: Evidence) -> list[str]:
    names = within_classes(results.tested.record)
    if not names:
        return []
    value, low, high = evidence.accuracy[WITHIN_CLASSES]
    interval = "" if low is None else f"95% interval {low:.1%} to {high:.1%}; "
    phones = "two labels" if names == ["all_phones"] else "two phones of one class"
    return [
        f"The layer {results.layer} tells {phones} apart in {value:.1%} of the test speakers' "
        f"{results.unit} ({interval}chance 50%, the input {evidence.input_accuracy:.1%})."
    ]


def _invalid(results: KLResults, evidence: Evidence) -> list[str]:
    record, separation, unit = results.tested.record, results.separation, results.unit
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
    reasons = [("the KL", evidence.at_chance, "held-out accuracy is not shown to be above chance")]
    for key, called in zip(FLOORS, ("the KL", "the paper's estimator"), strict=True):
        known = [*evidence.at_chance, *evidence.tested[key]]
        floored = [name for name in record[key] if name not in known]
        reasons.append((called, floored, "sampling alone gives half of it or more"))
    return notes + [
        f"No valid result for {called} of {', '.join(map(_spoken, names))}: {reason}."
        for called, names, reason in reasons
        if names
    ]


def _methods(results: KLResults) -> list[str]:
    separation, measure, unit = results.separation, results.separation.measure, results.unit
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


def _left_out(results: KLResults) -> list[str]:
    separation, unit = results.separation, results.unit
    samples = {"train": separation.fitting, separation.split: separation.sample}
    return [
        f"Left out for lack of {sample.frames.shape[1]} {unit} from at least two tokens of the "
        f"{split} speakers: {', '.join(f'{x} ({count})' for x, count in sample.left_out.items())}."
        for split, sample in samples.items()
        if sample.left_out
    ]


def _summary(results: KLResults, evidence: Evidence) -> list[Row]:
    record, tested, of_input = results.tested.record, evidence.tested, evidence.of_input
    pairs = class_pairs(results.separation.sample.phones, results.separation.class_of)

    def cell(valid: Record, key: str, name: str, reduce: Any = np.mean) -> float | None:
        return reduce(valid[key][name]) if name in valid[key] else None

    rows = []
    for name in results.classes:
        accuracy, low, high = evidence.accuracy.get(name, (None, None, None))
        rows.append(
            {"class": name, "pairs": int(pairs[name].sum()) if name in record["kl"] else None}
            | {"kl": cell(tested, "kl", name)}
            | {"lowest_member": cell(tested, "kl", name, min)}
            | {"highest_member": cell(tested, "kl", name, max)}
            | {"floor": record["floor"].get(name), "input": cell(of_input, "kl", name)}
            | {"accuracy": accuracy, "low": low, "high": high}
            | {"input_accuracy": cell(of_input, "accuracy", name)}
            | {"paper_kl": cell(tested, "paper_kl", name)}
            | {"paper_floor": record["paper_floor"].get(name)}
        )
    return rows


def _curve_rows(records: list[Record], names: list[str], members: list[int]) -> list[Row]:
    return [
        {"stage": record["stage"], "epoch": record["epoch"], "member": member, "class": name}
        | {key: record[key][name][place] if name in record[key] else None for key in METRICS}
        for record in records
        for name in names
        for place, member in enumerate(members)
    ]


def _phone_rows(pairs: np.ndarray, phones: tuple[str, ...]) -> list[Row]:
    return [
        {"phone": phones[row], "other": phones[column], "kl": None if np.isnan(kl) else kl}
        for (row, column), kl in np.ndenumerate(pairs)
        if row != column
    ]
