"""Some of the corpus as one tape, with each feature's examples and mean spectrogram in it."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse

from phonecnn.analyses.dictionary.naming import Coded
from phonecnn.corpus.level import read_levelled
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.data.tokens import Tokens
from phonecnn.encoders.log_mel import LOG_MEL, log_mel_encoder
from phonecnn.seeding import derive_seed
from phonecnn.subject.passages import PIECE, evenly_by_speaker

_RANKS = (1.0, 0.9, 0.6, 0.3, 0.05)
"""Where each example stands among the feature's tokens, by their peak activation."""
SIDE_MS = 120
_MARGIN = SIDE_MS * SAMPLE_RATE // 1000


class Firing(NamedTuple):
    """A token in which a feature fires, with its `peak` there."""

    token: int
    strength: str
    peak: float


class Portrait(NamedTuple):
    """A feature's log-mel `spectrogram` (bands, frames), a mean over so many `tokens`."""

    spectrogram: np.ndarray
    tokens: int
    examples: list[Firing]


@dataclass(frozen=True)
class Tape:
    """The `samples` around the `chosen` tokens, which lie at `spans`, and may be heard `around`."""

    samples: np.ndarray
    chosen: np.ndarray
    spans: np.ndarray
    around: np.ndarray

    @classmethod
    def of(cls, tokens: Tokens, seconds: float) -> "Tape":
        """Take so much speech, evenly over the speakers or, if they are many, a random few."""
        order = partial(derive_seed, 0, "tape")
        chosen = evenly_by_speaker(tokens, np.arange(len(tokens)), seconds, order)
        waves, spans, around, done = [], [], [], 0
        for utterance, _, own in tokens.by_piece(chosen, PIECE):
            heard = (tokens.spans[own] + [-_MARGIN, _MARGIN]).clip(0, utterance.num_samples)
            gaps = np.flatnonzero(heard[1:, 0] > heard[:-1, 1]) + 1  # Unlabelled audio stays out.
            for run in np.split(np.arange(len(own)), gaps):
                start, end = int(heard[run, 0].min()), int(heard[run, 1].max())
                waves.append(read_levelled(utterance, "relative", start, end))
                spans.append(tokens.spans[own[run]] + done - start)
                around.append(heard[run] + done - start)
                done += len(waves[-1])
        return cls(np.concatenate(waves), chosen, np.concatenate(spans), np.concatenate(around))

    def portraits(self, coded: Coded, tokens: Tokens) -> list[Portrait | None]:
        """Portray each feature from the chosen tokens' frames, unless it never fires in them."""
        codes, found = coded.codes.tocsc(), list[Portrait | None]()
        who = np.unique(tokens.speaker, return_inverse=True)[1]
        for feature, spectrogram in enumerate(self._spectrograms(coded)):
            own = slice(*codes.indptr[feature : feature + 2])
            token, firsts = np.unique(coded.token[codes.indices[own]], return_index=True)
            if not len(token):
                found.append(None)
                continue
            peaks = np.maximum.reduceat(codes.data[own], firsts)
            found.append(Portrait(spectrogram, len(token), _examples(token, peaks, who[token])))
        return found

    def _spectrograms(self, coded: Coded) -> np.ndarray:
        """Weigh the frames by their activation. One without a time lies in its token's middle."""
        encoder = log_mel_encoder()
        layer = encoder.layer(LOG_MEL)
        assert layer.timing
        with torch.no_grad():
            bands = encoder.recording_frames(self.samples, layer).numpy()
        bands = bands.reshape(len(bands), -1, 2).mean(2)
        starts, ends = self.spans[np.searchsorted(self.chosen, coded.token)].T
        times = starts + np.nan_to_num(coded.place, nan=0.5) * (ends - starts)
        centres = np.rint((times - layer.timing.first) / layer.timing.hop).astype(int)
        side = round(_MARGIN / layer.timing.hop)
        weights = sparse.csr_array(coded.codes.T)
        steps = ((centres + step).clip(0, len(bands) - 1) for step in range(-side, side + 1))
        totals = np.stack([weights @ bands[each] for each in steps], axis=2)
        return totals / weights.sum(1).clip(1e-30)[:, None, None]


def _examples(token: np.ndarray, peaks: np.ndarray, speaker: np.ndarray) -> list[Firing]:
    """Take the token nearest each of `_RANKS`, by a speaker not yet heard if one is near."""
    ranks = np.argsort(np.argsort(peaks, kind="stable")) + 1
    cost, taken = np.zeros(len(token)), []
    for wanted in _RANKS[: len(token)]:
        taken.append(int((np.abs(ranks / len(token) - wanted) + cost).argmin()))
        cost[speaker == speaker[taken[-1]]] += 0.2
        cost[taken[-1]] = np.inf
    falling = sorted(taken, key=lambda index: -ranks[index])
    return [
        Firing(int(token[x]), _strength(ranks[x] / len(token)), float(peaks[x])) for x in falling
    ]


def _strength(rank: float) -> str:
    if rank == 1:
        return "strongest"
    if rank > 2 / 3:
        return "strong"
    return "middling" if rank > 1 / 3 else "weak"
