"""Single frames of MFCCs, prepared as in ten Bosch & Boves (2018)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from phonecnn.corpus.audio import read_audio
from phonecnn.corpus.records import LeftOut, Utterance
from phonecnn.data.batches import Batches
from phonecnn.data.module import SpeechData
from phonecnn.data.rows import Rows, write_rows
from phonecnn.data.source import CorpusSource
from phonecnn.errors import require, require_count
from phonecnn.features.framing import count_frames
from phonecnn.features.front_end import FrontEnd
from phonecnn.features.settings import FeatureSettings
from phonecnn.progress import track
from phonecnn.seeding import generator
from phonecnn.store.cache import cached_folder

MFCC = FeatureSettings("mfcc", 400, 512, hop=160, bands=40, coefficients=13, compression="log")
_VERSION = 1
_WATCHED_FRAMES = 4096


@dataclass
class Iterations:
    """An epoch's batches, each as the positions that it takes of `FrameData.training_frames`."""

    count: int
    draw: Callable[[], list[Any]]

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Tensor | slice]:
        yield from self.draw()


class FrameData(SpeechData):
    """Each frame whose centre lies in a labelled interval, minus the mean of its utterance's.

    An item's span is that of its phone. Training uses one fixed draw of `max_frames` frames, for
    `iterations` steps an epoch: all of them in each step, or a fresh `batch_size` of them. The
    other keywords are those of `CorpusSource`.
    """

    unit = form = "frames"

    def __init__(
        self,
        features: FeatureSettings = MFCC,
        seed: int = 0,
        max_frames: int | None = 8192,
        iterations: int = 20,
        batch_size: int | None = None,
        **source: Any,
    ) -> None:
        if max_frames is not None:
            require_count("data.max_frames", max_frames, least=2)
        require_count("data.iterations", iterations)
        self.features = replace(features, hop=features.hop or MFCC.hop)
        self.max_frames, self.iterations = max_frames, iterations
        self.full_batch = batch_size is None
        size = _WATCHED_FRAMES if batch_size is None else batch_size
        super().__init__(*CorpusSource(**source).open(), seed, size, per_class=None)

    def draw(self, split: str, count: int | None, purpose: str) -> Tensor:
        """Give up to `count` random frames of a split, (n, coefficients)."""
        return self.items[split].read(self._drawn(split, count, purpose))

    def training_frames(self) -> Tensor:
        return self.draw("train", self.max_frames, "training")

    def train_dataloader(self) -> Iterations:  # type: ignore[override]
        count = len(self._drawn("train", self.max_frames, "training"))

        def batches() -> list[Any]:
            if self.full_batch:
                return [slice(None)] * self.iterations
            assert self.trainer is not None
            random = generator(self.seed, "frame batches", self.trainer.current_epoch)
            size = min(self.batch_size, count)
            drawn = [random.choice(count, size, replace=False) for _ in range(self.iterations)]
            return list(torch.from_numpy(np.array(drawn)).to(self.trainer.strategy.root_device))

        return Iterations(self.iterations, batches)

    def _whole(self, split: str) -> Batches:
        """One batch is enough to watch training. The analyses read the frames that they need."""
        chosen = self._drawn(split, _WATCHED_FRAMES, "watching")
        return Batches(self.items[split], lambda: chosen, _WATCHED_FRAMES)

    def _drawn(self, split: str, count: int | None, purpose: str) -> np.ndarray:
        total = len(self.items[split])
        random = generator(self.seed, "frames", split, purpose)
        return np.sort(random.choice(total, min(count or total, total), replace=False))

    def _prepare(self) -> None:
        self.front_end = FrontEnd(self.features, self.features.window)
        utterances = self.corpus.utterances
        found = [self._labelled_frames(each) for each in utterances]
        offsets = np.cumsum([0] + [len(each.intervals) for each in utterances[:-1]])
        token = np.concatenate([own + at for (_, own), at in zip(found, offsets, strict=True)])
        require(len(token), "No frame lies in a labelled interval. Lower features.window.")
        utterance, spans, labels = self._intervals()
        if missed := len(spans) - len(np.unique(token)):
            self.left_out.append(LeftOut("No frame has its centre in them", missed, "segments"))
        store = self._cached([frames for frames, _ in found])
        self._divide(utterance[token], spans[token], labels[token], store)
        frames, total = self.training_frames(), len(self.items["train"])
        require(frames.std(dim=0).max() > 1e-4, "The training audio is silent. Check data.root.")
        if len(frames) < total:
            self.notes.append(
                f"{'The controls use' if self.trained else 'Training uses'} {len(frames):,} of the "
                f"{total:,} training frames, drawn at random (data.max_frames)."
            )

    def _labelled_frames(self, utterance: Utterance) -> tuple[np.ndarray, np.ndarray]:
        """Give the numbers of the frames that have a label, and the interval of each."""
        window, hop = self.features.window, self.front_end.hop
        centres = np.arange(count_frames(utterance.num_samples, window, hop)) * hop + window // 2
        starts = np.array([interval.start for interval in utterance.intervals] + [np.inf])
        own = np.searchsorted([interval.end for interval in utterance.intervals], centres, "right")
        frames = np.flatnonzero(starts[own] <= centres)
        return frames, own[frames]

    def _cached(self, chosen: list[np.ndarray]) -> Rows:
        def blocks() -> Iterator[np.ndarray]:
            utterances = track(self.corpus.utterances, "Computing features")
            for each, frames in zip(utterances, chosen, strict=True):
                if len(frames):
                    waveform = read_audio(each.audio, channel=each.channel)
                    yield self.front_end.centred_frames(waveform, frames).numpy()

        def build(folder: Path) -> None:
            shape = (sum(map(len, chosen)), self.front_end.shape[0])
            write_rows(folder / "frames.npy", shape, np.float32, blocks())

        key = {"corpus": self.corpus.fingerprint, "front_end": self.front_end.cache_key()}
        return Rows(cached_folder("frames", key | {"version": _VERSION}, build) / "frames.npy")
