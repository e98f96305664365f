"""A classifier's accuracy on held-out speakers."""

import numpy as np

from phonecnn.analyses.scores.classification import Classification
from phonecnn.analyses.scores.report import plot_confusion
from phonecnn.counts import counted
from phonecnn.report.estimates import percent, roughly
from phonecnn.report.highlights import certainty
from phonecnn.report.section import Figure, Highlight, Section, Table
from phonecnn.report.table_view import heading
from phonecnn.stats.intervals import FEWEST_SPEAKERS, side

_MEANINGS = {
    "accuracy": "Share of items labelled right",
    "balanced_accuracy": "Mean recall of the classes that occur",
    "prior_corrected_accuracy": "Accuracy with the log class prior added to the logits",
    "draw_accuracy": "Accuracy on a draw of equally many items per class",
}
_PRIOR_LEARNED = "The same as accuracy, since training was not balanced and so taught the prior"


def scores_section(result: Classification, split: str) -> Section:
    scores, present = result.scores, np.flatnonzero(result.confusion.sum(1))
    metrics: dict[str, float] = {}
    for name, (value, low, high) in scores.items():
        metrics[f"{split}/{name}"] = value
        if low is not None and high is not None:
            metrics |= {f"{split}/{name}_low": low, f"{split}/{name}_high": high}
    meanings, with_prior = _MEANINGS | {"prior_corrected_accuracy": _PRIOR_LEARNED}, ""
    if result.balanced:
        meanings = _MEANINGS
        with_prior = f", and {percent(scores['prior_corrected_accuracy'])} with the class prior"
    rows = [
        {"score": name, **each._asdict(), "meaning": meanings.get(name, "On that subset alone")}
        for name, each in scores.items()
    ]
    recall = [
        {"class": label, "items": int(items), "recall": each.value}
        | {"low": each.low, "high": each.high}
        for label, items, each in zip(
            result.labels, result.confusion.sum(1), result.recall, strict=True
        )
        if each is not None
    ]
    confusion = [
        {"true": result.labels[true], "predicted": result.labels[guess], "items": int(items)}
        for (true, guess), items in np.ndenumerate(result.confusion)
        if items
    ]
    return Section(
        name="scores",
        title="Accuracy",
        order=10,
        findings=[
            f"On {result.speakers} held-out speaker{'s' * (result.speakers > 1)} "
            f"({result.confusion.sum():,} items), balanced accuracy is "
            f"{percent(scores['balanced_accuracy'])}, where chance over the {len(present)} classes "
            f"is {1 / len(present):.1%}.",
            f"Accuracy is {percent(scores['accuracy'])}{with_prior}. Always guessing the "
            f"commonest training class gives {result.majority:.1%}.",
        ],
        highlights=[_highlight(result, len(present))],
        notes=[_interval_note(result.speakers), *_absent_note(result)],
        metrics=metrics,
        tables=[
            Table(
                "accuracy",
                "Scores",
                rows,
                headings={f"score={name}": heading(name) for name in scores},
                shares=["value"],
            ),
            Table("recall", "Recall per class", recall, shares=["recall"]),
            Table("confusion", "Confusions, as counts", confusion, shown=False),
        ],
        figures=[_recall_figure(recall), _confusion_figure(result)],
    )


def _highlight(result: Classification, classes: int) -> Highlight:
    balanced = result.scores["balanced_accuracy"]
    claim = (
        f"For {counted(result.speakers, 'new speaker')}, the network is right in "
        f"{roughly(balanced.value)} of cases, with every class counting equally."
    )
    control = f"Guessing among the {classes} classes gives {roughly(1 / classes)}."
    basis = ""
    if balanced.low is not None and balanced.high is not None:
        basis = f"The 95% interval is {roughly(balanced.low)} to {roughly(balanced.high)}."
    above_chance = side(balanced, 1 / classes) > 0
    return Highlight(claim, control, certainty(above_chance, result.speakers), basis)


def _interval_note(speakers: int) -> str:
    if speakers < FEWEST_SPEAKERS:
        return (
            f"There are no intervals, because they need {FEWEST_SPEAKERS} held-out speakers. "
            "Other speakers may give quite different scores."
        )
    return (
        f"Intervals are 95% intervals, from the jackknife over the {speakers} speakers. They "
        "leave out the variation between training seeds."
    )


def _absent_note(result: Classification) -> list[str]:
    absent = [name for name, each in zip(result.labels, result.recall, strict=True) if not each]
    return [f"No held-out item has the class {', '.join(absent)}."] if absent else []


def _recall_figure(rows: list[dict]) -> Figure:
    ranked = sorted(rows, key=lambda row: -row["recall"])
    data = {
        "labels": [row["class"] for row in ranked],
        "series": {"recall": np.array([row["recall"] for row in ranked])},
        "intervals": np.array([(row["low"], row["high"]) for row in ranked], dtype=float),
        "xlabel": "Class",
        "ylabel": "Recall",
        "top": 1.0,
    }
    caption = f"Lines are 95% intervals, for classes that {FEWEST_SPEAKERS} or more speakers have."
    return Figure("recall", "Recall per class", "bars", data, caption)


def _confusion_figure(result: Classification) -> Figure:
    side = float(np.clip(0.13 * len(result.labels) + 1, 4, 14))
    data = {"counts": result.confusion, "labels": result.labels}
    caption = "Each row sums to 1. A grey row has no items."
    return Figure(
        "confusion", "Confusion matrix", plot_confusion.draw, data, caption, (side + 1, side)
    )
