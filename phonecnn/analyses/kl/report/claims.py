"""The tests of the paper's readings of its KL curves, in tables and sentences."""

from typing import Any

from phonecnn.analyses.kl.claims import WITHIN_CLASSES, ClaimTests, StageGains
from phonecnn.analyses.kl.separation import LEVEL
from phonecnn.report.estimates import moves
from phonecnn.report.highlights import TOO_FEW, certainty
from phonecnn.report.section import Highlight, Table

Row = dict[str, Any]


def gains_table(found: list[StageGains]) -> Table:
    rows = []
    for stage, _, gains in found:
        for name, (start, end, (gain, low, high), over_members, _) in gains.items():
            rows.append(
                {"stage": stage.number, "class": name, "start": start, "end": end}
                | {"gain": gain, "low": low, "high": high}
                | {"members_low": over_members.low, "members_high": over_members.high}
            )
    caption = (
        "From each stage's first measurement to its last, with intervals over the test speakers "
        "and, if there are five or more, over the members. They are 95% intervals for all the "
        "stages together. The verdict is on the mean within classes, and needs both to exclude 0."
    )
    return Table(
        "kl_gains",
        "Change of held-out accuracy",
        rows,
        caption,
        headings={"members_low": "Over members, at least", "members_high": "At most"},
        shares=["start", "end"],
        points=["gain", "members_low", "members_high"],
    )


def gain_verdict(found: StageGains) -> str:
    layer, (first, last), gain = found.stage.layer, found.epochs, found.gains[WITHIN_CLASSES]
    course = f"from {gain.start:.1%} at epoch {first} to {gain.end:.1%} at epoch {last}"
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


def gain_highlight(found: StageGains) -> Highlight:
    layer, (first, last), gain = found.stage.layer, found.epochs, found.gains[WITHIN_CLASSES]
    one_run = gain.direction and gain.over_members.low is None
    return Highlight(
        f"From epoch {first} to {last}, that accuracy {moves(gain.end - gain.start)} in the layer "
        f"{layer}.",
        f"It starts at {gain.start:.1%}.",
        TOO_FEW if gain.over_speakers.low is None else certainty(gain.direction),
        caveat="That holds for these very weights, and another run may differ." * bool(one_run),
        figure="kl_accuracy",
    )


def rates_table(rows: list[Row]) -> Table:
    caption = (
        "Nats per epoch, over the epochs of a stage that have a valid KL. The interval is "
        "Student's 95% over the members. They share their frames, so it tells how runs differ, "
        "and not whether other speech would give the same."
    )
    return Table("kl_rates", "Rates of change of the KL", rows, caption)


def claims_table(tests: ClaimTests) -> tuple[Table, list[str]]:
    """Give the table, and a sentence for each claim that could be tested."""
    rows: list[Row] = []
    verdicts = []
    if spread := tests.spread:
        for kind, test in spread.items():
            statistic = f"Spearman's rho between a class's KL and its {kind} spread over members"
            rows.append(_row("Weak classes vary more", statistic, test.rho, test.p))
        nats, share = (
            f"{'supported' if test.p <= LEVEL else 'not shown'} {unit} "
            f"(rho {test.rho:.2f}, p {test.p:.2g})"
            for test, unit in zip(spread.values(), ("in nats", "as a share of KL"), strict=True)
        )
        verdicts.append(f"That weak classes vary more between runs is {nats}, and {share}.")
    if tokens := tests.tokens:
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
