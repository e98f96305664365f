"""What was found in a corpus, and what was left out."""

from collections import defaultdict

import numpy as np

from phonecnn import __version__
from phonecnn.corpus.account import left_out_line
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.counts import counted
from phonecnn.data.module import SpeechData
from phonecnn.report.redactions import corpus_redactions
from phonecnn.report.section import Figure, Section, Table
from phonecnn.report.sections.phones import label_caveats, phone_tables


def corpus_section(data: SpeechData) -> Section:
    corpus, labels = data.corpus, data.classes.labels
    counts = {
        split: np.bincount(items.label, minlength=len(labels))
        for split, items in data.items.items()
    }
    order = np.argsort(-counts["train"], kind="stable")
    classes = [
        {"class": labels[index], "scored_as": data.classes.scored_as[index]}
        | {split: int(values[index]) for split, values in counts.items()}
        for index in order
    ]
    left_out = [
        {"count": x.count, "of": x.unit, "why": x.reason, "examples": ", ".join(x.examples)}
        for x in data.left_out
    ]
    hours = _hours(data)
    splits = [
        {
            "split": split,
            "speakers": len(speakers),
            "hours": sum(hours[speaker] for speaker in speakers) + 0.0,
            data.unit: len(data.items[split]),
            "names": " ".join(speakers),
        }
        for split, speakers in data.splits.among(corpus.speakers).by_name().items()
    ]
    bars = {
        "labels": [labels[index] for index in order],
        "series": {split: values[order] for split, values in counts.items() if values.any()},
        "xlabel": "Class",
        "ylabel": data.unit.capitalize(),
    }
    source = "The built-in synthetic corpus" if corpus.synthetic else str(corpus.root)
    return Section(
        name="corpus",
        title="Corpus",
        order=80,
        caveats=label_caveats(corpus.automatic),
        notes=[
            f"{source} ({corpus.format}): {counted(len(corpus.speakers), 'speaker')}, "
            f"{counted(len(corpus.utterances), 'utterance')}, {sum(hours.values()):.2f} hours, "
            f"{len(labels)} classes, scored as {len(data.classes.scored)}.",
            data.splits.method,
            *data.notes,
        ],
        metrics={f"data/{split}_items": len(items) for split, items in data.items.items()}
        | {"data/classes": len(labels), "data/synthetic": int(corpus.synthetic)},
        tables=[
            Table(
                "splits",
                "Splits",
                splits,
                "No speaker is in two splits.",
                private=["names"],
                headings={"split=train": "training", "split=val": "validation"},
            ),
            Table(
                "left_out",
                "Left out",
                left_out,
                columns=["count", "of", "why", "examples"],
                private=["examples"],
            ),
            Table(
                "class_counts",
                "Items per class",
                classes,
                headings={"train": "Training", "val": "Validation"},
            ),
            *phone_tables(data.classes),
        ],
        figures=[Figure("class_counts", "Items per class", "bars", bars)],
        synthetic=corpus.synthetic,
        method=f"{_method(data, sum(hours.values()))} {data.method}".strip(),
        redactions=corpus_redactions(corpus, data.notes),
    )


def _method(data: SpeechData, hours: float) -> str:
    corpus, classes = data.corpus, data.classes
    length = f"{hours:.1f} hours" if hours >= 1 else f"{60 * hours:.1f} minutes"
    aligned = ", labelled by forced alignment with PocketSphinx (Huggins-Daines et al. 2006)"
    folded = classes.phone_set == "arpabet" and len(classes.scored) < len(classes.labels)
    return (
        f"We used phonecnn {__version__} on {length} of {'synthetic ' * corpus.synthetic}speech by "
        f"{counted(len(corpus.speakers), 'speaker')}{aligned * corpus.automatic}, with "
        f"{len(classes.scored)} scored classes{' (folded as by Lee & Hon 1989)' * folded}. Where "
        "five speakers or more were scored, a score's 95% interval came from the jackknife over "
        "them."
    )


def _hours(data: SpeechData) -> dict[str, float]:
    """Give each speaker's labelled time, which counts an interview's turns and not its length."""
    hours: dict[str, float] = defaultdict(float)
    for utterance in data.corpus.utterances:
        samples = sum(interval.end - interval.start for interval in utterance.intervals)
        hours[utterance.speaker] += samples / SAMPLE_RATE / 3600
    return hours


def corpus_text(section: Section) -> str:
    """Give the same for a terminal."""
    splits, left_out, classes = (table.rows for table in section.tables[:3])
    lines = list(section.notes)
    for row in splits:
        split, speakers, hours, items, _ = row.values()
        who = counted(speakers, "speaker")
        lines.append(f"  {split:<5} {who:>14} {hours:>7.2f} hours {items:>9,} items")
    per_class = ", ".join(f"{row['class']} {row['train']}" for row in classes)
    lines.append(f"Training items per class: {per_class}")
    lines += [left_out_line(x["count"], x["of"], x["why"], x["examples"]) for x in left_out]
    return "\n".join(lines)
