"""How well a concept can be read from frames, before and after it is erased."""

from dataclasses import replace

import numpy as np

from phonecnn.data.tokens import Tokens
from phonecnn.stats.folds import Folds, by_recording, cross_validated, untuned
from phonecnn.stats.probes import fit_probes
from phonecnn.stats.scoring import Scored
from phonecnn.stats.target import Target
from phonecnn.subject.concepts import Concept
from phonecnn.subject.shortage import shortage

_FOLDS = 3


def read_concept(
    concept: Concept, frames: np.ndarray, token: np.ndarray, tokens: Tokens
) -> tuple[Scored, Scored] | None:
    """Score a fresh probe of the frames (n, units), and then the best constant answer.

    It is cross-validated over these frames' own speakers. On those that fitted an eraser, any
    linear probe would fail by construction. Give None if there are too few frames.
    """
    speaker = tokens.speaker[token]
    parts = [_on_frames(part, token, tokens) for part in concept.parts]
    parts = [part for part in parts if part.folds and not shortage(part, part.folds)]
    if not parts or not parts[0].folds:
        return None
    losses, who, truths = [], [], []
    for probe in fit_probes(frames, parts, parts[0].folds):
        truth = probe.truth[probe.used]
        if probe.target.numeric:
            constant = (truth - truth.mean()) ** 2
        else:
            constant = truth != np.bincount(truth).argmax()
        if probe.target.name == "speaker":  # Right for one speaker alone, it would seem to vary.
            constant = np.full(len(truth), constant.mean())
        losses.append(np.stack([probe.loss, constant]))
        who.append(speaker[probe.used])
        truths.append(truth)
    numbers = np.concatenate(truths) if parts[0].numeric else None
    by_speaker = parts[0].owner is not None
    read, chance = (
        Scored.of(loss, np.concatenate(who), numbers, by_speaker) for loss in np.hstack(losses)
    )
    return read, chance


def _on_frames(target: Target, token: np.ndarray, tokens: Tokens) -> Target:
    speaker, label = tokens.speaker[token], target.label[token]
    owner = None if target.owner is None else speaker
    folds: Folds = cross_validated(speaker, _FOLDS, None if owner is None else label)
    if target.name == "speaker":
        folds = by_recording(speaker, tokens.recording[token], label >= 0)
        label = np.where(folds.group >= 0, label, -1)
    return replace(target, label=label, owner=owner, folds=untuned(folds))
