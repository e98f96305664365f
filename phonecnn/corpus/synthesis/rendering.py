"""From sounds to a waveform: glottal pulses and noise through a cascade of resonators.

The resonators are those of Klatt (1980). They are applied to overlapping frames in the frequency
domain, which lets them move every 5 ms with no loop over samples.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phonecnn.corpus.audio import to_samples
from phonecnn.corpus.records import SAMPLE_RATE, Interval
from phonecnn.corpus.synthesis.sounds import SpeechSound
from phonecnn.corpus.synthesis.voices import Voice

HOP = 80
_FFT = 640
_UPPER_FORMANTS = (3500.0, 4500.0, 5500.0, 6500.0)
_BANDWIDTHS = np.array([70.0, 90.0, 130.0, 220.0, 300.0, 450.0, 700.0])
_VOWEL_RMS, _FLOOR_RMS = 0.06, 2e-4
_TRANSITION = to_samples(0.03)
_BURST = to_samples(0.008)
_ASPIRATION = 0.15
_OPENING = to_samples(0.04)
# An open glottis lets the windpipe damp F1. This is its bandwidth then, in Hz.
_OPEN_F1_WIDTH = 300.0


@dataclass(frozen=True)
class Speech:
    """A float32 `wave` at 16 kHz, its phones, and F1 to F3 in Hz at every `HOP`-th sample."""

    wave: np.ndarray
    intervals: tuple[Interval, ...]
    formants: np.ndarray


def render(
    sounds: Sequence[SpeechSound], voice: Voice, rng: np.random.Generator, intonation: float = 0.0
) -> Speech:
    """Render sounds just as they are given; only pitch, breath and F4 upwards are the voice's.

    A sound holds its formants over at least its middle third, and they move to the next sound's
    across the boundary. `intonation` is the share by which the pitch strays; 0 is a monotone.
    """
    edges = [0, *map(to_samples, np.cumsum([sound.duration for sound in sounds]).tolist())]
    intervals = tuple(map(Interval, edges, edges[1:], [sound.label for sound in sounds]))
    length = edges[-1]
    tract = _tract(sounds, intervals, np.arange(length // HOP + 2) * HOP)
    voicing, aspiration, whisper, frication = np.zeros((4, length))
    for sound, (start, end, _) in zip(sounds, intervals, strict=True):
        release = start if sound.vot is None else max(end - to_samples(sound.vot), start)
        if sound.vot is None:
            voicing[start:end] = sound.voicing
        else:
            voicing[start:release] = sound.voicing
            (whisper if sound.open_glottis else aspiration)[release:end] = _ASPIRATION
        if sound.noise and release < end:
            frication[release:end] = _noise(sound, end - release, rng)
    voicing, aspiration = _smooth(voicing), _smooth(aspiration)
    source = voicing * _pulses(voice.pitch, intonation, length, rng)
    source += (aspiration + voice.breath * voicing) * rng.standard_normal(length)
    wave = _VOWEL_RMS * (_resonate(source, tract, voice) + frication)
    if whisper.any():
        source = _smooth(whisper) * rng.standard_normal(length)
        wave += _VOWEL_RMS * _resonate(source, tract, voice, open_glottis=True)
    wave += _FLOOR_RMS * rng.standard_normal(length)
    return Speech(wave.astype(np.float32), intervals, tract[:, :3])


def _tract(
    sounds: Sequence[SpeechSound], intervals: Sequence[Interval], times: np.ndarray
) -> np.ndarray:
    """Give F1, F2, F3 and the damping at each time: `(times, 4)`."""
    knots, values = [], []
    for sound, (start, end, _) in zip(sounds, intervals, strict=True):
        if sound.label == "sil":
            continue
        ramp = min(_TRANSITION, (end - start) // 3)
        if sound.vot is None:
            knots += [start + ramp, end - ramp]
            values += [(*f, sound.damping) for f in (sound.formants, sound.glide or sound.formants)]
        else:
            # Little but F1 passes through a closure, and the formants move from its release.
            release = max(end - to_samples(sound.vot), start + 2)
            knots += [min(start + HOP, release - 2), release - 1, release]
            values += [(*sound.formants, damping) for damping in (8.0, 8.0, sound.damping)]
            if sound.glide:
                knots.append(release + _OPENING)
                values.append((*sound.glide, sound.damping))
    table = np.array(values or [(*sounds[0].formants, 1.0)])
    rising = np.maximum.accumulate(knots or [0])
    return np.stack([np.interp(times, rising, column) for column in table.T], axis=1)


def _pulses(pitch: float, intonation: float, length: int, rng: np.random.Generator) -> np.ndarray:
    """Give a train of band-limited pulses with unit power."""
    knots = np.linspace(0, length, length // 4000 + 2)
    contour = np.linspace(1, -1, len(knots)) + 0.5 * rng.standard_normal(len(knots))
    track = pitch * np.exp(intonation * np.interp(np.arange(length), knots, contour))
    half_phase = np.pi * (np.cumsum(track / SAMPLE_RATE) % 1) + 1e-9
    harmonics = int(SAMPLE_RATE / 2 / track.max())
    # The closed form of a sum of cosines at all harmonics.
    train = np.sin((2 * harmonics + 1) * half_phase) / (2 * np.sin(half_phase)) - 0.5
    return train / np.sqrt(harmonics / 2)


def _noise(sound: SpeechSound, length: int, rng: np.random.Generator) -> np.ndarray:
    centre, width = sound.noise_band
    size = 1 << max(length, 256).bit_length()
    shape = 1 / (1 + ((np.fft.rfftfreq(size, 1 / SAMPLE_RATE) - centre) / width) ** 4)
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(size)) * shape)
    time = np.arange(length)
    if sound.vot is None:
        envelope = np.minimum(np.minimum(time + 1, length - time) / (2 * HOP), 1)
    else:
        envelope = np.exp(-time / _BURST)
    return sound.noise * envelope * noise[:length] / noise.std()


def _smooth(levels: np.ndarray) -> np.ndarray:
    """Spread each step over 4 ms, so that it does not click."""
    total = np.cumsum(np.pad(levels, 32))
    return (total[64:] - total[:-64]) / 64


def _resonate(
    source: np.ndarray, tract: np.ndarray, voice: Voice, open_glottis: bool = False
) -> np.ndarray:
    frames = len(tract)
    upper = np.minimum(np.array(_UPPER_FORMANTS) * voice.scale, 7700)
    centres = np.hstack([tract[:, :3], np.tile(upper, (frames, 1))])
    widths = np.tile(_BANDWIDTHS, (frames, 1))
    widths[:, 1:] *= tract[:, 3:]
    if open_glottis:
        widths[:, 0] = _OPEN_F1_WIDTH
    radii = np.exp(-np.pi * widths / SAMPLE_RATE)
    # A shorter tube has fewer resonances below 8 kHz, so its last one fades.
    radii[:, -1] *= np.clip((1.2 - voice.scale) / 0.2, 0, 1)
    # The first pole is the glottal source's tilt, less what radiation at the lips gives back.
    poles = np.zeros((frames, 2 * len(_BANDWIDTHS) + 2))
    poles[:, :2] = 1, 0 if open_glottis else -0.85
    for radius, centre in zip(radii.T, centres.T, strict=True):
        before = poles.copy()
        feedback = 2 * radius * np.cos(2 * np.pi * centre / SAMPLE_RATE)
        poles[:, 1:] -= feedback[:, None] * before[:, :-1]
        poles[:, 2:] += radius[:, None] ** 2 * before[:, :-2]
    response = 1 / np.fft.rfft(poles, _FFT)
    response /= np.sqrt(np.mean(response.real**2 + response.imag**2, axis=1, keepdims=True))

    padded = np.pad(source, (HOP, frames * HOP - len(source)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * HOP)[::HOP]
    spectra = np.fft.rfft(windows * np.hanning(2 * HOP + 1)[:-1], _FFT)
    pieces = np.fft.irfft(spectra * response, _FFT).reshape(frames, -1, HOP)
    wave = np.zeros((frames + _FFT // HOP, HOP))
    for offset in range(_FFT // HOP):
        wave[offset : offset + frames] += pieces[:, offset]
    return wave.ravel()[HOP : HOP + len(source)]
