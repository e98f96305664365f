"""A listening experiment on a network: identification and discrimination along a continuum."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch

from phonecnn.corpus.audio import to_samples
from phonecnn.corpus.synthesis.rendering import render
from phonecnn.corpus.synthesis.speaking import CLOSURE, sound_of, vot_continuum, vowel_continuum
from phonecnn.corpus.synthesis.voices import make_voice
from phonecnn.encoders.base import Encoder, Vectors
from phonecnn.encoders.log_mel import LOG_MEL, log_mel_encoder
from phonecnn.progress import track
from phonecnn.seeding import generator
from phonecnn.stats.intervals import SHARE, Estimate, SpeakerJackknife
from phonecnn.subject.subject import Subject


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
        own = []
        for each in vot_continuum(ends[1], [ms / 1000 for ms in onsets_ms], voice, after="ah"):
            start, end, _ = each.intervals[2]
            release = start + to_samples(CLOSURE)
            # Its middle third runs from the release to the latest onset of voicing.
            window = release - longest, release + 2 * longest
            own.append(Stimulus(each.wave, (start if closure else release, end), window))
        stimuli.append(own)
    steps = [float(ms) for ms in onsets_ms]
    return Continuum("vot", "Voice onset time (ms)", (ends[0], ends[1]), steps, stimuli)


def vowel_path(ends: Sequence[str], steps: int, voices: int) -> Continuum:
    """Make vowels at equal steps of log frequency, between b and d.

    Alone, so short a vowel is often taken for a noise in a pause.
    """
    stimuli = []
    for voice in map(make_voice, range(voices)):
        rest, onset, coda = (sound_of(label, voice) for label in ("sil", "b", "d"))
        own = []
        for each in vowel_continuum(ends[0], ends[1], steps, voice):
            f1, f2, f3 = each.formants[0].tolist()
            sound = replace(
                sound_of(ends[0], voice), formants=(f1, f2, f3), duration=0.1, glide=None
            )
            speech = render([rest, onset, sound, coda, rest], voice, generator(0, "vowel"))
            own.append(Stimulus(speech.wave, speech.intervals[2][:2], speech.intervals[2][:2]))
        stimuli.append(own)
    shares = np.linspace(0, 100, steps).round(1).tolist()
    return Continuum("vowels", "Way along the path (%)", (ends[0], ends[1]), shares, stimuli)


@dataclass(frozen=True)
class Heard:
    """What a model hears along a continuum.

    `heard_as` (voices, steps) holds the answer among all classes, and `margin` the second end's
    score less the first's. `meant` names the ends as they are scored. `discrimination` gives, by
    layer, the angle in degrees between neighbouring steps, averaged over the voices.
    """

    continuum: Continuum
    meant: tuple[str, str]
    heard_as: np.ndarray
    margin: np.ndarray
    discrimination: dict[str, np.ndarray]

    @property
    def second(self) -> list[Estimate]:
        """Give, at each step, the share of voices in which the second end beats the first."""
        voices = SpeakerJackknife(np.arange(len(self.margin)))
        return [voices.mean(1.0 * (step > 0), within=SHARE) for step in self.margin.T]

    @property
    def answers(self) -> list[str]:
        """Give each step's commonest answer. An end wins a tie."""
        counts = [Counter(step.tolist()) for step in self.heard_as.T]
        return [max(own, key=lambda x: (own[x], x in self.meant, x)) for own in counts]

    @property
    def as_meant(self) -> np.ndarray:
        """Mark the voices in which both ends are heard as meant."""
        return (self.heard_as[:, [0, -1]] == self.meant).all(1)

    @property
    def crossings(self) -> list[float]:
        """Say where the margin passes zero, in each voice that goes straight from end to end."""
        steps, found = self.continuum.steps, []
        direct = np.isin(self.heard_as, self.meant).all(1)
        for margin in self.margin[self.as_meant & direct]:
            changes = np.flatnonzero(np.diff(margin > 0))
            if len(changes) == 1:
                around = slice(changes[0], changes[0] + 2)
                found.append(float(np.interp(0, margin[around], steps[around])))
        return found

    @property
    def boundary(self) -> float | None:
        """Give the mean crossing, if most voices have one."""
        if 2 * len(self.crossings) <= len(self.margin):
            return None
        return float(np.mean(self.crossings))


def listen(subject: Subject, continuum: Continuum) -> Heard:
    """Play each stimulus alone. The judge is the model's own output, or else the best probe."""
    encoder, classes = subject.encoder, subject.token_arrays.classes
    control, grid = log_mel_encoder(), (len(continuum.stimuli), len(continuum.steps))

    def hear(model: Encoder, stimulus: Stimulus) -> Vectors:
        # Pooling a phone that grows from step to step would fake a peak of discrimination. A
        # classifier's input, though, is made from the phone's own span.
        spans = [stimulus.phone, stimulus.window] if model.takes_waveforms else [stimulus.phone]
        batch = model.batch_of(stimulus.wave, np.array(spans))
        return model.vectors(batch, model.usual, subject.pooling)

    stimuli = [stimulus for own in continuum.stimuli for stimulus in own]
    heard = [hear(control, each) | hear(encoder, each) for each in track(stimuli, "Listening")]
    vectors, compared = (
        {name: torch.stack([x[name][row] for x in heard]).double().numpy() for name in heard[0]}
        for row in (0, -1)
    )
    if encoder.output:
        logits = vectors[encoder.output.name]
        scores = np.stack(
            [logits[:, classes.fold == k].max(1) for k in range(len(classes.scored))], 1
        )
    else:
        layer = subject.best_layer()
        fitted = subject.probes[layer][0].fitted.values()
        scores = np.mean([linear(vectors[layer]) for linear in fitted], axis=0)
    first, second = (classes.fold[classes.labels.index(end)] for end in continuum.ends)
    with np.errstate(invalid="ignore"):  # An end that a probe never met scores -inf.
        margin = (scores[:, second] - scores[:, first]).reshape(grid)
    return Heard(
        continuum,
        (classes.scored[first], classes.scored[second]),
        np.array(classes.scored)[scores.argmax(1)].reshape(grid),
        margin,
        {name: _angles(compared[name].reshape(*grid, -1)) for name in (LOG_MEL, *encoder.layers)},
    )


def _angles(vectors: np.ndarray) -> np.ndarray:
    unit = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-300)
    chord = np.linalg.norm(np.diff(unit, axis=1), axis=-1)
    return np.degrees(2 * np.arcsin((chord / 2).clip(max=1))).mean(0)
