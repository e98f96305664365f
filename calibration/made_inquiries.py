"""Made-up tokens and models, on which the questions of analyze.py run without any audio."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from phonecnn.corpus.records import Corpus, Utterance
from phonecnn.data.classes import Classes
from phonecnn.data.tokens import Tokens
from phonecnn.encoders.base import Encoder, Pass, Vectors
from phonecnn.subject.subject import Inquiry, ProbeSettings

# Two each of back and front vowels, and of back and front consonants.
PHONES = ("ow", "uw", "ih", "iy", "g", "k", "b", "p")


def made_tokens(random: np.random.Generator, scored: int, each: int, fitted: int = 5) -> Tokens:
    """Draw about `each` tokens for each speaker. The `fitted` speakers come first."""
    counts = random.integers(3 * each // 4, 5 * each // 4 + 1, fitted + scored)
    speaker = np.repeat(np.arange(len(counts)), counts)
    index = np.arange(len(speaker))
    spans = np.stack([index, index + 1], axis=1)
    return Tokens(
        utterances=tuple(
            Utterance(f"{k:02}", f"{k:02}", Path(), 0, ()) for k in range(len(counts))
        ),
        classes=Classes.found_in(PHONES, "arpabet", balanced=False),
        utterance=speaker,
        spans=spans,
        label=random.integers(len(PHONES), size=len(speaker)),
        split=np.where(speaker < fitted, "train", "test"),
        rows=spans,
        store=cast(Any, None),
    )


def phone_code(random: np.random.Generator, tokens: Tokens, strength: float) -> np.ndarray:
    """Give each phone a unit (tokens, phones). Speakers differ in clarity, and add an offset."""
    speakers = len(tokens.utterances)
    clarity = random.lognormal(0, 0.15, (speakers, 1))[tokens.utterance]
    offset = random.normal(0, 0.2, (speakers, len(PHONES)))[tokens.utterance]
    return strength * clarity * np.eye(len(PHONES))[tokens.label] + offset


class MadeEncoder(Encoder):
    """Runs `network` on a row of `inputs` for each token. Its output is the last of `layers`."""

    name = "made"

    def __init__(
        self,
        layers: Sequence[str],
        removable: Sequence[str] = (),
        network: nn.Module | None = None,
        inputs: Tensor | None = None,
    ) -> None:
        self.layers, self.removable = ({x: x for x in names} for names in (layers, removable))
        self.network, self.inputs = network or nn.Identity(), inputs

    def passes(self, tokens: Tokens, chosen: np.ndarray) -> Iterator[tuple[int, Pass]]:
        @torch.no_grad()
        def run() -> Vectors:
            assert self.inputs is not None
            return {list(self.layers)[-1]: self.network(self.inputs[chosen])}

        yield len(chosen), run


def made_inquiry(
    encoder: Encoder, tokens: Tokens, seed: int, folder: Path = Path(), folds: int = 1
) -> Inquiry:
    corpus = Corpus(Path(), "textgrid", "arpabet", tokens.utterances, "", synthetic=True)
    settings = ProbeSettings(targets=["phone"], folds=folds)
    return Inquiry(encoder, corpus, tokens, folder, folder, settings, seed=seed, cache=False)
