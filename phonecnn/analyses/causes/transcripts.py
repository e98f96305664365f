"""A recogniser's own text as the judge of each token: is the symbol written for it still there?"""

from collections.abc import Sequence

import numpy as np
import torch

from phonecnn.encoders.base import Edits
from phonecnn.subject.passages import Passages
from phonecnn.subject.spelling import replacements, spelling_of
from phonecnn.subject.subject import Subject

_TOKENS_A_SECOND = 10


def judging_passages(subject: Subject, tokens: int, among: np.ndarray | None) -> Passages | None:
    """Give about so many tokens, if the model writes a text to which their phones can be linked."""
    if subject.encoder.output or isinstance(subject.encoder.head, str):
        return None
    passages = subject.passages(tokens / _TOKENS_A_SECOND, among)
    return passages if any((own >= 0).any() for own in spelling_of(passages).places) else None


@torch.no_grad()
def kept_symbols(
    passages: Passages, trials: Sequence[Edits], label: str
) -> tuple[np.ndarray, np.ndarray]:
    """Give the tokens that have a symbol, and which of them keep it in each trial: (trials, n)."""
    head, places = passages.head, spelling_of(passages).places
    chosen, kept = [], []
    for (passage, intact), own in zip(passages.tracked(label), places, strict=True):
        chosen.append(passage.tokens[own >= 0])
        rows = []
        for written in passage.rewrite(head, trials, intact):
            stretches = replacements(intact.symbols, written.symbols, head.unit)
            now = [written.symbols[stretches[place]] for place in own[own >= 0]]
            rows.append([x == [intact.symbols[k]] for k, x in zip(own[own >= 0], now, strict=True)])
        kept.append(np.array(rows, dtype=float).reshape(len(trials), -1))
    found = np.concatenate(chosen)
    return np.sort(found), np.hstack(kept)[:, np.argsort(found)]
