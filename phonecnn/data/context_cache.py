"""Each recording's frames, stored once, and the windows that are indexed from them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from phonecnn.corpus.audio import read_audio
from phonecnn.corpus.records import Corpus, Utterance
from phonecnn.data.rows import Rows, write_rows
from phonecnn.features.context import count_hops, marked_windows, recording_frames, window_frames
from phonecnn.features.front_end import FrontEnd
from phonecnn.progress import track
from phonecnn.store.cache import cached_folder

UNLABELLED = -1
_VERSION = 1


class Windows(Rows):
    """A window (2, rows, frames) for each segment, cut from a file of whole recordings' frames.

    `spans` (n, 2) are samples in a recording, and `places` (n, 2) hold that recording's first row
    in the file and its number of frames. With `frame_labels`, which has an entry per row of the
    file, a third channel holds each frame's class, or `UNLABELLED`.
    """

    def __init__(
        self,
        path: Path,
        front_end: FrontEnd,
        spans: np.ndarray,
        places: np.ndarray,
        frame_labels: np.ndarray | None = None,
    ) -> None:
        super().__init__(path)
        self.front_end, self.spans, self.places = front_end, spans, places
        self.frame_labels = frame_labels

    def __reduce__(self) -> tuple[Any, ...]:
        return Windows, (self.path, self.front_end, self.spans, self.places, self.frame_labels)

    def take(self, rows: np.ndarray) -> Tensor:
        spans, (first, count) = self.spans[rows], self.places[rows].T[..., None]
        wanted = window_frames(self.front_end, spans)
        nearest = wanted.clip(0, count - 1)
        values = super().take(first + nearest)
        windows = marked_windows(self.front_end, values, spans, nearest == wanted)
        if self.frame_labels is None:
            return windows
        labels = np.where(nearest == wanted, self.frame_labels[first + nearest], UNLABELLED)
        channel = torch.from_numpy(labels).to(windows, non_blocking=True)[:, None, None]
        return torch.cat([windows, channel.expand_as(windows[:, :1])], dim=1)

    def labelled(self, rows: np.ndarray, labels: np.ndarray) -> "Windows":
        """Give the same windows, in which these segments label the frames centred in them."""
        hop = self.front_end.hop
        frame_labels = np.full(len(self._mapped), UNLABELLED, dtype=np.int32)
        bounds = self.places[rows, :1] + count_hops(self.spans[rows] - hop // 2, hop)
        for (first, last), label in zip(bounds.tolist(), labels.tolist(), strict=True):
            frame_labels[first:last] = label
        return Windows(self.path, self.front_end, self.spans, self.places, frame_labels)


def number_recordings(utterances: Sequence[Utterance]) -> np.ndarray:
    """Give each utterance the number of its recording, which an interview's speakers share."""
    numbers: dict[tuple[Path, int | None], int] = {}
    return np.array([numbers.setdefault((u.audio, u.channel), len(numbers)) for u in utterances])


def cached_frames(corpus: Corpus, front_end: FrontEnd) -> tuple[Path, np.ndarray, np.ndarray]:
    """Give the file of all frames, then arrays with an entry per utterance.

    These are the `places` of `Windows`, and the count and summed mean square of the frames in the
    utterance's intervals.
    """
    recording = number_recordings(corpus.utterances)
    order = np.argsort(recording, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(recording[order])) + 1)
    firsts = [corpus.utterances[group[0]] for group in groups]
    counts = np.array([count_hops(each.num_samples, front_end.hop) for each in firsts])

    def blocks(moments: np.ndarray) -> Iterator[np.ndarray]:
        for each, group in zip(track(firsts, "Computing features"), groups, strict=True):
            frames = recording_frames(front_end, read_audio(each.audio, channel=each.channel))
            power = frames.square().mean(1).numpy()
            for index in group:
                for start, end, _ in corpus.utterances[index].intervals:
                    own = power[start // front_end.hop : count_hops(end, front_end.hop)]
                    moments[index] += len(own), own.sum()
            yield frames.numpy()

    def build(folder: Path) -> None:
        moments = np.zeros((len(recording), 2))
        shape = (int(counts.sum()), front_end.shape[0])
        write_rows(folder / "frames.npy", shape, np.float32, blocks(moments))
        np.save(folder / "moments.npy", moments)

    key = {
        "version": _VERSION,
        "corpus": corpus.fingerprint,
        "recordings": recording.tolist(),
        "settings": front_end.cache_key()["settings"],
    }
    folder = cached_folder("context", key, build)
    places = np.stack([counts.cumsum() - counts, counts], axis=1)[recording]
    return folder / "frames.npy", places, np.load(folder / "moments.npy")
