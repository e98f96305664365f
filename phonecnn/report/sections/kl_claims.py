"""The paper's readings of its KL curves, put to the test."""

from typing import Any

import numpy as np

from phonecnn.analysis.kl_claims import (
    Stage,
    improvement_rates,
    token_counts_explain,
    weak_classes_vary_more,
)
from phonecnn.analysis.phone_kl import PhoneSample
from phonecnn.analysis.seeds import mean_over_seeds
from phonecnn.phonetics.classes import BROAD_CLASSES
from phonecnn.report.section import Table

_LEVEL = 0.05


def rates_table(stages: list[Stage], names: list[str]) -> Table:
    rows = []
    for stage in stages:
        rates = improvement_rates(stage.epochs, stage.curves)
        for index, name in enumerate(names):
            mean, low, high = mean_over_seeds(rates.whole[:, index].tolist())
            start, end = stage.curves[[0, -1], :, index].mean(axis=1)
            rows.append(
                {"stage": stage.number, "class": name, "start": start, "end": end}
                | {"rate": mean, "low": low, "high": high}
                | {"first_third": rates.early[:, index].mean(), "rest": rates.late[:, index].mean()}
            )
    caption = "Nats per epoch over each stage, with Student's 95% interval over the members."
    return Table("kl_rates", "Rates of improvement", rows, caption)


def claims_table(
    stages: list[Stage],
    names: list[str],
    matrix: np.ndarray,
    class_of: dict[str, str | None],
    sample: PhoneSample,
) -> tuple[Table, list[str]]:
    """Give the tests that the data allow, and a sentence for each claim."""
    rows: list[dict[str, Any]] = []
    verdicts = []
    within = [name in BROAD_CLASSES for name in names]
    spread = weak_classes_vary_more(stages[-1].curves[1:, :, within]) if stages else None
    if spread:
        for kind, test in spread.items():
            statistic = f"Spearman's rho between a class's KL and its {kind} spread over members"
            rows.append(_row("Weak classes vary more", statistic, test.rho, test.p))
        nats, share = (
            f"{'supported' if test.p < _LEVEL else 'not supported'} "
            f"(rho {test.rho:.2f}, p {test.p:.2g})"
            for test in spread.values()
        )
        verdicts.append(
            f"That weak classes vary more between runs is {nats} in nats, and {share} as a share "
            "of their KL."
        )
    tokens = token_counts_explain(matrix, [class_of[p] for p in sample.phones], sample.tokens, 0)
    if tokens:
        claim = "Token counts do not explain the differences"
        rows += [
            _row(claim, "R² of a phone's KL on its log token count", tokens.by_tokens, tokens.p),
            _row(claim, "R² on its class", tokens.by_class, None),
            _row(claim, "R² that the class adds to the count", tokens.by_class_after_tokens, None),
        ]
        side = "higher" if tokens.direction < 0 else "lower"
        effect = f"rarer phones score {side}" if tokens.p < _LEVEL else "no more than chance"
        verdicts.append(
            f"Token counts explain {tokens.by_tokens:.0%} of the differences between "
            f"{tokens.phones} phones' KL (p {tokens.p:.2g}: {effect}), and the class a further "
            f"{tokens.by_class_after_tokens:.0%}."
        )
    caption = (
        "The spread is the standard deviation over the members, averaged over the last stage. Its "
        "p is exact and one-sided, and with so few classes only a strong trend can pass. A phone's "
        "KL is its mean with the others of its class; p comes from shuffling the token counts. "
        "Phones of one class share their pairs, which flatters the class's R²."
    )
    return Table("kl_claims", "Tests of the paper's claims", rows, caption), verdicts


def _row(claim: str, statistic: str, value: float, p: float | None) -> dict[str, Any]:
    return {"claim": claim, "statistic": statistic, "value": value, "p": p}
