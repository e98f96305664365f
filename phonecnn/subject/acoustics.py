"""What can be measured in each token's own sound: pitch, formants and intensity."""

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType

import numpy as np

from phonecnn.corpus.level import REFERENCE_RMS, read_levelled
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.data.tokens import Tokens
from phonecnn.errors import UserError
from phonecnn.progress import track
from phonecnn.store.cache import cached_folder

HIGH_VOICE = 165
"""The median pitch in Hz above which a speaker gets the higher of the formant `CEILINGS`."""
CEILINGS = (5000, 5500)
_PIECE = 30 * SAMPLE_RATE
_SHORTEST = SAMPLE_RATE // 10
_VERSION = 1


def intensity(tokens: Tokens, chosen: np.ndarray, corpus: str) -> np.ndarray:
    """Give the chosen tokens' mean power in dB above their recording's speech level: (tokens,).

    It is NaN for other tokens, and for digital silence. Like the next two, it is cached under the
    fingerprint of the `corpus`.
    """

    def measure() -> np.ndarray:
        power = np.full(len(tokens), np.nan)
        for own, wave, spans in _pieces(tokens, chosen, "Measuring intensity"):
            power[own] = [wave[start:end].var(dtype=float) for start, end in spans]
        return 10 * np.log10(np.where(power > 1e-15, power, np.nan) / REFERENCE_RMS**2)

    return _cached("intensity", measure, tokens, chosen, corpus)


def pitch(tokens: Tokens, chosen: np.ndarray, corpus: str) -> np.ndarray:
    """Give Praat's pitch in Hz at the chosen tokens' middles, or NaN where it finds none."""
    praat = _praat()

    def measure() -> np.ndarray:
        found = np.full(len(tokens), np.nan)
        for own, wave, spans in _pieces(tokens, chosen, "Measuring pitch"):
            contour = praat.Sound(wave, SAMPLE_RATE).to_pitch()
            found[own] = [contour.get_value_at_time(at) for at in spans.mean(1) / SAMPLE_RATE]
        return found

    return _cached(f"pitch, Praat {praat.PRAAT_VERSION}", measure, tokens, chosen, corpus)


def formants(tokens: Tokens, chosen: np.ndarray, corpus: str) -> np.ndarray:
    """Give Praat's F1 and F2 in Hz at the chosen tokens' middles: (tokens, 2)."""
    praat = _praat()

    def measure() -> np.ndarray:
        pitches, found = pitch(tokens, chosen, corpus), np.full((len(tokens), 2), np.nan)
        voiced, speaker = ~np.isnan(pitches), tokens.speaker
        high = {
            name
            for name in np.unique(speaker[voiced])
            if np.median(pitches[voiced & (speaker == name)]) > HIGH_VOICE
        }
        for own, wave, spans in _pieces(tokens, chosen, "Measuring formants"):
            ceiling = CEILINGS[speaker[own[0]] in high]
            tracks = praat.Sound(wave, SAMPLE_RATE).to_formant_burg(maximum_formant=ceiling)
            middles = spans.mean(1) / SAMPLE_RATE
            found[own] = [[tracks.get_value_at_time(k, at) for k in (1, 2)] for at in middles]
        return found

    return _cached(f"formants, Praat {praat.PRAAT_VERSION}", measure, tokens, chosen, corpus)


def _praat() -> ModuleType:
    try:
        import parselmouth
    except ImportError:
        raise UserError(
            "The targets f0, f1 and f2 are measured by Praat: pip install 'phonecnn[praat]'."
        ) from None
    return parselmouth


def _pieces(tokens: Tokens, chosen: np.ndarray, label: str) -> Iterator[tuple[np.ndarray, ...]]:
    """Give the tokens in each piece of a recording, its samples, and their spans in those."""
    for utterance, piece, own in track(list(tokens.by_piece(chosen, _PIECE)), label):
        wave = read_levelled(utterance, "relative", piece.start, piece.end)
        spans = (tokens.spans[own] - piece.start).clip(0, len(wave))
        yield own, np.pad(wave, (0, max(_SHORTEST - len(wave), 0))), spans


def _cached(
    name: str,
    measure: Callable[[], np.ndarray],
    tokens: Tokens,
    chosen: np.ndarray,
    corpus: str,
) -> np.ndarray:
    def build(folder: Path) -> None:
        np.save(folder / "values.npy", measure())

    which = hashlib.sha256(chosen.tobytes()).hexdigest()
    key = {"version": _VERSION, "measure": name, "corpus": corpus, "tokens": [tokens.digest, which]}
    return np.load(cached_folder("acoustics", key, build) / "values.npy")
