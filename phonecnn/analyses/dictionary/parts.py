"""Which frames fit a dictionary, which choose its names, and which score it."""

from dataclasses import dataclass

import numpy as np

from phonecnn.seeding import generator
from phonecnn.subject.stored_frames import StoredFrames
from phonecnn.subject.subject import Subject

_MOST_CHOOSING, _MOST_SCORED = 200_000, 100_000


@dataclass(frozen=True)
class Parts:
    """Numbers of frames. `choosing` lies within `fitting`. The others are of other speakers."""

    fitting: np.ndarray
    choosing: np.ndarray
    validation: np.ndarray
    held_out: np.ndarray


def token_parts(subject: Subject) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mark the tokens that fit, validate and score. Someone is always left to fit."""
    held_out = subject.judged
    validation = ~held_out & (subject.token_arrays.split == "val")
    validation &= (~held_out & ~validation).any()
    return ~held_out & ~validation, validation, held_out


def frame_parts(subject: Subject, frames: StoredFrames) -> Parts:
    """All but the fit take at most about so many frames, so that memory does not grow with them."""
    fitting, validation, held_out = (np.flatnonzero(x[frames.token]) for x in token_parts(subject))

    # At random, since every second token of a word list may be the same phone.
    lot = generator(subject.seed, "thinning").random(len(subject.token_arrays))

    def thinned(chosen: np.ndarray, most: int) -> np.ndarray:
        return chosen[lot[frames.token[chosen]] * len(chosen) < most]

    scored = (thinned(each, _MOST_SCORED) for each in (validation, held_out))
    return Parts(fitting, thinned(fitting, _MOST_CHOOSING), *scored)
