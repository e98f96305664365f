"""A recording with tiers of labels on one time axis, as plain data."""

from dataclasses import dataclass

import numpy as np

Span = tuple[float, float, str, bool]
"""Its start and end in seconds, its label, and whether it is shaded."""


@dataclass(frozen=True)
class Tier:
    """One row. Neighbours of one `group` stand under that heading.

    The spans of a `reference` tier are buttons, and those of a `sparse` one are too short to hold
    their labels, which then spill over.
    """

    name: str
    spans: list[Span]
    group: str = ""
    reference: bool = False
    sparse: bool = False


@dataclass(frozen=True)
class Timeline:
    """So many `seconds` of its section's tape, from `start` on. It is never shared.

    `spectrogram` is (rows, frames) in bytes, from 0 Hz in its first row to 8 kHz.
    """

    title: str
    start: float
    seconds: float
    spectrogram: np.ndarray
    tiers: list[Tier]
