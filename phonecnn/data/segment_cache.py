"""The spectrograms of a corpus's segments, computed once."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from phonecnn.corpus.level import read_levelled
from phonecnn.corpus.records import Corpus
from phonecnn.data.rows import Rows, write_rows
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
        bounds = np.searchsorted(utterance, np.arange(1, len(corpus.utterances)))
        utterances = track(corpus.utterances, "Computing features")
        for each, own in zip(utterances, np.split(spans, bounds), strict=True):
            waveform = read_levelled(each, front_end.settings.level)
            count, total, squares = moments[speaker_index[each.speaker]]
            if front_end.settings.level == "relative":
                cut = (waveform[start:end] for start, end in own[::_EVERY_NTH])
                products[speaker_index[each.speaker]] += segment_level.products(cut)
            for first in range(0, len(own), _BLOCK):
                block = front_end.segments(waveform, own[first : first + _BLOCK]).contiguous()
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
