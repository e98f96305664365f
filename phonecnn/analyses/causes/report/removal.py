"""What a model loses without each layer."""

from typing import Any

from phonecnn.analyses.causes.order_of_need import CLAIMS, VITAL_FALL, Order
from phonecnn.analyses.causes.removal import ALL, Removal
from phonecnn.report.estimates import (
    cells,
    line,
    moves,
    named_layers,
    points,
    rivals,
    tied_cell,
)
from phonecnn.report.highlights import TOO_FEW, certainty
from phonecnn.report.section import Figure, Highlight, Section, Table

_CLAIMS_CAPTION = (
    "A group's share is the part of its fall that comes from the first half of the layers, and the "
    "contrast is the earlier group's share less the later one's. A verdict needs the contrast's "
    "interval to exclude zero, and those of the shares to lie on opposite sides of one half. "
    f"Layers that cost a group {VITAL_FALL:.0%} of its accuracy are in neither half."
)
_HEADINGS = {
    "removed": "Layer skipped",
    "costly_layers": "Shown to cost accuracy",
    "earlier": "Said to need earlier layers",
    "later": "Than",
    "earlier_share": "The first group's share",
    "later_share": "The second's",
} | {f"{group}_{half}_fall": "" for group in ("earlier", "later") for half in ("first", "second")}


def removal_section(found: Removal) -> Section:
    layers = list(found.falls)
    tested = {pair: x for pair, x in found.claims.items() if isinstance(x, Order)}
    rows = [
        {"removed": layer, "phones": group, "tokens": found.tokens[group]}
        | {"intact_accuracy": found.intact[group].value}
        | cells("fall", fall)
        for layer, falls in found.falls.items()
        for group, fall in falls.items()
    ]
    largest = (
        {"removed": layers[found.ranking.best]}
        | cells("fall", found.ranking.top)
        | tied_cell(found.ranking, layers)
        | {"costly_layers": " ".join(found.costly) or None}
    )
    claims = [_claim_row(*pair, order) for pair, order in tested.items()]
    caption = "This allows for the number of layers."
    tables = [
        Table(
            "removal_largest",
            "The largest fall",
            [largest],
            caption,
            headings=_HEADINGS,
            points=["fall"],
        )
    ]
    if claims:
        tables.append(
            Table(
                "removal_claims",
                "Ma et al.'s findings",
                claims,
                _CLAIMS_CAPTION,
                headings=_HEADINGS,
            )
        )
    return Section(
        name="removal",
        title="Layer removal",
        order=41,
        findings=[
            _finding(found, layers),
            *(_claim_finding(*pair, order) for pair, order in tested.items()),
        ],
        method=(
            f"We skipped {named_layers(layers)}{', one at a time' * (len(layers) > 1)} (after Ma "
            "et al. 2014), without further training."
        ),
        highlights=[_highlight(found, layers)],
        notes=[
            _method(found),
            *(
                f"No valid result on whether {first} need earlier layers than {second}: {why}."
                for (first, second), why in found.claims.items()
                if isinstance(why, str)
            ),
        ],
        tables=[
            *tables,
            Table("removal", "Falls in accuracy", rows, headings=_HEADINGS, points=["fall"]),
        ],
        figures=[_figure(found, layers)],
    )


def _judged(found: Removal) -> str:
    if found.spelt:
        return "the share of phones whose symbols the model still writes"
    judge = "the model's" if found.probed is None else "a refitted probe's"
    return f"{judge} accuracy of {found.intact[ALL].value:.1%}"


def _highlight(found: Removal, layers: list[str]) -> Highlight:
    worst = max(found.costly or layers, key=lambda layer: found.falls[layer][ALL].value)
    claim = f"Without layer {worst}, {_judged(found)} {moves(-found.falls[worst][ALL].value)}."
    control = f"Each of {len(layers)} layers was skipped in turn." * (len(layers) > 1)
    sure = TOO_FEW if found.ranking.tied is None else certainty(found.costly)
    caveat = "The model is not trained again without it."
    return Highlight(claim, control, sure, caveat=caveat, figure="removal")


def _finding(found: Removal, layers: list[str]) -> str:
    worst, fall, accuracy = layers[found.ranking.best], found.ranking.top, _judged(found)
    size = points(fall).lstrip("+")
    if not found.costly:
        why = ", for want of speakers" if found.ranking.tied is None else ""
        return (
            f"No skipped layer is shown to lower {accuracy}{why}. The largest fall measured is "
            f"{size}, without layer {worst}."
        )
    return (
        f"Skipping {_any_of(found.costly)} lowers {accuracy}. The fall without layer {worst} is "
        f"{size}." + rivals(found.ranking, layers, "That is more than without any other.")
    )


def _method(found: Removal) -> str:
    judge = "the model's own output"
    if found.spelt:
        judge += ": a token is right if it keeps the symbol that the intact model wrote for it"
    if found.probed is not None:
        judge = (
            f"a probe of layer {found.probed} that is fitted anew each time, on fewer tokens than "
            "the profile's"
        )
    return (
        "Each layer whose output has the shape of its input is skipped in turn, and "
        f"{found.tokens[ALL]:,} tokens are scored by {judge}. The model is not trained again, so a "
        "fall shows what the later layers rely on, not what they could do without."
    )


def _claim_finding(first: str, second: str, order: Order) -> str:
    early, late = (" and ".join(f"{100 * x:.0f}" for x in own) for own in (order.early, order.late))
    return (
        f"That {first} need earlier layers than {second} (Ma et al. 2014) is {order.verdict}. They "
        f"lose {early} points on average without {_any_of(order.halves[0])}, and {late} without "
        f"{_any_of(order.halves[1])}."
    )


def _any_of(layers: list[str]) -> str:
    return named_layers(layers) if len(layers) == 1 else f"any one of {named_layers(layers)}"


def _claim_row(first: str, second: str, order: Order) -> dict[str, Any]:
    row = {"earlier": first, "later": second} | cells("contrast", order.contrast)
    row |= {"verdict": order.verdict, "tokens": order.tokens}
    row |= {"first_half": " ".join(order.halves[0]), "second_half": " ".join(order.halves[1])}
    for index, group in enumerate(("earlier", "later")):
        row |= cells(f"{group}_share", order.shares[index])
        row[f"{group}_first_fall"] = order.early[index]
        row[f"{group}_second_fall"] = order.late[index]
    return row


def _figure(found: Removal, layers: list[str]) -> Figure:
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
    data = {"panels": panels, "xlabel": "Layer removed"}
    return Figure("removal", "Layer removal", "profiles", data, size=(2.7 * len(panels), 3.3))
