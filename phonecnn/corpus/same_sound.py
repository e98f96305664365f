"""Finding the recordings that are one sound, though louder, resampled or compressed."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from phonecnn.corpus.audio import read_audio, to_samples
from phonecnn.corpus.labels.tiers import Span
from phonecnn.corpus.records import SAMPLE_RATE

_LONGEST = 2 * SAMPLE_RATE
_SHORTEST = SAMPLE_RATE // 10
# Telephone speech and MP3 at any rate keep this band.
_LOW, _HIGH, _BANDS = 200, 3400, 16
_NEIGHBOURS, _FEW = 5, 100
# Two people who say the same reach 0.25, and MP3 at a low rate keeps 0.8.
_LEAST_COHERENCE = 0.4
_TIMES = 8
TOLERANCE = 0.025
"""Seconds by which a boundary may move when labels are rounded, or made again."""


class Excerpt(NamedTuple):
    """The samples of a file that are compared."""

    path: Path
    channel: int | None
    start: int
    end: int

    @classmethod
    def of(cls, path: Path, channel: int | None, speech: Sequence[Span]) -> "Excerpt":
        start = max(to_samples(speech[0].start), 0)
        return cls(path, channel, start, min(to_samples(speech[-1].end), start + _LONGEST))

    def read(self) -> np.ndarray:
        wave = read_audio(self.path, channel=self.channel, start=self.start, end=self.end)
        return (wave - wave.mean()) * np.hanning(len(wave)) if len(wave) else wave


Timbre = Callable[[Excerpt], list[float]]


def rhythm(speech: Sequence[Span]) -> list[float]:
    """Give the ends of up to eight of the phones, in seconds since the first one began."""
    last = len(speech) - 1
    chosen = sorted({round(step * last / (_TIMES - 1)) for step in range(_TIMES)})
    return [round(speech[index].end - speech[0].start, 3) for index in chosen]


def with_a_twin(rhythms: Sequence[list[float]]) -> list[int]:
    """Give the indices of the rhythms that another one equals, to within `TOLERANCE`."""
    from scipy.spatial import KDTree

    alike = defaultdict(list)
    for index, each in enumerate(rhythms):
        alike[tuple(each)].append(index)
    points = np.array(list(alike))
    nearest = KDTree(points).query(points, k=2, p=np.inf, distance_upper_bound=TOLERANCE)[0][:, 1]
    twins = zip(alike.values(), np.isfinite(nearest), strict=True)
    return [index for indices, near in twins if near or len(indices) > 1 for index in indices]


def timbre(excerpt: Excerpt) -> list[float]:
    """Give the log energy in each band, less their mean. A gain or a short delay leaves it."""
    wave = excerpt.read()
    if len(wave) < _SHORTEST:
        return [0.0] * _BANDS
    power = np.abs(np.fft.rfft(wave)[_band(len(wave))]) ** 2
    starts = np.arange(_BANDS) * len(power) // _BANDS
    energy = np.log(np.add.reduceat(power, starts) + 1e-20)
    return (energy - energy.mean()).round(3).tolist()


def same_sounds(
    excerpts: Sequence[Excerpt], owners: Sequence[object], timbre_of: Timbre
) -> Iterator[tuple[int, int]]:
    """Give pairs of excerpts that are one sound, and have different owners."""
    for one, other in _candidates(excerpts, timbre_of):
        if owners[one] == owners[other]:
            continue
        if coherence(excerpts[one].read(), excerpts[other].read()) > _LEAST_COHERENCE:
            yield one, other


def coherence(one: np.ndarray, other: np.ndarray) -> float:
    """Give the peak of the whitened cross-correlation: 1 for a copy, near 0 for another sound."""
    if min(len(one), len(other)) < _SHORTEST:
        return 0.0
    size = 1 << (len(one) + len(other)).bit_length()
    band = _band(size)
    cross = (np.fft.rfft(one, size) * np.fft.rfft(other, size).conj())[band]
    # The envelope of the correlation, since a delay need not be a whole number of samples.
    envelope = np.abs(np.fft.ifft(cross / (np.abs(cross) + 1e-30), size))
    return float(envelope.max() * size / len(cross))


def _candidates(excerpts: Sequence[Excerpt], timbre_of: Timbre) -> list[tuple[int, int]]:
    """Among many, try only those that are far nearer in timbre than the next few."""
    if len(excerpts) <= _NEIGHBOURS:
        return list(combinations(range(len(excerpts)), 2))
    from scipy.spatial import KDTree

    points, first, group = np.unique(
        [timbre_of(each) for each in excerpts], axis=0, return_index=True, return_inverse=True
    )
    pairs = {(int(first[at]), index) for index, at in enumerate(group) if first[at] != index}
    # An approximate search, because an exact one in 16 dimensions compares all pairs.
    distances, nearest = KDTree(points).query(points, k=_NEIGHBOURS + 1, eps=3)
    close = distances[:, 1:] < 0.6 * distances[:, -1:]
    close[:, 0] |= 1 < len(points) <= _FEW
    for row, column in zip(*np.nonzero(close), strict=True):
        one, other = sorted(first[[row, nearest[row, column + 1]]].tolist())
        pairs.add((one, other))
    return sorted(pairs)


def _band(size: int) -> slice:
    return slice(_LOW * size // SAMPLE_RATE, _HIGH * size // SAMPLE_RATE)
