"""Erasers, directions and transcripts, for use in a notebook."""

from typing import Any

import torch

from phonecnn.errors import UserError, require, require_choice
from phonecnn.layers.layer import layer_names
from phonecnn.layers.modes import analysing
from phonecnn.models.new_audio import Audio
from phonecnn.stats.erasure import Eraser, Erasers
from phonecnn.subject.concepts import find_concept
from phonecnn.subject.passages import FIT_SECONDS
from phonecnn.subject.subject import Subject


def eraser(
    subject: Subject, layer: str | int, concept: Any, seconds: float = FIT_SECONDS
) -> Eraser:
    """Give the edit that erases a concept from a layer, fitted as `ask=[erasure]` fits it."""
    found = find_concept(subject, concept)
    with analysing(subject.encoder.network, subject.seed, "eraser"):
        frames, token = subject.passages(seconds, ~subject.judged).frames(
            subject.encoder.layer(layer)
        )
    require(found.varies(token), f"The concept {found.name!r} does not vary in the fitting speech.")
    return Erasers(frames).fit(found.columns(token))


def direction(
    subject: Subject, layer: str | int, start: str, to: str, seconds: float = FIT_SECONDS
) -> torch.Tensor:
    """Give the difference (units,) between two phones' mean frames, which steering adds."""
    with analysing(subject.encoder.network, subject.seed, "direction"):
        means = subject.passages(seconds, ~subject.judged).phone_means(subject.encoder.layer(layer))
    for phone in (start, to):
        require_choice("A phone of the fitting speech", phone, means)
    return torch.from_numpy(means[to] - means[start])


def transcribe(
    subject: Subject, audio: Audio, layer: str | int | None = None, sample_rate: int | None = None
) -> str:
    """Give a recogniser's text for one piece of audio, or what the lens reads from a `layer`."""
    encoder: Any = subject.encoder
    if isinstance(head := encoder.head, str):
        raise UserError(head)
    require(encoder.lens_layers, "The model gives a class for a segment, and no text.")
    (name,) = layer_names([head.layer.name if layer is None else layer], encoder.lens_layers)
    waveform = torch.from_numpy(subject.waveform(audio, sample_rate))
    require(len(waveform) <= encoder.piece, "The audio is longer than piece_seconds. Give a part.")
    with analysing(encoder.network, subject.seed, "transcript"), torch.no_grad():
        found = encoder.run(encoder.inputs([waveform]), list({name, head.layer.name}))
        (written,) = head.write([found[head.layer.name]])
        if name != head.layer.name:
            (written,) = head.write([encoder.as_last(name, found[name])], written)
    return written.text
