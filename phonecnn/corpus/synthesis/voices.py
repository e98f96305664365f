"""Synthetic speakers."""

from dataclasses import dataclass

from phonecnn.seeding import generator

REFERENCE_TRACT = 17.5


@dataclass(frozen=True)
class Voice:
    """A speaker: `pitch` in Hz, vocal `tract` in cm, `tempo` as a factor, `breath` as a level."""

    pitch: float = 120.0
    tract: float = REFERENCE_TRACT
    tempo: float = 1.0
    breath: float = 0.02

    @property
    def scale(self) -> float:
        """The factor on every resonance: a shorter tube resonates higher."""
        return REFERENCE_TRACT / self.tract


def make_voice(index: int, seed: int = 0) -> Voice:
    """Draw a voice: low with a long tract if `index` is even, and high with a short one if odd."""
    rng = generator(seed, "voice", index)
    pitch, tract = ((90, 140), (16.3, 18.3)) if index % 2 == 0 else ((165, 235), (14.5, 16.2))
    return Voice(
        rng.uniform(*pitch), rng.uniform(*tract), rng.uniform(0.9, 1.1), rng.uniform(0.01, 0.05)
    )
