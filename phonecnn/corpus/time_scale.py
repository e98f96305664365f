"""Labels whose times run on another scale than their audio's, and come out too short.

Those that come out too long pass the audio's end, which `fit_phones` refuses.
"""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from phonecnn.corpus.audio import to_samples
from phonecnn.corpus.labels.tiers import Span, Track
from phonecnn.corpus.level import BLOCK
from phonecnn.corpus.loudness import SHORTEST_SPEECH, Loudness
from phonecnn.corpus.recordings import Recording
from phonecnn.corpus.records import SAMPLE_RATE, Interval
from phonecnn.errors import UserError
from phonecnn.phonetics.marks import is_noise, is_silence

# Frames that were subsampled or taken for half their length, and one usual rate for another.
_FACTORS = (2, 3, 4, 6, 10, 44100 / 16000, 44100 / 8000)
_SMALL_FACTORS = (48000 / 44100, 22050 / 16000, 24000 / 16000)
_ADVICE = (
    "Check the unit of time and the sample rate: a Kaldi chain model needs ali-to-phones "
    "--frame-shift=0.03, and sample counts must be at the audio's own rate."
)
_FEWEST_PHONES = 8
_SHORTEST_MEDIAN_PHONE = 0.055
_FITS, _FITS_BETTER = 0.5, 0.3


def require_time_scale(recording: Recording) -> float | None:
    """Refuse labels that state another length than the audio's, or fit it only when stretched.

    If they stop before the speech does and one recording cannot tell why, give the factor by which
    they fall short, for `require_no_common_factor`.
    """
    seconds = recording.info.num_samples / SAMPLE_RATE
    channels = {track.channel for track in recording.tracks}
    channel = channels.pop() if len(channels) == 1 else None
    in_range = channel is not None and channel < recording.info.channels
    spans = [span for track in recording.tracks for span in track.phones if span.label]
    labelled = [Interval(max(to_samples(a), 0), to_samples(b), label) for a, b, label in spans]
    loudness = Loudness(recording.audio.path, channel if in_range else None, labelled)
    for track in recording.tracks:
        _require_stated_end(track, recording, loudness)
    last = max((span.end for span in spans), default=0)
    if last <= 0 or seconds < 1.07 * last or not _speech_after(last, recording, loudness):
        return None
    as_given = _fit(spans, 1, loudness) if len(spans) >= _FEWEST_PHONES else 0
    if as_given >= _FITS:
        return None
    sparse = sum(span.end - span.start for span in spans) < 0.7 * last
    explained = sparse or any(track.end is not None for track in recording.tracks)
    if len(spans) >= _FEWEST_PHONES:
        factors = [x for x in (*_FACTORS, *_SMALL_FACTORS) if x * last <= seconds + 0.1]
        fit, factor = max((_fit(spans, x, loudness), x) for x in (*factors, seconds / last))
        if fit >= max(_FITS, as_given + _FITS_BETTER):
            if not _beyond_chance(fit, len(spans)):
                return factor
            raise UserError(
                f"{recording.labels.path} has labels up to {last:.2f} s of the {seconds:.2f} s of "
                f"{recording.audio.path}, and they follow its loudness only when their times are "
                f"multiplied by {factor:.3g}. {_ADVICE}"
            )
    return None if explained else seconds / last


def require_no_common_factor(shortfalls: Sequence[tuple[Recording, float]], total: int) -> None:
    """Refuse a corpus of `total` recordings, most of whose labels fall short by a usual factor.

    Of recordings that are equally long, one may well label the same first part, so there the
    phones must also be too short.
    """
    near = [
        (recording, factor)
        for recording, found in shortfalls
        for factor in _FACTORS
        if 0.98 * factor <= found <= 1.08 * factor
    ]
    for factor, count in Counter(factor for _, factor in near).most_common(1):
        alike = [recording for recording, own in near if own == factor]
        spans = [span for each in alike for track in each.tracks for span in track.phones]
        lengths = [span.end - span.start for span in spans if not is_silence(span.label)]
        hurried = bool(lengths) and np.median(lengths) < _SHORTEST_MEDIAN_PHONE
        if 2 * count > total and (hurried or len({each.info for each in alike}) > 1):
            example = alike[0]
            raise UserError(
                f"In {count:,} of the {total:,} recordings, such as {example.audio.path}, the "
                f"labels cover 1/{factor:.3g} of the time, and the sound goes on after them. "
                f"{_ADVICE} If only that part is labelled, give the rest the label spn."
            )


def _require_stated_end(track: Track, recording: Recording, loudness: Loudness) -> None:
    """A converter may end a file at its last label, so a quiet remainder is allowed."""
    seconds = recording.info.num_samples / SAMPLE_RATE
    if not track.end or track.partial or abs(track.end - seconds) <= max(0.2, seconds / 1000):
        return
    if track.end > seconds or _speech_after(track.end, recording, loudness):
        raise UserError(
            f"{recording.labels.path} is for a recording of {track.end:.3f} s, but "
            f"{recording.audio.path} lasts {seconds:.3f} s. Check that the two belong together, "
            "and that the sample rate is right. If the labels are for the first part, extend "
            "their file to the audio's end."
        )


def _speech_after(time: float, recording: Recording, loudness: Loudness) -> bool:
    start, end = to_samples(time), recording.info.num_samples
    long_enough = end - start >= to_samples(SHORTEST_SPEECH)
    return long_enough and loudness.loud_seconds(start, end) >= SHORTEST_SPEECH


def _fit(spans: list[Span], factor: float, loudness: Loudness) -> float:
    """Correlate the audio's level with what the labels lead one to expect, at stretched times."""
    decibels = loudness.decibels.clip(min=-40)
    expected = np.full(len(decibels), np.nan)
    for start, end, label in spans:
        first, last = (max(round(x * factor * SAMPLE_RATE / BLOCK), 0) for x in (start, end))
        expected[first:last] = _sonority(label)
    known = ~np.isnan(expected)
    if known.sum() < _FEWEST_PHONES or not (expected[known].std() and decibels[known].std() > 2):
        return 0
    return float(np.corrcoef(expected[known], decibels[known])[0, 1])


def _beyond_chance(fit: float, phones: int) -> bool:
    """Several factors are tried, and a few phones may fit one of them by luck."""
    return bool(np.arctanh(min(fit, 0.999)) * np.sqrt(phones - 3) > 4)


@lru_cache(maxsize=1024)
def _sonority(label: str) -> float:
    """Guess how loud a label is from its first letter, which serves ARPAbet, SAMPA and the IPA."""
    if is_silence(label) or label.lower().endswith("cl") or label == "epi":
        return 0
    if is_noise(label):
        return np.nan
    letter = unicodedata.normalize("NFD", label).lower().lstrip("ˈˌ'\"")[:1]
    if letter in "aeiou@{ɑɐɒæɛəɜɚɝɪɨɔøœʊʉʌɯɤʏ":
        return 3
    return 2.5 if letter in "lmnrwyjŋɲɹɫʎ" else 1.5
