"""Angles between filters, and unrelated filters like them to compare those angles with."""

from collections.abc import Callable
from itertools import product

import numpy as np

Shifts = tuple[int, int]
"""The largest shift to try, in rows and in frames."""


def angles(one: np.ndarray, other: np.ndarray, shifts: Shifts = (0, 0)) -> np.ndarray:
    """Give the angles in degrees between filters (..., n, rows, frames) and (..., m, rows, frames).

    With `shifts`, each is the smallest over shifts of one filter against the other in a plane of
    zeros. A filter of zeros is at 90 degrees to all. The result is (..., n, m).
    """
    one, other = _unit(one), _unit(other)
    rows, frames = one.shape[-2:]
    padded = np.pad(one, [(0, 0)] * (one.ndim - 2) + [(shift, shift) for shift in shifts])
    columns = other.reshape(*other.shape[:-2], -1).swapaxes(-1, -2)
    best = np.array(-1.0)
    for row, frame in product(*(range(2 * shift + 1) for shift in shifts)):
        moved = padded[..., row : row + rows, frame : frame + frames]
        best = np.maximum(best, moved.reshape(*one.shape[:-2], -1) @ columns)
    return np.degrees(np.arccos(best.clip(-1, 1)))


def random_phases(filters: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
    """Give (draws, n, rows, frames) with each filter's amplitude spectrum and phases of noise."""
    noise = np.fft.rfft2(rng.standard_normal((draws, *filters.shape)))
    spectra = np.abs(np.fft.rfft2(filters)) * noise / np.abs(noise)
    return np.fft.irfft2(spectra, filters.shape[-2:])


def random_mirrors(filters: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
    """Give (draws, n, rows, frames), each negated and reversed along each axis by a coin's toss.

    Random phases treat a filter as periodic and spread it over its whole area, so that unrelated
    smooth filters lie nearer to each other than their null. This null is exact for independent
    filters from any source that has no preferred sign or direction.
    """
    forms = np.stack([np.flip(filters, axes) for axes in ((), (1,), (2,), (1, 2))])
    forms = np.concatenate([forms, -forms])
    return forms[rng.integers(len(forms), size=(draws, len(filters))), np.arange(len(filters))]


def around_the_mean(filters: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
    """Give `random_mirrors` of only what each filter has beside the mean of all.

    Filters that share a pattern, such as a positive mean, all lie near each other.
    """
    filters = _unit(filters)
    common = _unit(filters.mean(axis=0))

    def along(values: np.ndarray) -> np.ndarray:
        return (values * common).sum((-2, -1), keepdims=True) * common

    rest = filters - along(filters)
    mirrored = random_mirrors(rest, draws, rng)
    lengths = np.linalg.norm(rest, axis=(-2, -1), keepdims=True)
    return along(filters) + lengths * _unit(mirrored - along(mirrored))


def dealt_anew(filters: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
    """Give the filters in random orders. This is exact if all networks draw from one stock."""
    return filters[rng.permuted(np.tile(np.arange(len(filters)), (draws, 1)), axis=1)]


NULLS: dict[str, Callable[[np.ndarray, int, np.random.Generator], np.ndarray]] = {
    "phases": random_phases,
    "mirrors": random_mirrors,
    "common": around_the_mean,
    "dealt": dealt_anew,
}
"""Each is given the filters of all the networks compared, one network after another."""


def _unit(filters: np.ndarray) -> np.ndarray:
    norms = np.sqrt(np.square(filters, dtype=np.float64).sum((-2, -1), keepdims=True))
    return filters / np.where(norms > 0, norms, 1)
