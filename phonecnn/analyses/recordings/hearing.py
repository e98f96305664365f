"""What each layer makes of an excerpt, moment by moment."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from phonecnn.analyses.recordings.excerpts import Excerpt
from phonecnn.corpus.level import spans_of
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.data.tokens import labels_at
from phonecnn.encoders.base import Encoder
from phonecnn.encoders.log_mel import LOG_MEL
from phonecnn.layers.layer import Layer
from phonecnn.layers.timing import Timing, pool
from phonecnn.stats.probes import Probe
from phonecnn.subject.probing import probe_layer
from phonecnn.subject.subject import Subject

STEP = SAMPLE_RATE // 50
OUTPUT = "output"


class Answers(NamedTuple):
    """One of the `labels` for each of the `steps` (n, 2), which are samples."""

    steps: np.ndarray
    labels: list[str]


@dataclass(frozen=True)
class Listener:
    """The profile's phone `probes` by layer, the first being that of the log-mel control.

    A model that takes one segment at a time hears each labelled phone or, in audio without labels,
    a `window` of so many samples around each step.
    """

    subject: Subject
    probes: dict[str, Probe]
    window: int | None

    @classmethod
    def of(cls, subject: Subject, layers: list[str]) -> "Listener":
        (of_input,) = probe_layer(subject.of_input(), LOG_MEL, subject.targets[:1])
        probes = {LOG_MEL: of_input} | {layer: subject.probes.of_phones(layer) for layer in layers}
        tokens = subject.token_arrays
        usual = int(np.median(np.diff(tokens.spans[tokens.is_speech])))
        return cls(subject, probes, None if subject.encoder.has_frames else usual)

    def windows(self, excerpt: Excerpt) -> tuple[np.ndarray, np.ndarray]:
        """Give the steps of an excerpt, and the samples that are heard for each: both (n, 2)."""
        length = len(excerpt.samples)
        steps = _steps(None, length)
        if self.window is None:
            return steps, steps
        phones = spans_of(excerpt.phones)
        if len(phones := phones[np.diff(phones)[:, 0] <= self.subject.encoder.longest]):
            return phones, phones
        starts = steps.sum(1) // 2 - self.window // 2
        return steps, np.stack([starts, starts + self.window], axis=1).clip(0, length)

    def hear(self, excerpt: Excerpt) -> tuple[dict[str, Answers], dict[str, Answers]]:
        """Give the probes' answers, and what the model's own output makes of each layer."""
        encoder, control = self.subject.encoder, self.subject.of_input().encoder
        layers = [encoder.layer(name) for name in list(self.probes)[1:]]
        of_input = _frames(control, excerpt.samples, control.usual)
        if self.window is None:
            frames, length = _frames(encoder, excerpt.heard, layers), len(excerpt.samples)
            vectors = _by_step(control, of_input, length) | _by_step(encoder, frames, length)
            written = _lens(encoder, excerpt, frames)
        else:
            (steps, windows), pooling = self.windows(excerpt), self.subject.pooling
            bands = _pooled(control.layer(LOG_MEL), of_input[LOG_MEL], windows, pooling)
            vectors, batch = {LOG_MEL: (steps, bands)}, encoder.batch_of(excerpt.heard, windows)
            assert encoder.output
            found = encoder.vectors(batch, [*layers, encoder.output], pooling)
            vectors |= {layer.name: (steps, found[layer.name]) for layer in layers}
            scored_as = self.subject.token_arrays.classes.scored_as
            best = found[encoder.output.name].argmax(1).tolist()
            written = {OUTPUT: Answers(steps, [scored_as[index] for index in best])}
        heard = {
            name: Answers(steps, self._probed(name, values, excerpt.token))
            for name, (steps, values) in vectors.items()
        }
        return heard, written

    def agrees(self, excerpt: Excerpt, answers: Answers) -> np.ndarray:
        """Give 1 for each step whose answer is its label, 0 for another, and NaN if it has none."""
        classes = self.subject.token_arrays.classes
        scored_as = dict(zip(classes.labels, classes.scored_as, strict=True))
        truths = [scored_as.get(each or "") for each in labels_at(excerpt.phones, answers.steps)]
        pairs = zip(truths, answers.labels, strict=True)
        return np.array(
            [np.nan if truth is None else truth == said for truth, said in pairs], float
        )

    def _probed(self, layer: str, vectors: Tensor, token: int | None) -> list[str]:
        """A speaker of the corpus gets a probe that was not fitted to them."""
        probe = self.probes[layer]
        folds = probe.target.folds or self.subject.folds
        fitted = probe.fitted[folds.rounds[0].scored if token is None else folds.group[token]]
        return [probe.target.classes[index] for index in fitted(vectors.numpy()).argmax(1)]


def _frames(encoder: Encoder, waveform: np.ndarray, layers: list[Layer]) -> dict[str, Tensor]:
    pieces = list(encoder.recording_pieces(waveform, layers, encoder.sample_rate))
    return {x.name: torch.cat([own[x.name] for own in pieces if x.name in own]) for x in layers}


def _steps(timing: Timing | None, length: int) -> np.ndarray:
    """Give each frame's own stretch of samples, or steps of 20 ms if the frames are shorter."""
    if timing is None or timing.hop < STEP:
        timing = Timing(STEP / 2, STEP)
    centres = timing.centres(int(timing.frames_in(length)))
    steps = (centres[:, None] + [-timing.hop / 2, timing.hop / 2]).round().astype(int)
    steps = steps.clip(0, length)
    return steps[steps[:, 0] < steps[:, 1]]


def _by_step(
    encoder: Encoder, frames: dict[str, Tensor], length: int
) -> dict[str, tuple[np.ndarray, Tensor]]:
    found = {}
    for name, own in frames.items():
        steps = _steps(encoder.layer(name).timing, length)
        found[name] = steps, _pooled(encoder.layer(name), own, steps, "whole")
    return found


def _pooled(layer: Layer, frames: Tensor, spans: np.ndarray, pooling: str) -> Tensor:
    assert layer.timing
    ranges = layer.timing.select(spans, len(frames), pooling)
    return pool(frames[None], np.zeros(len(spans), int), ranges)


def _lens(encoder: Any, excerpt: Excerpt, frames: dict[str, Tensor]) -> dict[str, Answers]:
    """A CTC head has a symbol for each frame. A decoder's text has no times, and is one step."""
    names, length = [x for x in frames if x in encoder.lens_layers], len(excerpt.samples)
    if not names or isinstance(head := encoder.head, str):
        return {}
    if head.symbols:
        found = {}
        for name in names:
            timing = encoder.layer(name).timing
            steps = _steps(timing, length)
            best = head.scores(encoder.as_last(name, frames[name][None])).argmax(1).numpy()
            chosen = best[timing.select(steps, len(best), "centre")[:, 0]].tolist()
            found[name] = Answers(
                steps, ["" if x == head.blank else head.symbols[x] for x in chosen]
            )
        return found
    inputs = encoder.inputs([torch.from_numpy(excerpt.heard)], encoder.sample_rate)
    values = encoder.run(inputs, {*names, head.layer.name})
    (intact,) = head.write([values[head.layer.name]])
    texts = head.write([encoder.as_last(name, values[name]) for name in names], intact)
    whole = np.array([[0, length]])
    return {name: Answers(whole, [each.text]) for name, each in zip(names, texts, strict=True)}
