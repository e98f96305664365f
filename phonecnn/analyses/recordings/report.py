"""The followed recordings as timelines that play."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from phonecnn.analyses.recordings.following import Followed
from phonecnn.analyses.recordings.hearing import OUTPUT, Answers
from phonecnn.corpus.records import SAMPLE_RATE, Interval
from phonecnn.encoders.log_mel import LOG_MEL
from phonecnn.report.section import Section, Table
from phonecnn.report.sounds import as_tape, audible
from phonecnn.report.timeline import Span, Tier, Timeline

_HOW = (
    "Press Play to follow a recording, or click a phone to hear it. With the keyboard, Tab goes to "
    "the phones, the arrows move among them, and Enter plays one."
)
_LEFT_OUT = "A shareable report leaves out the recordings themselves."
_ROWS = {LOG_MEL: "log-mel input", OUTPUT: "its own output"}


def recordings_section(followed: list[Followed], window: int | None) -> Section:
    starts = np.cumsum([0, *(len(each.excerpt.samples) for each in followed)]) / SAMPLE_RATE
    timelines = [
        Timeline(x.excerpt.title, start, end - start, x.spectrogram, list(_tiers(x)))
        for x, start, end in zip(followed, starts.tolist(), starts[1:].tolist(), strict=False)
    ]
    rows = [
        {"recording": timeline.title, "group": tier.group, "tier": tier.name}
        | {"start": start, "end": end, "label": label}
        for timeline in timelines
        for tier in timeline.tiers
        for start, end, label, _ in tier.spans
    ]
    everything = Table("recordings", "Every span", rows, shown=False, private=list(rows[0]))
    return Section(
        name="recordings",
        title="Recordings",
        order=4,
        notes=[_HOW, _method(window)],
        tables=[*_agreement(followed), everything],
        tape=as_tape(np.concatenate([audible(each.excerpt.samples) for each in followed])),
        timelines=timelines,
        redactions={_HOW: _LEFT_OUT},
    )


def _method(window: int | None) -> str:
    heard = "frame by frame"
    if window is not None:
        heard = (
            "one labelled phone at a time or, without labels, in a sliding window of "
            f"{1000 * window / SAMPLE_RATE:.0f} ms, which suits this model less well"
        )
    return (
        f"Each layer's row gives the phone that its probe reads there, {heard}. It is blue where "
        "that mostly agrees with the label. The probes were fitted to whole phones of other "
        "speakers, so expect slips where two phones meet. The model hears only the stretch that "
        "is shown. These are examples, and no test."
    )


def _tiers(found: Followed) -> Iterator[Tier]:
    for name, intervals in (("words", found.excerpt.words), ("phones", found.excerpt.phones)):
        if intervals:
            yield Tier(name, [_span(each) for each in intervals], reference=True)
    for layer, answers in found.heard.items():
        spans = _runs(answers, found.agrees[layer])
        yield Tier(_ROWS.get(layer, f"layer {layer}"), spans, "What each layer hears")
    for layer, answers in found.written.items():
        group = "The lens: what each would write" + ", without times" * (len(answers.steps) == 1)
        yield Tier(f"layer {layer}", _runs(answers), group, sparse=True)
    for layer, features in found.features.items():
        for feature, answers in features.items():
            spans = _runs(answers, np.ones(len(answers.labels)))
            group = f"The strongest features of layer {layer}'s dictionary"
            yield Tier(f"{feature}: {spans[0][2]}", [(*x[:2], "", True) for x in spans], group)


def _span(interval: Interval, shaded: bool = False) -> Span:
    return interval.start / SAMPLE_RATE, interval.end / SAMPLE_RATE, interval.label, shaded


def _runs(answers: Answers, shade: np.ndarray | None = None) -> list[Span]:
    """Join neighbouring steps with one answer. A run is shaded if most of its steps are."""
    spans, first = [], 0
    gaps = np.append(0, answers.steps[1:, 0] > answers.steps[:-1, 1]).cumsum()
    for (label, _), run in groupby(zip(answers.labels, gaps.tolist(), strict=True)):
        end = first + len(list(run))
        shaded = shade is not None and 2 * np.nansum(shade[first:end]) > end - first
        if label.strip():
            interval = Interval(int(answers.steps[first, 0]), int(answers.steps[end - 1, 1]), label)
            spans.append(_span(interval, bool(shaded)))
        first = end
    return spans


def _agreement(followed: list[Followed]) -> list[Table]:
    rows = []
    for layer in followed[0].agrees:
        agrees = np.concatenate([each.agrees[layer] for each in followed])
        if steps := int(np.isfinite(agrees).sum()):
            rows.append({"layer": layer, "agreement": float(np.nanmean(agrees)), "steps": steps})
    caption = (
        "The share of steps at which a row agrees with the labels, in these few recordings "
        "alone. For a score to quote, see the layer profile."
    )
    table = Table("recordings_agreement", "Agreement", rows, caption, shares=["agreement"])
    return [table] if rows else []
