"""A listening experiment on a network: identification and discrimination along a continuum."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch

from phonecnn.analyses.continua.symbols import read_symbols
from phonecnn.corpus.audio import to_samples
from phonecnn.corpus.synthesis.rendering import render
from phonecnn.corpus.synthesis.speaking import CLOSURE, sound_of, vot_continuum, vowel_continuum
from phonecnn.corpus.synthesis.voices import make_voice
from phonecnn.encoders.base import Encoder, TokenBatch
from phonecnn.encoders.log_mel import LOG_MEL, log_mel_encoder
from phonecnn.progress import track
from phonecnn.seeding import generator
from phonecnn.stats.intervals import SHARE, Estimate, SpeakerJackknife
from phonecnn.stats.probes import Probe
from phonecnn.subject.subject import Subject


class Stimulus(NamedTuple):
    """`phone` is the span that is judged. `window` is the same at every step of a voice."""

    wave: np.ndarray
    phone: tuple[int, int]
    window: tuple[int, int]


@dataclass(frozen=True)
class Continuum:
    """`stimuli` has, for each of `voices`, one for each of `steps`.

    `numbers` are those in the names of the user's files.
    """

    name: str
    quantity: str
    ends: tuple[str, str]
    steps: list[float]
    stimuli: list[list[Stimulus]]
    voices: list[str]
    numbers: list[float] = field(default_factory=list)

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
    return Continuum(
        "vot", "Voice onset time (ms)", (ends[0], ends[1]), steps, stimuli, _numbered(voices)
    )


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
    return Continuum(
        "vowels", "Way along the path (%)", (ends[0], ends[1]), shares, stimuli, _numbered(voices)
    )


def _numbered(voices: int) -> list[str]:
    return [f"voice{number}" for number in range(voices)]


class Reader(NamedTuple):
    """What names a step: the "probe" of a layer, or the model's own "output" from that layer."""

    layer: str
    kind: str


@dataclass(frozen=True)
class Heard:
    """What one reader hears along a continuum.

    `heard_as` (voices, steps) holds the answer among all classes, and `margin` the second end's
    score less the first's. `meant` names the ends as they are scored. `discrimination` gives, by
    layer, the angle in degrees between neighbouring steps, averaged over the voices.
    """

    continuum: Continuum
    meant: tuple[str, str]
    heard_as: np.ndarray
    margin: np.ndarray
    discrimination: dict[str, np.ndarray]
    reader: Reader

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

    @cached_property
    def crossovers(self) -> list[float | None]:
        """Say where in each voice the second end first passes the first, in steps from 0.

        There is none unless the first end leads at the first step, and the second at the last.
        """
        found: list[float | None] = []
        for margin in self.margin:
            if np.isfinite(margin).all() and margin[0] < 0 < margin[-1]:
                step = int((margin > 0).argmax())
                found.append(step - float(margin[step] / (margin[step] - margin[step - 1])))
            else:
                found.append(None)
        return found

    @cached_property
    def crossings(self) -> dict[str, float]:
        """Give the crossover in the units of `steps`, for each voice that goes straight across."""
        steps, voices = self.continuum.steps, self.continuum.voices
        direct = np.isin(self.heard_as, self.meant).all(1)
        counts = self.as_meant & direct & (np.diff(self.margin > 0).sum(1) == 1)
        return {
            voice: float(np.interp(at, range(len(steps)), steps))
            for voice, at, counted in zip(voices, self.crossovers, counts, strict=True)
            if counted and at is not None
        }

    @property
    def boundary(self) -> float | None:
        """Give the mean crossing, if most voices have one."""
        if 2 * len(self.crossings) <= len(self.margin):
            return None
        return float(np.mean(list(self.crossings.values())))


def listen(subject: Subject, continuum: Continuum) -> Heard:
    """Give what the model's own classes hear, or else its best probe."""
    best = [] if subject.encoder.output else [subject.probes.best_layer()]
    return listen_by_layer(subject, continuum, {x: subject.probes.of_phones(x) for x in best})[0]


def listen_by_layer(
    subject: Subject,
    continuum: Continuum,
    probes: Mapping[str, Probe],
    symbols: Sequence[str] = (),
) -> list[Heard]:
    """Play each stimulus alone to the phone `probes`, and to any classes of the model's own.

    With the ends' `symbols`, a CTC head reads each layer too. The model's true output comes last.
    """
    encoder, classes = subject.encoder, subject.token_arrays.classes
    control, grid = log_mel_encoder(), (len(continuum.stimuli), len(continuum.steps))

    def batch_of(model: Encoder, stimulus: Stimulus) -> TokenBatch:
        # Pooling a phone that grows from step to step would fake a peak of discrimination. A
        # classifier's input, though, is made from the phone's own span.
        spans = [stimulus.phone, stimulus.window] if model.takes_waveforms else [stimulus.phone]
        return model.batch_of(stimulus.wave, np.array(spans))

    heard, written = [], []
    for stimulus in track([x for own in continuum.stimuli for x in own], "Listening"):
        batch, outputs = batch_of(encoder, stimulus), dict[str, Any]()
        heard.append(
            control.vectors(batch_of(control, stimulus), control.usual, subject.pooling)
            | encoder.vectors(
                batch, encoder.usual, subject.pooling, None, outputs if symbols else None
            )
        )
        if symbols:
            written.append(read_symbols(encoder, batch, symbols, outputs))
    vectors, compared = (
        {name: torch.stack([x[name][row] for x in heard]).double().numpy() for name in heard[0]}
        for row in (0, -1)
    )
    angles = {x: _angles(compared[x].reshape(*grid, -1)) for x in (LOG_MEL, *encoder.layers)}

    scores = {
        Reader(layer, "probe"): np.mean([x(vectors[layer]) for x in probe.fitted.values()], axis=0)
        for layer, probe in probes.items()
    }
    if encoder.output:
        logits = vectors[encoder.output.name]
        folded = [logits[:, classes.fold == k].max(1) for k in range(len(classes.scored))]
        scores[Reader(encoder.output.name, "output")] = np.stack(folded, 1)
    first, second = (classes.fold[classes.labels.index(end)] for end in continuum.ends)
    meant, found = (classes.scored[first], classes.scored[second]), []
    for reader, own in scores.items():
        with np.errstate(invalid="ignore"):  # An end that a probe never met scores -inf.
            margin = (own[:, second] - own[:, first]).reshape(grid)
        answers = np.array(classes.scored)[own.argmax(1)].reshape(grid)
        found.append(Heard(continuum, meant, answers, margin, angles, reader))
    for layer in written[0] if written else ():
        answers, margin = (np.reshape([x[layer][k] for x in written], grid) for k in (0, 1))
        reader = Reader(layer, "output")
        found.append(Heard(continuum, (symbols[0], symbols[1]), answers, margin, angles, reader))
    return found


def _angles(vectors: np.ndarray) -> np.ndarray:
    unit = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-300)
    chord = np.linalg.norm(np.diff(unit, axis=1), axis=-1)
    return np.degrees(2 * np.arcsin((chord / 2).clip(max=1))).mean(0)
