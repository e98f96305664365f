"""Activations and TextGrids, as files beside the table of tokens."""

from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from phonecnn.corpus.labels.textgrid_writing import textgrid_text
from phonecnn.corpus.records import Interval
from phonecnn.data.rows import write_rows
from phonecnn.store.own_files import OwnFiles
from phonecnn.subject.subject import Subject
from phonecnn.subject.token_table import inner_path


def write_activations(subject: Subject, output: Path) -> None:
    files, folder = OwnFiles(output), output / "activations"
    for layer in subject.encoder.layers:
        vectors = subject.activations(layer)
        blocks = (vectors[start : start + 4096] for start in range(0, len(vectors), 4096))
        with files.writing(folder / f"{quote(layer, safe='')}.npy") as partial:
            write_rows(partial, vectors.shape, np.float32, blocks)


def write_textgrids(subject: Subject, output: Path) -> None:
    """Write one TextGrid for each recording that has predictions, with tiers for each speaker."""
    tokens, guess, scored = (
        subject.token_arrays,
        subject.predictions,
        subject.token_arrays.classes.scored,
    )
    files, recordings = OwnFiles(output), defaultdict(list)
    for utterance, own in tokens.by_utterance(np.flatnonzero(guess >= 0)):
        said = [Interval(*tokens.spans[index].tolist(), scored[guess[index]]) for index in own]  # type: ignore[call-arg]
        recordings[utterance.audio].append((utterance, said))
    for audio, parts in recordings.items():
        tiers: dict[str, Any] = {}
        for utterance, said in parts:
            owner = f"{utterance.id.rpartition('#')[2]} - " if len(parts) > 1 else ""
            tiers |= {f"{owner}words": utterance.words} if utterance.words else {}
            tiers |= {f"{owner}phones": utterance.intervals, f"{owner}predictions": said}
        path = output / "textgrids" / inner_path(audio, subject.corpus.root)
        text = textgrid_text(tiers, parts[0][0].num_samples)
        files.write_text(path.with_suffix(".TextGrid"), text)
