"""The level that a front end with `features.level=absolute` was fitted at, and speech far off."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phonecnn.corpus.level import Level
from phonecnn.errors import require

# Speakers of read speech differ by about this much, which a few of them may not show.
_LEAST_SD_DB = 3.5
_LEAST_DB, _LEAST_OFFSET = 6.0, 0.2


@dataclass(frozen=True)
class TrainingLevel:
    """The median and spread over `speakers` of their level in dB, and of their offset / RMS."""

    speakers: int
    decibels: float
    decibels_sd: float
    offset: float
    offset_spread: float

    @classmethod
    def of(cls, levels: Sequence[Level]) -> "TrainingLevel":
        """Sum up one level for each speaker, none of them silent."""
        decibels, offsets = _scales(levels)
        offset = float(np.median(offsets))
        spread = float(np.quantile(np.abs(offsets - offset), 0.9))
        return cls(len(levels), float(np.median(decibels)), float(decibels.std()), offset, spread)

    def require_alike(self, levels: Sequence[Level], what: str) -> None:
        """Refuse speakers whose median, or over a tenth of whom, chance does not explain."""
        decibels, offsets = _scales(levels)
        differences, sd = decibels - self.decibels, max(self.decibels_sd, _LEAST_SD_DB)
        advice = (
            "With features.level=absolute, the results would show the recording and not the "
            "speech. Bring the audio to the training level, or train with features.level=relative."
        )
        median, far = np.median(differences), differences[np.abs(differences) > 5 * sd]
        chance = 5 * sd * np.sqrt(1 / len(levels) + 1 / self.speakers)
        shifted = abs(median) > max(chance, _LEAST_DB)
        gap = median if shifted or not len(far) else far[np.abs(far).argmax()]
        require(
            not shifted and 10 * len(far) <= len(levels),
            f"{what.capitalize() if shifted else f'Part of {what}'} is {abs(gap):.0f} dB "
            f"{'louder' if gap > 0 else 'quieter'} than the training speech, which is at "
            f"{self.decibels:.0f} dB of full scale. {advice}",
        )
        unlike = np.abs(offsets - self.offset) > max(2 * self.offset_spread, _LEAST_OFFSET)
        require(
            unlike.mean() <= 0.5,
            f"{what.capitalize()} has a DC offset of {np.median(offsets):.2f} times its RMS, and "
            f"the training speech one of {self.offset:.2f} times. {advice}",
        )


def _scales(levels: Sequence[Level]) -> tuple[np.ndarray, np.ndarray]:
    offset, rms = np.array(levels).T
    return 20 * np.log10(rms), np.abs(offset) / rms
