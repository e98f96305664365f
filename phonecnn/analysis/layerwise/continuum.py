"""A listening experiment on a network: identification and discrimination along a continuum."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch

from phonecnn.analysis.intervals import Estimate, SpeakerJackknife
from phonecnn.analysis.layerwise.inquiry import Inquiry
from phonecnn.corpus.audio import to_samples
from phonecnn.corpus.synthesis.rendering import render
from phonecnn.corpus.synthesis.speaking import sound_of, speak, vot_continuum, vowel_continuum
from phonecnn.corpus.synthesis.voices import make_voice
from phonecnn.models.encoders.base import LOGITS
from phonecnn.models.encoders.log_mel import LOG_MEL, log_mel_encoder
from phonecnn.progress import track
from phonecnn.seeding import generator

_CLOSURE = to_samples(0.05)


class Stimulus(NamedTuple):
    """`phone` is the span that is judged. `window` is the same at every step of a voice."""

    wave: np.ndarray
    phone: tuple[int, int]
    window: tuple[int, int]


@dataclass(frozen=True)
class Continuum:
    """`stimuli` has, for each voice, one for each of `steps`."""

    name: str
    quantity: str
    ends: tuple[str, str]
    steps: list[float]
    stimuli: list[list[Stimulus]]

    def relabelled(self, labels: Mapping[str, str]) -> "Continuum":
        first, second = (str(labels.get(end, end)) for end in self.ends)
        return replace(self, ends=(first, second))


def voice_onset(
    ends: Sequence[str], onsets_ms: Sequence[float], voices: int, closure: bool
) -> Continuum:
    """Make a plosive between "ah" and "aa", since after a pause its closure would be a pause too.

    Without `closure`, its span starts at the release.
    """
    stimuli, longest = [], to_samples(max(onsets_ms) / 1000)
    for voice in map(make_voice, range(voices)):
        lead, own = speak(["sil", "ah", "sil"], voice, variation=0), []
        start = lead.intervals[1].end
        release = start + _CLOSURE
        # Its middle third runs from the release to the latest onset of voicing.
        window = release - longest, release + 2 * longest
        for each in vot_continuum(ends[1], [ms / 1000 for ms in onsets_ms], voice):
            plosive = each.intervals[1]
            wave = np.concatenate([lead.wave[:start], each.wave[plosive.start :]])
            wave[start:release] += lead.wave[start:release]
            end = start + plosive.end - plosive.start
            own.append(Stimulus(wave, (start if closure else release, end), window))
        stimuli.append(own)
    steps = [float(ms) for ms in onsets_ms]
    return Continuum("vot", "Voice onset time (ms)", (ends[0], ends[1]), steps, stimuli)


def vowel_path(ends: Sequence[str], steps: int, voices: int) -> Continuum:
    """Make steady vowels between pauses, at equal steps of log frequency."""
    stimuli = []
    for voice in map(make_voice, range(voices)):
        rest, own = sound_of("sil", voice), []
        for each in vowel_continuum(ends[0], ends[1], steps, voice):
            f1, f2, f3 = each.formants[0].tolist()
            sound = replace(
                sound_of(ends[0], voice), formants=(f1, f2, f3), duration=0.1, glide=None
            )
            speech = render([rest, sound, rest], voice, generator(0, "vowel"))
            own.append(Stimulus(speech.wave, speech.intervals[1][:2], speech.intervals[1][:2]))
        stimuli.append(own)
    shares = np.linspace(0, 100, steps).round(1).tolist()
    return Continuum("vowels", "Way along the path (%)", (ends[0], ends[1]), shares, stimuli)


@dataclass(frozen=True)
class Heard:
    """`second` is, at each step, the share of voices in which the second end beats the first.

    `answers` holds each step's commonest answer among all classes. `discrimination` gives, by
    layer, the angle in degrees between neighbouring steps, averaged over the voices.
    """

    continuum: Continuum
    second: list[Estimate]
    answers: list[str]
    discrimination: dict[str, np.ndarray]

    @property
    def boundary(self) -> float | None:
        """Say where the curve first passes one half, if it starts below and ends above."""
        shares, steps = [each.value for each in self.second], self.continuum.steps
        if not shares[0] < 0.5 < shares[-1]:
            return None
        after = next(index for index, share in enumerate(shares) if share >= 0.5)
        return float(np.interp(0.5, shares[after - 1 : after + 1], steps[after - 1 : after + 1]))


def listen(inquiry: Inquiry, continuum: Continuum) -> Heard:
    """Play each stimulus alone. The judge is the model's own output, or else the best probe."""
    encoder, classes = inquiry.encoder, inquiry.tokens.classes
    control, grid = log_mel_encoder(inquiry.pooling), (len(continuum.stimuli), len(continuum.steps))
    # Pooling a phone that grows from step to step would fake a peak of discrimination. A
    # classifier's input, though, is made from the phone's own span.
    heard, rows = [], 1 if encoder.classifies else 2
    for each in track([x for own in continuum.stimuli for x in own], "Listening"):
        spans = np.array([each.phone, each.window])
        heard.append(control.hear(each.wave, spans) | encoder.hear(each.wave, spans[:rows]))
    vectors, compared = (
        {name: torch.stack([x[name][row] for x in heard]).double().numpy() for name in heard[0]}
        for row in (0, -1)
    )
    if encoder.classifies:
        logits = vectors[LOGITS]
        scores = np.stack(
            [logits[:, classes.fold == k].max(1) for k in range(len(classes.scored))], 1
        )
    else:
        layer = inquiry.predicting_layer
        fitted = inquiry.probes[layer][0].fitted.values()
        scores = np.mean([linear(vectors[layer]) for linear in fitted], axis=0)
    first, second = (classes.fold[classes.labels.index(end)] for end in continuum.ends)
    chose, best = (
        (scores[:, second] > scores[:, first]).reshape(grid),
        scores.argmax(1).reshape(grid),
    )
    return Heard(
        continuum,
        [SpeakerJackknife(np.arange(grid[0])).mean(step * 1.0) for step in chose.T],
        [classes.scored[np.bincount(step).argmax()] for step in best.T],
        {name: _angles(compared[name].reshape(*grid, -1)) for name in (LOG_MEL, *encoder.layers)},
    )


def _angles(vectors: np.ndarray) -> np.ndarray:
    unit = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-300)
    chord = np.linalg.norm(np.diff(unit, axis=1), axis=-1)
    return np.degrees(2 * np.arcsin((chord / 2).clip(max=1))).mean(0)
