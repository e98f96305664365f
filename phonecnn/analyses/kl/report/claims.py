"""The paper's readings of its KL curves, put to the test on the sound estimators."""

from typing import Any

import numpy as np
from torch import Tensor

from phonecnn.analyses.kl.claims import (
    Stage,
    accuracy_gain,
    improvement_rates,
    token_counts_explain,
    weak_classes_vary_more,
    within_classes,
)
from phonecnn.analyses.kl.phone_kl import PhoneSample, class_pairs
from phonecnn.analyses.kl.separation import LEVEL, Record, mean_accuracy
from phonecnn.phonetics.classes import BROAD_CLASSES
from phonecnn.report.section import Table
from phonecnn.stats.seeds import mean_over_seeds

Row = dict[str, Any]


def gains_table(stages: list[Stage]) -> tuple[Table, list[str]]:
    """Give the change of held-out accuracy over each stage, and a sentence for each."""
    rows, verdicts = [], []
    for stage in stages:
        scored = [record for record in stage.records if within_classes(record)]
        if len(scored) < 2:
            continue
        first, last = scored[0], scored[-1]
        groups = {name: [name] for name in last["accuracy"]}
        for name, own in (groups | {"mean within classes": within_classes(last)}).items():
            start, end = (mean_accuracy(record, own).value for record in (first, last))
            (gain, low, high), by_members, _ = accuracy_gain(first, last, own, len(stages))
            rows.append(
                {"stage": stage.number, "class": name, "start": start, "end": end}
                | {"gain": gain, "low": low, "high": high}
                | {"members_low": by_members.low, "members_high": by_members.high}
            )
        verdicts.append(_gain_verdict(stage.layer, first, last, len(stages)))
    caption = (
        "From each stage's first measurement to its last, with intervals over the test speakers "
        "and, if there are five or more, over the members. They are 95% intervals for all the "
        "stages together. The verdict is on the mean within classes, and needs both to exclude 0."
    )
    return Table("kl_gains", "Change of held-out accuracy", rows, caption), verdicts


def _gain_verdict(layer: str, first: Record, last: Record, stages: int) -> str:
    names = within_classes(last)
    start, end = (mean_accuracy(record, names).value for record in (first, last))
    gain = accuracy_gain(first, last, names, stages)
    course = f"from {start:.1%} at epoch {first['epoch']} to {end:.1%} at epoch {last['epoch']}"
    if gain.direction and gain.over_members.low is None:
        verb = "rises" if gain.direction > 0 else "falls"
        return f"With these very weights, that accuracy {verb} in the layer {layer}, {course}."
    if gain.direction:
        verb = "raises" if gain.direction > 0 else "lowers"
        return f"Training {verb} that accuracy in the layer {layer}, {course}."
    why = (
        "too few speakers to test that" if gain.over_speakers.low is None else "no change is shown"
    )
    return f"In the layer {layer}, that accuracy goes {course}: {why}."


def rates_table(stages: list[Stage], names: list[str], members: int) -> Table:
    rows = []
    for stage in stages:
        curves = stage.curves("kl", names, members)
        for index, name in enumerate(names):
            valid = np.isfinite(curves[:, 0, index])
            if valid.sum() < 2:
                continue
            epochs, own = stage.epochs[valid], curves[valid, :, index]
            rates = improvement_rates(epochs, own)
            mean, low, high = mean_over_seeds(rates.whole.tolist())
            rows.append(
                {"stage": stage.number, "class": name, "start": own[0].mean()}
                | {"end": own[-1].mean(), "rate": mean, "low": low, "high": high}
                | {"first_third": rates.early.mean(), "rest": rates.late.mean()}
                | {"first_epoch": int(epochs[0]), "last_epoch": int(epochs[-1])}
            )
    caption = (
        "Nats per epoch, over the epochs of a stage that have a valid KL. The interval is "
        "Student's 95% over the members. They share their frames, so it tells how runs differ, "
        "and not whether other speech would give the same."
    )
    return Table("kl_rates", "Rates of change of the KL", rows, caption)


def claims_table(
    matrix: Tensor, valid: list[str], class_of: dict[str, str | None], sample: PhoneSample
) -> tuple[Table, list[str]]:
    """Test a (members, P, P) KL matrix in its `valid` classes, with a sentence for each claim."""
    rows: list[Row] = []
    verdicts = []
    names = [name for name in valid if name in BROAD_CLASSES]
    pairs = class_pairs(sample.phones, class_of)
    if spread := weak_classes_vary_more(matrix, [pairs[name] for name in names]):
        for kind, test in spread.items():
            statistic = f"Spearman's rho between a class's KL and its {kind} spread over members"
            rows.append(_row("Weak classes vary more", statistic, test.rho, test.p))
        nats, share = (
            f"{'supported' if test.p <= LEVEL else 'not shown'} {unit} "
            f"(rho {test.rho:.2f}, p {test.p:.2g})"
            for test, unit in zip(spread.values(), ("in nats", "as a share of KL"), strict=True)
        )
        verdicts.append(f"That weak classes vary more between runs is {nats}, and {share}.")
    classes = [class_of[phone] if class_of[phone] in names else None for phone in sample.phones]
    if tokens := token_counts_explain(matrix.mean(dim=0).numpy(), classes, sample.tokens, seed=0):
        claim = "Token counts do not explain the differences"
        rows += [
            _row(claim, "r of KL and log token count within classes", tokens.within, tokens.p),
            _row(claim, "R² of a phone's KL on its log token count", tokens.by_tokens, None),
            _row(claim, "R² on its class", tokens.by_class, None),
            _row(claim, "R² that the class adds to the count", tokens.by_class_after_tokens, None),
        ]
        side = "higher" if tokens.within < 0 else "lower"
        effect = f"rarer phones have a {side} KL"
        if tokens.p > LEVEL:
            effect = "no link between a phone's token count and its KL is shown"
        verdicts.append(
            f"Within classes, {effect} (r {tokens.within:.2f} over {tokens.phones} phones, "
            f"p {tokens.p:.2g})."
        )
    caption = (
        "On the tested weights, and only on classes with a valid KL. The spread is the standard "
        "deviation of a pair's KL over the members. Its p is exact and one-sided, and with so few "
        "classes only a strong trend can pass. A phone's KL is its mean with the others of its "
        "class; p comes from shuffling the token counts within classes. Phones of one class share "
        "their pairs, which flatters the class's R²."
    )
    return Table("kl_claims", "Tests of the paper's claims", rows, caption), verdicts


def _row(claim: str, statistic: str, value: float, p: float | None) -> Row:
    return {"claim": claim, "statistic": statistic, "value": value, "p": p}
