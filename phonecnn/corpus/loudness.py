"""Where a recording is loud, which is evidence of where it holds speech."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from phonecnn.corpus.level import BLOCK, block_moments, level_from, spans_of, stretches_of
from phonecnn.corpus.records import SAMPLE_RATE, Interval
from phonecnn.phonetics.marks import is_noise, is_silence

SHORTEST_SPEECH = 0.15
"""Seconds of loud audio that a boundary's error, a click or a breath does not explain."""
_RUMBLE = SAMPLE_RATE // 400 + 1


@dataclass
class Loudness:
    """The level over time of a file's channel, or their mix, read when it is first needed.

    The speech's level is that of the `labelled` phones, since a bleep may be far louder.
    """

    path: Path
    channel: int | None
    labelled: Sequence[Interval]

    @cached_property
    def decibels(self) -> np.ndarray:
        """Give each block's level against that of the speech, down to -60 dB."""
        from scipy.ndimage import uniform_filter1d

        stretches = stretches_of(self.path, self.channel)
        # Rumble and hum, which a moving average keeps, can be as strong as the speech.
        moments = block_moments(wave - uniform_filter1d(wave, _RUMBLE) for wave in stretches)
        phones = (x for x in self.labelled if not (is_silence(x.label) or is_noise(x.label)))
        speech = level_from(moments, spans_of(phones)).rms ** 2 or np.inf
        return 10 * np.log10((moments[1] / speech).clip(min=1e-6))

    def loud_seconds(self, start: int, end: int) -> float:
        """Give the time, between two samples, that is about as loud as the speech."""
        inside = self.decibels[-(-start // BLOCK) : end // BLOCK]
        return np.count_nonzero(inside > self._threshold) * BLOCK / SAMPLE_RATE

    @cached_property
    def _threshold(self) -> float:
        """15 dB under the speech, but nearer to it where the background comes that high."""
        heard = self.decibels[self.decibels > -60]
        background = np.quantile(heard, 0.05) if len(heard) else -60
        return float(np.clip(background + 10, -15, -4))
