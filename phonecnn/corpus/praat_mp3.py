"""Labels that were made in Praat on an MP3, whose time there is not that of other decoders.

Praat decodes a Xing header as a frame of silence, ignores the encoder's stated delay, and drops
the first 625 samples and the last frame. A TextGrid states the length that results, to the sample.
"""

from dataclasses import replace

from phonecnn.corpus.labels.tiers import Span, Track
from phonecnn.corpus.recordings import Recording
from phonecnn.corpus.sound_files import Mp3Frames, open_sound
from phonecnn.errors import UserError

_DROPPED = 625
_GRANULE = 576
_ROUNDING, _LONGEST_LAG = 0.0075, 0.25


def in_decoded_time(recording: Recording) -> Recording:
    """Move labels from Praat's time for an MP3 to the audio's own. Give others back as they are."""
    end = max((track.end or 0 for track in recording.tracks), default=0)
    if not end:
        return recording
    with open_sound(recording.audio.path) as sound:
        rate, seconds, mp3 = sound.rate, sound.frames / sound.rate, sound.mp3
    if mp3 and (lag := _praat_lag(end, rate, mp3)) is not None:
        moved = tuple(_moved(track, lag, seconds) for track in recording.tracks)
        return replace(recording, tracks=moved)
    granules = (end * rate + _DROPPED) / _GRANULE
    converted = abs(granules - round(granules)) * _GRANULE < 0.01
    if _ROUNDING < end - seconds < _LONGEST_LAG and (mp3 or converted):
        raise UserError(
            f"{recording.labels.path} is for {end:.3f} s of audio, and {recording.audio.path} "
            f"lasts {seconds:.3f} s. The labels seem to be made on an MP3 in a program that "
            "decodes it with a delay, so all their times would be off. Open the MP3 in that "
            "program, save it as WAV, and use that file."
        )
    return recording


def _praat_lag(end: float, rate: int, mp3: Mp3Frames) -> float | None:
    """Give the seconds by which Praat hears this file later, if `end` is its length there."""
    with_header = mp3.number * mp3.length - _DROPPED, mp3.length + mp3.skipped - _DROPPED
    without = (mp3.number - 1) * mp3.length - _DROPPED, -_DROPPED
    # A program may have rounded it. A length on a grid of 10 ms would then fit by chance.
    digits = range(3, 7) if end != round(end, 2) else ()
    for samples, lag in (with_header,) if mp3.skipped else (with_header, without):
        if abs(end * rate - samples) < 0.01 or end in (round(samples / rate, x) for x in digits):
            return lag / rate
    return None


def _moved(track: Track, lag: float, seconds: float) -> Track:
    def move(spans: list[Span]) -> list[Span]:
        shifted = (Span(start - lag, end - lag, label) for start, end, label in spans)
        return [span._replace(start=max(span.start, 0)) for span in shifted if span.end > 0]

    return track._replace(phones=move(track.phones), words=move(track.words), end=seconds)
