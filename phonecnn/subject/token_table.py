"""A row for each token, as `tables/tokens.csv` has them."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.data.tokens import Tokens, labels_at


def token_rows(tokens: Tokens, root: Path, guess: np.ndarray) -> list[dict[str, Any]]:
    """`guess` (tokens,) indexes the scored classes, and is -1 where there is no prediction."""
    rows = []
    labels, scored = tokens.classes.labels, tokens.classes.scored
    for utterance, own in tokens.by_utterance():
        ending = {each.end: each.label for each in utterance.intervals}
        starting = {each.start: each.label for each in utterance.intervals}
        file = inner_path(utterance.audio, root).as_posix()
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


def inner_path(audio: Path, root: Path) -> Path:
    """Give a path that stays inside any folder that it is joined to."""
    return Path(*(part for part in Path(os.path.relpath(audio, root)).parts if part != ".."))
