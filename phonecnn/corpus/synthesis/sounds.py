"""The sounds and words that the synthesiser knows, for a vocal tract of 17.5 cm.

The values are round figures in the range of an American man's speech, not measurements.
"""

from dataclasses import dataclass

Formants = tuple[float, float, float]


@dataclass(frozen=True)
class SpeechSound:
    """One phone to render. Frequencies are in Hz, times in seconds, levels relative to a vowel.

    `formants` are F1 to F3, and a diphthong moves on to `glide`. `noise` is the level of frication
    or of a burst, in the band `noise_band` (centre, width). A plosive is released `vot` seconds
    before its end, where the next sound's voicing starts; its `voicing` is that of its closure.
    `damping` widens the resonances above F1, as the nose does. With `open_glottis`, a plosive's
    aspiration lacks the tilt of voicing and most of F1, as in real speech. Its formants reach any
    `glide` 40 ms after the release, however late voicing starts.
    """

    label: str
    duration: float
    formants: Formants
    voicing: float = 1.0
    glide: Formants | None = None
    noise: float = 0.0
    noise_band: tuple[float, float] = (4000, 2000)
    vot: float | None = None
    damping: float = 1.0
    open_glottis: bool = False


_LIPS, _RIDGE, _VELUM = (250, 900, 2200), (250, 1700, 2650), (250, 2000, 2300)

SOUNDS = {
    sound.label: sound
    for sound in (
        SpeechSound("sil", 0.12, (500, 1500, 2500), voicing=0),
        SpeechSound("iy", 0.12, (280, 2280, 3000)),
        SpeechSound("ih", 0.09, (400, 1950, 2550)),
        SpeechSound("eh", 0.10, (540, 1800, 2480)),
        SpeechSound("ae", 0.14, (680, 1680, 2400)),
        SpeechSound("aa", 0.13, (740, 1120, 2450)),
        SpeechSound("ao", 0.13, (570, 850, 2400)),
        SpeechSound("ah", 0.09, (620, 1250, 2400)),
        SpeechSound("uw", 0.12, (310, 880, 2250)),
        SpeechSound("ow", 0.14, (520, 1000, 2350), glide=(400, 820, 2300)),
        SpeechSound("ay", 0.16, (720, 1200, 2450), glide=(420, 1950, 2550)),
        SpeechSound("aw", 0.16, (720, 1350, 2450), glide=(460, 920, 2350)),
        SpeechSound("w", 0.07, (300, 620, 2150), voicing=0.5),
        SpeechSound("y", 0.07, (250, 2150, 3050), voicing=0.5),
        SpeechSound("l", 0.07, (340, 1080, 2850), voicing=0.55),
        SpeechSound("r", 0.07, (340, 1080, 1450), voicing=0.55),
        SpeechSound("m", 0.08, (260, 1000, 2150), voicing=0.4, damping=3.5),
        SpeechSound("n", 0.07, (260, 1550, 2650), voicing=0.4, damping=3.5),
        SpeechSound("f", 0.10, _LIPS, voicing=0, noise=0.06, noise_band=(4500, 3500)),
        SpeechSound("v", 0.07, _LIPS, voicing=0.2, noise=0.04, noise_band=(4500, 3500), damping=3),
        SpeechSound("s", 0.11, _RIDGE, voicing=0, noise=0.3, noise_band=(5800, 900)),
        SpeechSound("z", 0.09, _RIDGE, voicing=0.2, noise=0.2, noise_band=(5800, 900), damping=3),
        SpeechSound("sh", 0.11, (280, 1850, 2600), voicing=0, noise=0.35, noise_band=(3200, 800)),
        SpeechSound("p", 0.11, _LIPS, voicing=0, noise=0.25, noise_band=(900, 900), vot=0.045),
        SpeechSound("t", 0.11, _RIDGE, voicing=0, noise=0.4, noise_band=(4200, 1200), vot=0.055),
        SpeechSound("k", 0.12, _VELUM, voicing=0, noise=0.4, noise_band=(2100, 450), vot=0.065),
        SpeechSound("b", 0.07, _LIPS, voicing=0.1, noise=0.2, noise_band=(900, 900), vot=0.008),
        SpeechSound("d", 0.07, _RIDGE, voicing=0.1, noise=0.3, noise_band=(4200, 1200), vot=0.013),
        SpeechSound("g", 0.08, _VELUM, voicing=0.1, noise=0.3, noise_band=(2100, 450), vot=0.02),
    )
}

_LEXICON = """
    yes y eh s, no n ow, up ah p, down d aw n, left l eh f t, right r ay t, on aa n, off ao f,
    stop s t aa p, go g ow, sheep sh iy p, wish w ih sh, view v y uw, zoom z uw m, bag b ae g,
    walk w ao k, love l ah v, keys k iy z, mouse m aw s, red r eh d, cash k ae sh, big b ih g,
    wise w ay z, robe r ow b, yam y ae m, dove d ah v, me m iy, calm k aa m, boot b uw t,
    saw s ao, fit f ih t
"""
WORDS = {word: tuple(phones) for word, *phones in map(str.split, _LEXICON.split(","))}
