"""What can be read from each layer, beside what the model's output is shown to use."""

from collections import defaultdict
from typing import Any

from phonecnn.analyses.erasure.effects import Erased, Erasure
from phonecnn.report.estimates import (
    MEASURES,
    SYMBOLS,
    cells,
    line,
    named_layers,
    percent,
    roughly,
    worded,
)
from phonecnn.report.highlights import MEASURED, certainty
from phonecnn.report.section import Figure, Highlight, Section, Table
from phonecnn.stats.intervals import FEWEST_SPEAKERS, Estimate

_CONFUSIONS = 5
_HEADINGS = {
    "changed": "Output that changes",
    "control_changed": "With shuffled labels",
    "read": "Probe before",
    "read_after": "Probe after",
    "chance": "A constant answer",
    "concept=voicing_pairs": "voicing pairs",
    "control_count": "With shuffled labels",
}


def erasure_section(found: Erasure) -> Section:
    if not found.erased:
        note = "No valid result: the model writes nothing for this speech."
        return Section("erasure", "Erasure", 36, notes=[note])
    by_concept = defaultdict(list)
    for each in found.erased:
        by_concept[each.concept].append(each)
    valid = [[each for each in own if each.valid] for own in by_concept.values()]
    rows = [_row(each) for each in found.erased]
    brief = (
        "layer",
        "concept",
        "changed",
        "control_changed",
        "use_shown",
        "read",
        "read_after",
        "chance",
    )
    caption = "tables/erasure.csv adds the intervals, the likelihoods and the margins."
    return Section(
        name="erasure",
        title="Erasure",
        order=36,
        findings=[_finding(own, found) for own in valid if own],
        highlights=[_highlight(own, found) for own in valid if own],
        notes=[_method(found), *(_invalid(x) for x in found.erased if not x.valid)],
        metrics={
            f"erasure/{x.concept}/{x.layer}/changed": x.effect.changed.value
            for x in found.erased
            if x.valid
        },
        tables=[
            Table(
                "erasure_in_brief",
                "Erasure",
                [{k: x[k] for k in brief} for x in rows],
                caption,
                headings=_HEADINGS,
                shares=["changed", "control_changed"],
            ),
            Table("erasure", "Every erasure", rows, shown=False),
            *_confusions(found),
        ],
        figures=[_figure(by_concept, found)],
    )


def _invalid(found: Erased) -> str:
    return (
        f"No valid result for {found.concept} at layer {found.layer}: erasing shuffled labels "
        f"already changes {found.control.changed.value:.0%} of the output."
    )


def _row(found: Erased) -> dict[str, Any]:
    row: dict[str, Any] = {"layer": found.layer, "concept": found.concept}
    row |= {"changed": None, "control_changed": None, "use_shown": found.used, "valid": found.valid}
    for prefix, effect in (("", found.effect), ("control_", found.control)):
        row |= cells(f"{prefix}changed", effect.changed.estimate)
        row |= cells(f"{prefix}surprise", effect.surprise) | cells(f"{prefix}margin", effect.margin)
    row |= cells("intact_margin", found.intact_margin) | {"readable": found.readable}
    for name in ("read", "read_after", "chance"):
        score = getattr(found, name)
        row |= cells(name, score and score.estimate)
    return row | {"measure": found.read and found.read.measure, "rank": found.rank}


def _strongest(own: list[Erased]) -> Erased:
    used = [each for each in own if each.used]
    return max(used or own, key=lambda x: x.effect.changed.value - x.control.changed.value)


def _where(shown: Erased, found: Erasure) -> str:
    return f"from layer {shown.layer} on" if found.onward else f"at layer {shown.layer}"


def _highlight(own: list[Erased], found: Erasure) -> Highlight:
    shown = _strongest(own)
    changed = shown.effect.changed
    claim = (
        f"Erasing the {shown.concept.replace('_', ' ')} {_where(shown, found)} changes "
        f"{roughly(changed.value)} of the output's {SYMBOLS[found.unit]}."
    )
    control = f"Erasing shuffled labels changes {roughly(shown.control.changed.value)}."
    sure = MEASURED if shown.of_speakers else certainty(shown.used, changed.speakers)
    basis = "The model may use it all the same."
    if shown.used:
        basis = (
            f"The output depends on it{', or on what goes with it' * (shown.concept != 'phone')}."
        )
    return Highlight(claim, control, sure, basis, figure="erasure")


def _finding(own: list[Erased], found: Erasure) -> str:
    used, shown = [each for each in own if each.used], _strongest(own)
    readable = [each for each in own if each.readable and each.read and each.chance]
    where = _where(shown, found)
    sentences = [f"{shown.concept} is not shown to be readable from these layers' frames."]
    if not any(each.read for each in own):
        sentences = [f"{shown.concept} has too few judged speakers or recordings for a probe."]
    elif readable:
        clearest = shown if shown in readable else readable[-1]
        assert clearest.read and clearest.chance
        read, chance = (
            worded(Estimate(x.value), x.measure) for x in (clearest.read, clearest.chance)
        )
        sentences = [
            f"{shown.concept} can be read in {named_layers([each.layer for each in readable])}: "
            f"{read} in layer {clearest.layer}, against {chance} for a constant answer."
        ]
    effect = (
        f"Erasing it {where} changes {percent(shown.effect.changed.estimate)} of the output's "
        f"{SYMBOLS[found.unit]}, and erasing shuffled labels {shown.control.changed.value:.1%}."
    )
    if used:
        what = "it" if shown.concept == "phone" else "it or on what goes with it"
        verdict = f"The output depends on {what}, in {named_layers([x.layer for x in used])}."
    elif shown.of_speakers:
        verdict = "With one value for each speaker, that is not tested."
    elif shown.effect.changed.speakers < FEWEST_SPEAKERS:
        verdict = f"A test of that takes {FEWEST_SPEAKERS} speakers."
    else:
        verdict = "That does not show a use of it, nor rule one out."
    if shown.read_after and shown.readable:
        left = worded(Estimate(shown.read_after.value), shown.read_after.measure)
        effect += f" A probe then still scores {left}."
    return f"The concept {' '.join([*sentences, effect, verdict])}"


def _method(found: Erasure) -> str:
    restored = (
        "It is erased at every analysed layer from the named one on, each eraser being fitted "
        "after the earlier ones."
        if found.onward
        else "Later layers can restore what one layer lost; analyses.erasure.onward=true erases it "
        "in those too."
    )
    return (
        f"LEACE (Belrose et al. 2023) is fitted to the frames of {found.fit_seconds:.0f} s by some "
        f"speakers, and the model's own output is judged on {found.seconds:.0f} s by others. The "
        f"control erases the same labels, shuffled within each phone unless it settles them. "
        f"{restored} Only what a linear "
        "probe can read is erased, and with it whatever goes with the concept in this corpus. The "
        "probes here read single frames, and are cross-validated over the judged speakers, so they "
        "score lower than the layer profile's. What they read after the erasure is what did not "
        "carry over from the fitting speakers."
    )


def _confusions(found: Erasure) -> list[Table]:
    rows = [
        {"layer": each.layer, "concept": each.concept, "intact": old, "erased": new}
        | {"intact_phone": found.spelling.phone(old), "erased_phone": found.spelling.phone(new)}
        | {"count": count, "control_count": each.control.confusions[old, new]}
        for each in found.erased
        for (old, new), count in each.effect.confusions.most_common(_CONFUSIONS)
    ]
    caption = (
        f"The {_CONFUSIONS} commonest cases of one symbol put for one other, with the phone that "
        "each symbol most often stands for."
    )
    return (
        [Table("erasure_confusions", "Confusions afterwards", rows, caption, headings=_HEADINGS)]
        if rows
        else []
    )


def _figure(by_concept: dict[str, list[Erased]], found: Erasure) -> Figure:
    read, used = [], []
    highest = max(x.effect.changed.estimate.high or x.effect.changed.value for x in found.erased)
    for concept, own in by_concept.items():
        ticks = [each.layer for each in own]
        measure = next((each.read.measure for each in own if each.read), "accuracy")
        scores = {"intact": "read", "erased": "read_after", "floor": "chance"}
        read.append(
            {"title": f"{concept}: can it be read?", "ylabel": MEASURES[measure], "ticks": ticks}
            | {"limits": (0, 1) if measure == "accuracy" else (-0.25, 1)}
            | {
                "lines": [
                    line(k, (_estimate(getattr(x, key)) for x in own)) for k, key in scores.items()
                ]
            }
        )
        lines = [line("erased", (each.effect.changed.estimate for each in own))]
        lines.append(line("shuffled labels erased", (x.control.changed.estimate for x in own)))
        used.append(
            {"title": "Is it used?", "ylabel": "Share changed"}
            | {"ticks": ticks, "limits": (0, max(1.05 * highest, 0.02)), "lines": lines}
        )
    panels = [panel for pair in zip(read, used, strict=True) for panel in pair]
    data = {"panels": panels, "xlabel": "Layer", "columns": 2}
    caption = (
        "Left: a fresh probe of the layer, before and after the erasure. The floor is a constant "
        "answer. Right: how much of the model's own output then changes. Bands are 95% intervals."
    )
    size = (7.0, 0.6 + 2.1 * len(read))
    return Figure("erasure", "Can be read, and is used", "profiles", data, caption, size)


def _estimate(score: Any) -> Estimate | None:
    return score and score.estimate
