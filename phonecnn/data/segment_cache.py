"""The spectrograms of a corpus's segments, computed once."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from phonecnn.corpus.level import read_levelled
from phonecnn.corpus.records import Corpus
from phonecnn.data.rows import Rows, write_rows
from phonecnn.errors import require
from phonecnn.features import segment_level
from phonecnn.features.front_end import FrontEnd
from phonecnn.progress import track
from phonecnn.store.cache import cached_folder

_VERSION = 4
_BLOCK = 256
_EVERY_NTH = 4


def cached_spectrograms(
    corpus: Corpus, front_end: FrontEnd, utterance: np.ndarray, spans: np.ndarray
) -> tuple[Rows, np.ndarray, np.ndarray]:
    """Give a row per segment, each speaker's moments, and its `segment_level.products`.

    The segments are all those of the corpus that the front end takes, in the corpus's order.
    The moments (speakers, 3, rows, frames) are the count, sum and sum of squares of each cell.
    """
    speaker_index = {speaker: index for index, speaker in enumerate(corpus.speakers)}

    def blocks(moments: np.ndarray, products: np.ndarray) -> Iterator[np.ndarray]:
        bounds = np.searchsorted(utterance, np.arange(len(corpus.utterances) + 1))
        for index, each in enumerate(track(corpus.utterances, "Computing features")):
            waveform = read_levelled(each, front_end.settings.level)
            count, total, squares = moments[speaker_index[each.speaker]]
            if front_end.settings.level == "relative":
                some = spans[bounds[index] : bounds[index + 1] : _EVERY_NTH]
                cut = (waveform[start:end] for start, end in some)
                products[speaker_index[each.speaker]] += segment_level.products(cut)
            for start in range(bounds[index], bounds[index + 1], _BLOCK):
                end = min(start + _BLOCK, bounds[index + 1])
                block = front_end.segments(waveform, spans[start:end]).contiguous()
                count += len(block)
                total += block.sum(0).numpy()
                squares += block.square().sum(0).numpy()
                yield block.numpy()

    def build(folder: Path) -> None:
        moments = np.zeros((len(speaker_index), 3, *front_end.shape))
        products = np.zeros((len(speaker_index), segment_level.TERMS, segment_level.TERMS))
        shape = (len(spans), *front_end.shape)
        write_rows(folder / "spectrograms.npy", shape, np.float32, blocks(moments, products))
        np.save(folder / "moments.npy", moments)
        np.save(folder / "products.npy", products)

    key = {"version": _VERSION, "corpus": corpus.fingerprint, "front_end": front_end.cache_key()}
    folder = cached_folder("segments", key, build)
    moments, products = np.load(folder / "moments.npy"), np.load(folder / "products.npy")
    return Rows(folder / "spectrograms.npy"), moments, products


def fit_normalisation(
    front_end: FrontEnd, moments: np.ndarray, speakers: Sequence[str], train: Sequence[str]
) -> None:
    """Set the mean training spectrogram, and the one scale that leaves unit variance."""
    count, total, squares = moments[np.isin(speakers, train)].sum(0)
    mean = total / count
    variance = (squares / count - mean**2).mean()
    require(variance > 1e-12, "The training speakers' audio is silent. Check data.root.")
    front_end.mean.copy_(torch.from_numpy(mean))
    front_end.scale.fill_(variance**0.5)
