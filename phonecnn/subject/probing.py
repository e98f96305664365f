"""Probes of a subject's layers, fitted and scored on its folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from phonecnn.layers.modes import full_precision
from phonecnn.progress import track
from phonecnn.stats.probes import Probe, VectorRows, fit_probes
from phonecnn.stats.scoring import Scored
from phonecnn.stats.target import Target
from phonecnn.subject.words import WordVectors

if TYPE_CHECKING:
    from phonecnn.subject.subject import Subject


def probe_vectors(
    subject: "Subject", vectors: VectorRows, targets: Sequence[Target]
) -> list[Probe]:
    """Probe any vectors (tokens, units) just as the layers are probed."""
    method, device = subject.probing.method, subject.encoder.gpu_or_cpu
    with full_precision():
        return fit_probes(vectors, targets, subject.folds, method, device)


def probe_layer(
    subject: "Subject",
    layer: str,
    targets: Sequence[Target],
    rows: np.ndarray | slice = slice(None),
) -> list[Probe]:
    """Probe a layer for each target. With `rows`, the targets are of those tokens alone."""
    vectors = subject.activations(layer)[rows]
    of_phones = iter(probe_vectors(subject, vectors, [x for x in targets if x.ends is None]))
    words, of_words = [each for each in targets if each.ends is not None], iter(list[Probe]())
    if words and (ends := words[0].ends) is not None:
        durations = np.diff(subject.token_arrays.spans[rows])[:, 0]
        whole = WordVectors(subject.activations(layer, "whole")[rows], ends, durations)
        of_words = iter(probe_vectors(subject, whole, words))
    return [next(of_phones if each.ends is None else of_words) for each in targets]


def within_phones(subject: "Subject") -> dict[str, Target]:
    """Give what the phone leaves of each number that varies in speech, by the number's name."""
    label, unit = subject.token_arrays.label, subject.token_arrays.classes.unit
    found = {x.name: x.within(label, f"{x.name} within the {unit}") for x in subject.targets}
    return {name: target for name, target in found.items() if target}


@dataclass(frozen=True)
class LayerProbes:
    """By layer, a probe of each of `targets`, and what it scores with `shuffled` labels.

    The targets are the subject's own, the phones first, and then those `within_phones`.
    """

    targets: list[Target]
    by_layer: dict[str, list[Probe]]
    shuffled: dict[str, list[Scored]]

    @classmethod
    def of(cls, subject: "Subject") -> "LayerProbes":
        """Shuffled labels are fitted with the true ones, since they share most of the work."""
        targets = [*subject.targets, *within_phones(subject).values()]
        shuffles = [subject.splitter.shuffles(each, subject.seed) for each in targets]
        speaker, probes, scores = subject.token_arrays.speaker, {}, {}
        subject.activations(subject.layers[0])  # Its progress cannot be shown inside the probes'.
        for layer in track(subject.layers, "Probing the layers"):
            found = iter(probe_layer(subject, layer, [*targets, *chain(*shuffles)]))
            probes[layer] = [next(found) for _ in targets]
            scores[layer] = [Scored.mean([next(found).score(speaker) for _ in x]) for x in shuffles]
        return cls(targets, probes, scores)

    def of_phones(self, layer: str) -> Probe:
        return self.by_layer[layer][0]

    def best_layer(self, among: Sequence[str] | None = None) -> str:
        """Name the layer whose phone probe did best on the speakers that tuned it."""
        return max(reversed(among or list(self.by_layer)), key=lambda x: self.of_phones(x).tuned)
