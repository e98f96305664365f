"""Phones as spectrograms of one size, prepared as in Kemper (2015)."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from phonecnn.corpus.records import SAMPLE_RATE, LeftOut
from phonecnn.data.module import SpeechData
from phonecnn.data.segment_cache import cached_spectrograms
from phonecnn.data.source import CorpusSource
from phonecnn.errors import require, require_count, require_number
from phonecnn.features.framing import fit_hop, span_of_frames
from phonecnn.features.front_end import FrontEnd
from phonecnn.features.segment_level import fit_weights
from phonecnn.features.settings import FeatureSettings

LONGEST_INPUT_SECONDS = 2


class SegmentData(SpeechData):
    """Each labelled interval, centred in zeros, as a spectrogram of `frames` frames.

    Segments longer than all but `drop_longest` of the training speakers' are left out of every
    split. The other keywords are those of `CorpusSource`.
    """

    unit = form = "segments"

    def __init__(
        self,
        features: FeatureSettings | None = None,
        seed: int = 0,
        batch_size: int = 128,
        per_class: int | None = 500,
        frames: int = 16,
        drop_longest: float = 0.05,
        **source: Any,
    ) -> None:
        require_count("data.frames", frames, least=2)
        require_number("data.drop_longest", drop_longest, least=0, below=1)
        self.features = features or FeatureSettings()
        self.frames, self.drop_longest = frames, drop_longest
        super().__init__(*CorpusSource(**source).open(), seed, batch_size, per_class)

    def _prepare(self) -> None:
        utterances = self.corpus.utterances
        utterance, spans, labels = self._intervals()
        lengths = spans[:, 1] - spans[:, 0]
        training = np.isin([each.speaker for each in utterances], self.splits.train)[utterance]
        self.front_end = self._fit_front_end(lengths[training])

        kept = lengths <= self.front_end.longest
        self._account_for(labels, kept)
        store, moments, products = cached_spectrograms(
            self.corpus, self.front_end, utterance[kept], spans[kept]
        )
        heard = np.isin(self.corpus.speakers, self.splits.train)
        self._fit_normalisation(*moments[heard].sum(0))
        if self.front_end.settings.level == "relative":
            self.front_end.segment_weights = fit_weights(products[heard].sum(0))
        self._divide(utterance[kept], spans[kept], labels[kept], store)

    def _fit_normalisation(self, count: np.ndarray, total: np.ndarray, squares: np.ndarray) -> None:
        """Set the mean training spectrogram, and the one scale that leaves unit variance."""
        mean = total / count
        variance = (squares / count - mean**2).mean()
        require(variance > 1e-12, "The training speakers' audio is silent. Check data.root.")
        self.front_end.mean.copy_(torch.from_numpy(mean))
        self.front_end.scale.fill_(variance**0.5)

    def _fit_front_end(self, lengths: np.ndarray) -> FrontEnd:
        if self.trained:
            return FrontEnd.restore(self.trained[0].describe())
        longest = int(np.quantile(lengths, 1 - self.drop_longest, method="inverted_cdf"))
        require(
            longest <= LONGEST_INPUT_SECONDS * SAMPLE_RATE,
            f"Segments of up to {longest / SAMPLE_RATE:.1f} s would be kept, and the limit is "
            f"{LONGEST_INPUT_SECONDS} s. If they are not phones, name the phone tier with "
            "data.tier. If they are pauses, raise data.drop_longest.",
        )
        window = self.features.window
        needed = fit_hop(longest, window, self.frames)
        hop = self.features.hop or needed
        require(
            hop >= needed,
            f"{self.frames} frames with features.hop={hop} do not cover the longest segment kept. "
            f"Give a hop of at least {needed}, or raise data.frames or data.drop_longest.",
        )
        if hop > window:
            self.notes.append(
                f"The hop ({hop} samples) is longer than the window ({window}), so the network "
                "does not see the audio between frames. More data.frames would close the gaps."
            )
        length = span_of_frames(self.frames, window, hop)
        return FrontEnd(replace(self.features, hop=hop), length, longest)

    def _account_for(self, labels: np.ndarray, kept: np.ndarray) -> None:
        if kept.all():
            return
        names, counts = np.unique(labels[~kept], return_counts=True)
        examples = [f"{names[i]} ({counts[i]})" for i in np.argsort(-counts, kind="stable")[:5]]
        longest = f"{self.front_end.longest * 1000 / SAMPLE_RATE:.0f} ms"
        reason = (
            f"Longer than {longest}, as are the longest {self.drop_longest * 100:g}% of the "
            "training speakers' segments"
        )
        self.method = f"Segments over {longest} were left out: {counts.sum():,} of {len(kept):,}."
        self.left_out.append(LeftOut(reason, int(counts.sum()), self.unit, tuple(examples)))
        if lost := sorted(set(names.tolist()) - set(labels[kept].tolist())):
            self.notes.append(
                f"Every segment of {', '.join(lost)} is too long, so there is no such class. "
                "Lower data.drop_longest to keep some."
            )
