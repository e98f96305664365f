"""Each layer given to the model's own head, as in DecoderLens (Langedijk et al. 2024)."""

from dataclasses import dataclass

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein

from phonecnn.stats.intervals import Estimate
from phonecnn.stats.rates import rate
from phonecnn.subject.passages import Passages


@dataclass(frozen=True)
class LensErrors:
    """Each layer's character and word error against the model's own final transcript.

    `examples` holds, for a few passages, each layer's text. `errors` is empty if the model wrote
    nothing at all, and has no word error if it marks no words.
    """

    errors: dict[str, tuple[Estimate, Estimate | None]]
    examples: list[dict[str, str]]
    seconds: float
    speakers: int


@torch.no_grad()
def read_layers(passages: Passages, layers: list[str], examples: int) -> LensErrors:
    encoder, speaker, characters, in_words = passages.encoder, [], [], []
    shown: dict[str, dict[str, str]] = {}
    for passage, intact in passages.tracked("Reading each layer"):
        values = [encoder.as_last(name, passage.read(encoder.layer(name))) for name in layers]
        written, words = passages.head.write(values, intact), intact.text.split()
        speaker.append(passage.speaker)
        characters.append(_errors(intact.symbols, [each.symbols for each in written]))
        in_words.append(_errors(words, [each.text.split() for each in written]))
        if words and len(shown) < examples:
            texts = {name: each.text for name, each in zip(layers, written, strict=True)}
            shown.setdefault(passage.speaker, texts)
    errors: dict[str, tuple[Estimate, Estimate | None]] = {}
    has_words = any(" " in each.symbols for each in passages.intact)
    for column, name in enumerate(layers, 1):
        cer, wer = (
            rate(own[:, column], own[:, 0], speaker, (0, np.inf))
            for own in np.array([characters, in_words])
        )
        errors |= {name: (cer, wer if has_words else None)} if cer else {}
    return LensErrors(errors, list(shown.values()), passages.seconds, len(set(speaker)))


def _errors(intact: list[str], others: list[list[str]]) -> list[int]:
    """Give the intact length, and then the edits that each of the others needs."""
    return [len(intact), *(Levenshtein.distance(intact, each) for each in others)]
