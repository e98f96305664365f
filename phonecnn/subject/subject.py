"""One model and one corpus, with what several analyses share computed once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from phonecnn.corpus.records import Corpus
from phonecnn.data.tokens import Tokens
from phonecnn.encoders.base import LOGITS, Encoder
from phonecnn.encoders.log_mel import LOG_MEL, log_mel_encoder
from phonecnn.errors import require, require_choice, require_count
from phonecnn.progress import track
from phonecnn.stats.folds import Folds, cross_validated, held_out
from phonecnn.stats.intervals import FEWEST_SPEAKERS
from phonecnn.stats.probes import METHODS, Probe, Target, fit_probes, shuffled
from phonecnn.subject.activations import Activations, activations
from phonecnn.subject.targets import find_target

TARGETS = ("phone", "manner", "place", "voicing")
FEWEST_FITTED, FEWEST_SCORED = 50, 10


@dataclass(frozen=True)
class ProbeSettings:
    """The `probes.*` options.

    `folds` of 1 scores the test speakers. None does so too, unless they are under five.
    """

    targets: Sequence[str] = TARGETS
    folds: int | None = None
    method: str = "lda"

    def __post_init__(self) -> None:
        require_choice("probes.method", self.method, METHODS)
        require(
            isinstance(self.targets, list | tuple),
            "probes.targets is a list, as in probes.targets=[phone,voicing].",
        )
        if self.folds is not None:
            require_count("probes.folds", self.folds)


@dataclass
class Inquiry:
    """`reading` holds the `data.*` options. Files that outlive the inquiry go into `folder`.

    `test_only` says that the model itself was trained on all but the test speakers.
    """

    encoder: Encoder
    corpus: Corpus
    tokens: Tokens
    folder: Path
    scratch: Path
    settings: ProbeSettings = field(default_factory=ProbeSettings)
    reading: Mapping[str, Any] = field(default_factory=dict)
    pooling: str = "middle_third"
    seed: int = 0
    test_only: bool = False
    cache: bool = True

    @cached_property
    def folds(self) -> Folds:
        speaker, split, count = self.tokens.speaker, self.tokens.split, self.settings.folds
        if count is None:
            few = len(np.unique(speaker[split == "test"])) < FEWEST_SPEAKERS
            free = not self.test_only and self.reading.get("test_speakers") is None
            count = 5 if few and free else 1
        require(
            count == 1 or not self.test_only,
            "probes.folds would score speakers that the model was trained on. Leave it out.",
        )
        return held_out(speaker, split) if count == 1 else cross_validated(speaker, count)

    @cached_property
    def targets(self) -> list[Target]:
        """The phones come first. A usual feature that this corpus lacks is passed over."""
        found = []
        for name in dict.fromkeys(["phone", *map(str, self.settings.targets)]):
            target = find_target(name, self.tokens, self.corpus, self.reading)
            fitted, classes, scored = self._supply(target)
            enough = fitted >= FEWEST_FITTED and classes > 1 and scored >= FEWEST_SCORED
            require(
                enough or name in TARGETS[1:],
                f"There are too few items for a probe of {name!r}: {fitted} of {classes} class(es) "
                f"to fit it, and {scored} to score it. It needs {FEWEST_FITTED} of two classes, "
                f"and {FEWEST_SCORED}. Raise data.max_utterances, or give a larger corpus.",
            )
            found += [target] * enough
        return found

    @cached_property
    def trained(self) -> Activations:
        return self._run(self.encoder, self.encoder.name)

    @cached_property
    def untrained(self) -> Activations:
        return self._run(self.encoder.untrained(self.seed), "it untrained")

    @cached_property
    def log_mel(self) -> np.ndarray:
        return self._run(log_mel_encoder(self.pooling), "the log-mel control")[LOG_MEL]

    @cached_property
    def probes(self) -> dict[str, list[Probe]]:
        """By layer, a probe for each of `targets`, and then each again with shuffled labels."""
        both = [*self.targets, *(shuffled(x, self.folds, self.seed) for x in self.targets)]
        vectors = self.trained
        layers = track(self.encoder.layers, "Probing the layers")
        return {layer: self.fit(vectors[layer], both) for layer in layers}

    def fit(self, vectors: np.ndarray, targets: Sequence[Target]) -> list[Probe]:
        """Probe any vectors (tokens, units) just as the layers are probed."""
        return fit_probes(vectors, targets, self.folds, self.settings.method)

    @cached_property
    def predicting_layer(self) -> str:
        """Name the layer whose phone probe did best on the speakers that tuned it."""
        return max(reversed(self.probes), key=lambda layer: self.probes[layer][0].tuned)

    @cached_property
    def predictions(self) -> np.ndarray:
        """Give the model's own scored class, or else the probe's; -1 for a token not scored."""
        if not self.encoder.classifies:
            return self.probes[self.predicting_layer][0].guess
        guess = self.tokens.classes.fold[self.trained[LOGITS].argmax(1)]
        return np.where(self.folds.scored, guess, -1)

    @property
    def predictor(self) -> str:
        own = self.encoder.classifies
        return "the model's own output" if own else f"the probe of layer {self.predicting_layer}"

    def _run(self, encoder: Encoder, label: str) -> Activations:
        fingerprint = self.corpus.fingerprint
        return activations(encoder, self.tokens, fingerprint, label, self.scratch, self.cache)

    def _supply(self, target: Target) -> tuple[int, int, int]:
        """Count the tokens and classes that fit in the poorest round, and the tokens scored."""
        applies, group = target.label >= 0, self.folds.group
        fitting = [target.label[applies & (group != each.scored)] for each in self.folds.rounds]
        classes = min(len(np.unique(labels)) for labels in fitting)
        return min(map(len, fitting)), classes, int((applies & self.folds.scored).sum())
