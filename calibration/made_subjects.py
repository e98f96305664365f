"""Made-up tokens and models, on which analyses run without any audio."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

import numpy as np
from torch import Tensor, nn

from phonecnn.analyses.base import Analysis
from phonecnn.corpus.records import Corpus, Splits, Utterance
from phonecnn.data.classes import Classes
from phonecnn.data.tokens import Tokens
from phonecnn.encoders.base import Encoder, TokenBatch
from phonecnn.encoders.heads import ClassHead, Head
from phonecnn.layers.layer import Layer
from phonecnn.report.section import Section
from phonecnn.subject.options import ProbeSettings
from phonecnn.subject.subject import Subject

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
            Utterance(f"{k:02}", f"{k:02}", Path(), len(speaker), ()) for k in range(len(counts))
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
    """Runs `network` on a row of `inputs` for each token. `layers` name its modules.

    One that `classifies` has the network's output as its logits.
    """

    def __init__(
        self,
        layers: Sequence[str],
        removable: Sequence[str] = (),
        network: nn.Module | None = None,
        inputs: Tensor | None = None,
        classifies: bool = False,
    ) -> None:
        super().__init__(network or nn.Identity(), [Layer(name, name) for name in layers], "made")
        self.removable = {name: Layer(name, name) for name in removable}
        self.inputs, self.output = inputs, Layer("logits", "") if classifies else None

    @property
    def head(self) -> Head | str:
        return ClassHead(self.output, sorted(PHONES)) if self.output else super().head

    def batches(self, tokens: Tokens, chosen: np.ndarray) -> Iterator[TokenBatch]:
        assert self.inputs is not None
        yield TokenBatch(self.inputs[chosen], np.arange(len(chosen)), tokens.spans[chosen])


@dataclass(eq=False, repr=False)
class MadeSubject(Subject):
    """`given` may hold the activations of each `variant`, so that no model runs for them."""

    made: Any = None
    given: Mapping[str, Mapping[str, np.ndarray]] = field(default_factory=dict)

    @property
    def token_arrays(self) -> Tokens:
        return self.made

    def activations(self, layer: Any, pooling: str | None = None) -> np.ndarray:
        if not self.given:
            return super().activations(layer, pooling)
        return self.given[self.variant.partition(" ")[0]][layer]


def made_subject(
    encoder: Encoder, tokens: Tokens, seed: int, folds: int = 1, **given: Any
) -> Subject:
    corpus = Corpus(Path(), "textgrid", "arpabet", tokens.utterances, "", synthetic=True)
    train, val, test = (
        tuple(np.unique(tokens.speaker[tokens.split == name]).tolist())
        for name in ("train", "val", "test")
    )
    data: Any = SimpleNamespace(corpus=corpus, splits=Splits(train, val, test, "They are made up."))
    probing = ProbeSettings(targets=["phone"], folds=folds)
    return MadeSubject(encoder, data, probing=probing, seed=seed, made=tokens, **given)


def sections_of(analysis: Analysis, subject: Subject) -> list[Section]:
    return analysis.sections(analysis.compute(subject))
