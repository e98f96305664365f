"""Phone strings, steady vowels and continua, spoken by a synthetic voice."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phonecnn.corpus.synthesis.rendering import Speech, render
from phonecnn.corpus.synthesis.sounds import SOUNDS, Formants, SpeechSound
from phonecnn.corpus.synthesis.voices import Voice
from phonecnn.errors import require, require_choice, require_count
from phonecnn.seeding import generator

CLOSURE = 0.05


def sound_of(label: str, voice: Voice) -> SpeechSound:
    """Give a phone's target for a voice's vocal tract and tempo."""
    require_choice("A synthetic phone", label, SOUNDS)
    sound = SOUNDS[label]
    centre, width = sound.noise_band
    return replace(
        _shifted(sound, np.full(3, voice.scale)),
        duration=sound.duration / voice.tempo,
        noise_band=(centre * voice.scale, width),
    )


def speak(phones: Sequence[str], voice: Voice, seed: int = 0, variation: float = 1.0) -> Speech:
    """Speak phones such as `WORDS["stop"]`. With `variation=0` each is exactly its target.

    At 1, tokens vary with a standard deviation of 3% in each formant, 12% in duration and voice
    onset time, and 15% in level, and the pitch falls and strays.
    """
    require(phones, "There are no phones to speak.")
    rng = generator(seed, "speak")
    sounds = []
    for label in phones:
        spread = variation * np.array([0.03, 0.03, 0.03, 0.12, 0.15])
        factors = np.exp(spread * rng.standard_normal(5))
        sound = _shifted(sound_of(label, voice), factors[:3])
        stretch, level = factors[3:].tolist()
        sounds.append(
            replace(
                sound,
                duration=sound.duration * stretch,
                vot=None if sound.vot is None else sound.vot * stretch,
                voicing=sound.voicing * level,
                noise=sound.noise * level,
            )
        )
    return render(sounds, voice, rng, intonation=0.08 * variation)


def vowel(
    formants: Formants, voice: Voice, duration: float = 0.12, label: str = "ah", seed: int = 0
) -> Speech:
    """Make a steady vowel with exactly these formants in Hz, at the voice's pitch."""
    return render([SpeechSound(label, duration, formants)], voice, generator(seed, "vowel"))


def vowel_continuum(
    first: str, last: str, steps: int, voice: Voice, duration: float = 0.12, seed: int = 0
) -> list[Speech]:
    """Make vowels at equal steps of log frequency, each labelled as the nearer end."""
    require_count("The number of steps", steps, least=2)
    path = np.geomspace(sound_of(first, voice).formants, sound_of(last, voice).formants, steps)
    return [
        vowel((f1, f2, f3), voice, duration, first if 2 * step < steps else last, seed)
        for step, (f1, f2, f3) in enumerate(path.tolist())
    ]


def vot_continuum(
    plosive: str,
    onsets: Sequence[float],
    voice: Voice,
    before: str = "aa",
    seed: int = 0,
    after: str | None = None,
) -> list[Speech]:
    """Make `sil plosive vowel sil` for each voice onset time in seconds; all else stays the same.

    The plosive comes `before` one vowel, and may come `after` another. Its closure is silent and
    lasts 50 ms, and voicing starts where its interval ends. A negative time gives that much voicing
    before the release.
    """
    stop, rest, following = (sound_of(label, voice) for label in (plosive, "sil", before))
    require(stop.vot is not None, f"{plosive!r} is not a plosive.")
    leading, syllables = [rest, sound_of(after, voice)] if after else [rest], []
    for onset in onsets:
        lag, lead = max(onset, 0), max(-onset, 0)
        closure = max(CLOSURE, lead)
        quiet = replace(stop, duration=closure - lead, voicing=0, noise=0, vot=0.0)
        # A burst needs some samples even where voicing starts with it.
        lag = max(lag, 0.001)
        released = replace(stop, duration=lead + lag, voicing=0.1, vot=lag)
        released = replace(released, glide=following.formants, open_glottis=True)
        speech = render([*leading, quiet, released, following, rest], voice, generator(seed, "vot"))
        *first, held, burst, nucleus, last = speech.intervals
        intervals = *first, held._replace(end=burst.end), nucleus, last
        syllables.append(replace(speech, intervals=intervals))
    return syllables


def _shifted(sound: SpeechSound, factors: np.ndarray) -> SpeechSound:
    def shift(formants: Formants) -> Formants:
        f1, f2, f3 = (factors * formants).tolist()
        return f1, f2, f3

    return replace(sound, formants=shift(sound.formants), glide=sound.glide and shift(sound.glide))
