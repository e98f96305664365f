"""How often the output follows a pushed phone, with examples to read and hear."""

from typing import Any

from phonecnn.analyses.steering.examples import SteeringResult
from phonecnn.analyses.steering.pushing import APART, Pushed, Steered
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.report.estimates import cells, line, named_layers, percent, roughly
from phonecnn.report.highlights import certainty
from phonecnn.report.section import Card, Example, Fact, Figure, Highlight, Section, Sound, Table
from phonecnn.report.sounds import audible
from phonecnn.stats.intervals import FEWEST_SPEAKERS
from phonecnn.stats.ranking import ALPHA

_ALL = "all"


def steering_section(result: SteeringResult) -> Section:
    found, shown, _ = result
    notes = [f"No valid result from {a} to {b}: {why}." for (a, b), why in found.left_out.items()]
    rows = [{"from": a, "to": b, "why": why} for (a, b), why in found.left_out.items()]
    left_out = [Table("steering_left_out", "Pairs left out", rows, shown=False)] if rows else []
    if shown is None:
        return Section("steering", "Steering", 37, notes=notes, tables=left_out)
    pooled = [each for each in found.pushed if each.pair is None]
    return Section(
        name="steering",
        title="Steering",
        order=37,
        findings=[_finding(found, shown, pooled)],
        highlights=[_highlight(shown, pooled)],
        notes=[_method(found), *notes],
        metrics={f"steering/{x.layer}/{x.strength:g}/flipped": x.flipped.value for x in pooled},
        tables=[
            Table("steering", "Every push", [_row(x) for x in found.pushed], shown=False),
            *left_out,
        ],
        figures=[_figure(pooled)],
        cards=_cards(result, shown),
    )


def _row(found: Pushed) -> dict[str, Any]:
    start, to = found.pair or (_ALL, _ALL)
    row = {"layer": found.layer, "from": start, "to": to, "strength": found.strength}
    row |= {"flipped": None, "control_flipped": None, "tokens": found.flipped.tokens}
    row |= cells("flipped", found.flipped.estimate) | cells(
        "control_flipped", found.control.estimate
    )
    return row | {"follows": None if found.pair else found.follows}


def _finding(found: Steered, shown: Pushed, pooled: list[Pushed]) -> str:
    pairs = dict.fromkeys("-".join(each.pair) for each in found.pushed if each.pair)
    if layers := list(dict.fromkeys(each.layer for each in pooled if each.follows)):
        verdict = f"The output follows the push in {named_layers(layers)}."
    elif shown.flipped.speakers < FEWEST_SPEAKERS:
        verdict = f"A test of that takes {FEWEST_SPEAKERS} speakers."
    else:
        verdict = "The output is not shown to follow the push."
    top = percent(shown.flipped.interval(ALPHA / len(pooled)))
    return (
        f"Pushed from one phone towards its partner ({', '.join(pairs)}) in layer {shown.layer}, "
        f"at strength {shown.strength:g}, {top} of {shown.flipped.tokens:,} tokens come out as the "
        "partner. The interval allows for that being the best trial. "
        f"An unrelated push of that size turns {shown.control.value:.1%}. {verdict}"
    )


def _highlight(shown: Pushed, pooled: list[Pushed]) -> Highlight:
    claim = (
        f"Pushed towards another phone in layer {shown.layer}, {roughly(shown.flipped.value)} of "
        "tokens come out as that phone."
    )
    control = f"An unrelated push turns {roughly(shown.control.value)}."
    caveat = f"That is the best of {len(pooled)} trials." if len(pooled) > 1 else ""
    sure = certainty(shown.follows, shown.flipped.speakers)
    return Highlight(claim, control, sure, caveat=caveat, figure="steering")


def _method(found: Steered) -> str:
    spelt = {phone: own for phone, own in found.symbols.items() if own != {phone}}
    symbols = "; ".join(f"{phone}: {' '.join(sorted(own))}" for phone, own in spelt.items())
    link = (
        " The symbols of each phone are learned from the model's own transcripts of this corpus "
        f"({symbols}). A sound that is also spelt in other ways may turn unseen. Tokens that are "
        f"{APART / SAMPLE_RATE:g} s apart or more are pushed in one pass."
    )
    return (
        "Strength 1 adds the difference between the two phones' mean frames, taken from other "
        "speakers, to all frames of a token. The control adds the difference between two other "
        f"phones, made equally long. The tokens are those in {found.seconds:.0f} s that the intact "
        f"model gives as their phone.{link if spelt else ''}"
    )


def _figure(pooled: list[Pushed]) -> Figure:
    panels = []
    for layer in dict.fromkeys(each.layer for each in pooled):
        own = [each for each in pooled if each.layer == layer]
        strengths = [each.strength for each in own]
        lines = [line("towards the partner", (x.flipped.estimate for x in own), strengths)]
        lines.append(line("unrelated push", (x.control.estimate for x in own), strengths))
        panel = {"title": f"Layer {layer}", "ylabel": "Share turned", "limits": (-0.02, 1)}
        panels.append(panel | {"lines": lines})
    data = {"panels": panels, "xlabel": "Strength", "columns": 3}
    size = (1 + 2.3 * min(len(panels), 3), 0.6 + 2.3 * -(-len(panels) // 3))
    caption = "All pairs together, with 95% intervals. tables/steering.csv has each pair."
    return Figure("steering", "Steering", "profiles", data, caption, size)


def _cards(result: SteeringResult, shown: Pushed) -> list[Card]:
    """The words are the corpus's own, so they stand on the buttons, which are never shared."""
    cards, trial = [], (shown.layer, shown.strength)
    same = [x for x in result.steered.pushed if x.pair and (x.layer, x.strength) == trial]
    for number, each in enumerate(same):
        assert each.pair
        examples = [
            Example(
                label=each.pair[0],
                source=source,
                sounds=[
                    Sound(f"steering-{number}-{k}", f"{flip.before} → {flip.after}", audible(wave))
                ],
            )
            for k, (flip, wave, source) in enumerate(result.examples.get(each.pair, ()))
        ]
        facts = [
            Fact("Turned", f"{percent(each.flipped.estimate)} of {each.flipped.tokens} tokens"),
            Fact("Unrelated push", f"{each.control.value:.1%}"),
        ]
        verdict = f"layer {each.layer}, strength {each.strength:g}"
        numbers = {"turned": each.flipped.value}
        cards.append(
            Card(" to ".join(each.pair), verdict, "mixed", facts, examples, numbers=numbers)
        )
    return cards
