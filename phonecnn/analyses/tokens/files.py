"""A row for each token, and the files that go with it, for users' own statistics."""

import os
from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from phonecnn.corpus.labels.textgrid_writing import textgrid_text
from phonecnn.corpus.records import SAMPLE_RATE, Interval
from phonecnn.data.rows import write_rows
from phonecnn.data.tokens import labels_at
from phonecnn.report.section import Section, Table
from phonecnn.store.own_files import OwnFiles
from phonecnn.subject.subject import Inquiry


def tokens_section(inquiry: Inquiry, notes: list[str]) -> Section:
    rows = _rows(inquiry)
    note = (
        f"A prediction is that of {inquiry.predictor}, and only a scored token has one. It is "
        "right if it equals scored_as. A shareable report leaves this table out."
    )
    # In order, even the phones alone would spell out what was said.
    table = Table("tokens", "Every token", rows, shown=False, private=list(rows[0]))
    return Section("tokens", "Tokens", 70, notes=[note, *notes], tables=[table])


def _rows(inquiry: Inquiry) -> list[dict[str, Any]]:
    tokens, guess, rows = inquiry.tokens, inquiry.predictions, []
    labels, scored = tokens.classes.labels, tokens.classes.scored
    for utterance, own in tokens.by_utterance():
        ending = {each.end: each.label for each in utterance.intervals}
        starting = {each.start: each.label for each in utterance.intervals}
        file = _relative(utterance.audio, inquiry.corpus.root).as_posix()
        for index, word in zip(own, labels_at(utterance.words, tokens.spans[own]), strict=True):
            start, end = tokens.spans[index].tolist()
            rows.append(
                {"file": file, "speaker": utterance.speaker, "word": word}
                | {"phone": labels[tokens.label[index]]}
                | {"previous": ending.get(start), "next": starting.get(end)}
                | {"start": start / SAMPLE_RATE, "end": end / SAMPLE_RATE}
                | {"split": str(tokens.split[index])}
                | {"prediction": scored[guess[index]] if guess[index] >= 0 else None}
                | {"scored_as": scored[tokens.phone[index]]}
            )
    return rows


def write_activations(inquiry: Inquiry) -> str:
    files, folder = OwnFiles(inquiry.folder), inquiry.folder / "activations"
    for layer in inquiry.encoder.layers:
        vectors = inquiry.trained[layer]
        blocks = (vectors[start : start + 4096] for start in range(0, len(vectors), 4096))
        with files.writing(folder / f"{quote(layer, safe='')}.npy") as partial:
            write_rows(partial, vectors.shape, np.float32, blocks)
    return "activations/<layer>.npy has a row for each row of tables/tokens.csv."


def write_textgrids(inquiry: Inquiry) -> str:
    """Write one TextGrid for each recording that has predictions, with tiers for each speaker."""
    tokens, guess, scored = inquiry.tokens, inquiry.predictions, inquiry.tokens.classes.scored
    files, recordings = OwnFiles(inquiry.folder), defaultdict(list)
    for utterance, own in tokens.by_utterance(np.flatnonzero(guess >= 0)):
        said = [Interval(*tokens.spans[index].tolist(), scored[guess[index]]) for index in own]  # type: ignore[call-arg]
        recordings[utterance.audio].append((utterance, said))
    for audio, parts in recordings.items():
        tiers: dict[str, Any] = {}
        for utterance, said in parts:
            owner = f"{utterance.id.rpartition('#')[2]} - " if len(parts) > 1 else ""
            tiers |= {f"{owner}words": utterance.words} if utterance.words else {}
            tiers |= {f"{owner}phones": utterance.intervals, f"{owner}predictions": said}
        path = inquiry.folder / "textgrids" / _relative(audio, inquiry.corpus.root)
        text = textgrid_text(tiers, parts[0][0].num_samples)
        files.write_text(path.with_suffix(".TextGrid"), text)
    return "textgrids/ has the labels and the predictions of each recording that was scored."


def _relative(audio: Path, root: Path) -> Path:
    """Give a path that stays inside any folder that it is joined to."""
    return Path(*(part for part in Path(os.path.relpath(audio, root)).parts if part != ".."))
