"""Means over tokens that can be subtracted from each other, resample by resample."""

from dataclasses import dataclass

import numpy as np

from phonecnn.analysis.accuracy import Estimate, estimate, speaker_weights


@dataclass(frozen=True)
class SpeakerBootstrap:
    """`speaker` (tokens,) names who spoke each token. Every mean uses the same resamples."""

    speaker: np.ndarray

    def means(self, values: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
        """Average `values` (tokens,) over the tokens `among`: the sample, then each resample."""
        names, who = np.unique(self.speaker, return_inverse=True)
        among = np.ones(len(who), dtype=bool) if among is None else among
        weights = np.vstack([np.ones(len(names)), speaker_weights(len(names))])
        totals, counts = (np.bincount(who, x, len(names)) for x in (values * among, among))
        with np.errstate(invalid="ignore"):
            return (weights @ totals) / (weights @ counts)

    def estimate(self, means: np.ndarray, among: np.ndarray | None = None) -> Estimate:
        """Give what `means` gave, or a sum of such, its interval."""
        speakers = np.unique(self.speaker if among is None else self.speaker[among])
        return estimate(means[0], means[1:], len(speakers))

    def mean(self, values: np.ndarray, among: np.ndarray | None = None) -> Estimate:
        return self.estimate(self.means(values, among), among)
