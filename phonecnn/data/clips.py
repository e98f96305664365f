"""Spoken words as one-second clips, prepared as in TensorFlow's `speech_commands` example."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from phonecnn.corpus.audio import read_audio, to_samples
from phonecnn.corpus.keywords.fitting import CLIP, FULL_SCALE, as_int16, loudest_second
from phonecnn.corpus.keywords.reading import LONGEST_CLIP, label_of
from phonecnn.corpus.keywords.silence import noise_stretches
from phonecnn.corpus.level import levelled
from phonecnn.corpus.records import json_digest
from phonecnn.data.augmentation import Augmentation
from phonecnn.data.clip_source import ClipSource
from phonecnn.data.module import SpeechData
from phonecnn.data.rows import Rows, write_rows
from phonecnn.errors import require, require_number
from phonecnn.features.framing import centre_segments
from phonecnn.features.front_end import FrontEnd
from phonecnn.features.settings import FeatureSettings
from phonecnn.progress import track
from phonecnn.seeding import generator
from phonecnn.store.cache import cached_folder

LOG_MEL = FeatureSettings("mel", 480, 512, hop=160, bands=40, compression="log")
_VERSION = 1
_CLIPS_FOR_MEAN = 1024


def stored_clip(waveform: np.ndarray, level: str) -> tuple[np.ndarray, tuple[int, int]]:
    """Give a clip as it is stored, (1, CLIP) int16 centred in zeros, and the span that it holds.

    At a relative `level`, the faintest hiss is as loud as a word. Digital silence becomes such a
    hiss too, or it would be like nothing that the network has heard.
    """
    waveform = levelled(waveform, level)
    if level == "relative" and not waveform.any():
        hiss = generator(0, "digital silence").standard_normal(len(waveform), dtype=np.float32)
        waveform = levelled(hiss, level)
    span = loudest_second(waveform)
    return as_int16(centre_segments(waveform, np.array([span]), CLIP)), span


class ClipData(SpeechData):
    """Each clip as a row of 16-bit samples. The model computes features, after `augmentation`.

    Training shifts a clip by up to `shift_ms` either way, and adds noise to `noise_share` of them
    at a gain of up to `noise_gain`. The other keywords are those of `ClipSource`.
    """

    unit = form = "clips"
    augmentation: Augmentation

    def __init__(
        self,
        features: FeatureSettings = LOG_MEL,
        seed: int = 0,
        batch_size: int = 100,
        per_class: int | None = None,
        shift_ms: float = 100,
        noise_share: float = 0.8,
        noise_gain: float = 0.1,
        **source: Any,
    ) -> None:
        require_number("data.shift_ms", shift_ms, least=0, below=1000)
        require_number("data.noise_share", noise_share, least=0)
        require(noise_share <= 1, f"data.noise_share is {noise_share}. Give a share of at most 1.")
        require_number("data.noise_gain", noise_gain, least=0)
        require(features.window <= CLIP, f"features.window is longer than a clip, {CLIP} samples.")
        self.features = replace(features, hop=features.hop or LOG_MEL.hop)
        self.shift_ms, self.noise_share, self.noise_gain = shift_ms, noise_share, noise_gain
        corpus, splits, self.noise = ClipSource(**source).open()
        super().__init__(corpus, splits, seed, batch_size, per_class)

    def _prepare(self) -> None:
        clips = self.corpus.utterances
        self.front_end = FrontEnd(self.features, CLIP, LONGEST_CLIP)
        labels = np.array([label_of(clip) for clip in clips], dtype=object)
        store, spans = self._cached()
        self._divide(np.arange(len(clips)), spans, labels, store)
        self._fit_normalisation()
        self.augmentation = self._augmentation()
        lengths = np.array([clip.intervals[0].end - clip.intervals[0].start for clip in clips])
        if short := (lengths < CLIP).sum():
            self.notes.append(f"Clips under a second, which are centred in zeros: {short:,}.")
        if long := (lengths > CLIP).sum():
            self.notes.append(f"Longer clips, of which the loudest second is used: {long:,}.")

    def _cached(self) -> tuple[Rows, np.ndarray]:
        clips, noise = self.corpus.utterances, {recording.audio for recording in self.noise}

        def blocks(spans: np.ndarray) -> Iterator[np.ndarray]:
            for index, clip in enumerate(track(clips, "Storing the clips")):
                start, end, _ = clip.intervals[0]
                waveform = read_audio(clip.audio, channel=clip.channel, start=start, end=end)
                if clip.audio in noise:
                    waveform *= generator(0, "silence gain", clip.id).random()
                row, span = stored_clip(waveform, self.features.level)
                spans[index] = np.add(span, start)
                yield row

        def build(folder: Path) -> None:
            spans = np.zeros((len(clips), 2), dtype=np.int64)
            write_rows(folder / "clips.npy", (len(clips), CLIP), np.int16, blocks(spans))
            np.save(folder / "spans.npy", spans)

        chosen = json_digest([clip.id for clip in clips])
        key = {"version": _VERSION, "corpus": self.corpus.fingerprint, "clips": chosen}
        folder = cached_folder("clips", key | {"level": self.features.level}, build)
        return Rows(folder / "clips.npy"), np.load(folder / "spans.npy")

    def _fit_normalisation(self) -> None:
        """One mean for each band, since a word may lie anywhere in time, and one scale."""
        items = self.items["train"]
        drawn = np.sort(generator(0, "mean").permutation(len(items))[:_CLIPS_FOR_MEAN])
        chunks = items.read(drawn).split(16)
        values = torch.cat([self.front_end.spectrogram(each / FULL_SCALE) for each in chunks])
        mean = values.mean(dim=(0, 2))[:, None]
        scale = (values - mean).std()
        require(scale > 1e-4, "The training speakers' audio is silent. Check data.root.")
        self.front_end.mean.copy_(mean)
        self.front_end.scale.copy_(scale)

    def _augmentation(self) -> Augmentation:
        recorded = (
            read_audio(each.audio, channel=each.channel, end=each.intervals[0].end)
            for each in noise_stretches(self.noise, "train")
        )
        waves = [as_int16(self.front_end.levelled(wave)) for wave in recorded]
        if not waves and self.noise_share and self.noise_gain:
            self.notes.append("No noise is added: no _background_noise_ recording lasts a second.")
        lengths = torch.tensor([len(wave) for wave in waves], dtype=torch.int64)
        stretches = torch.stack([lengths.cumsum(0) - lengths, lengths - CLIP + 1], dim=1)
        noise = torch.from_numpy(np.concatenate([np.zeros(0, np.int16), *waves]))
        shift = to_samples(self.shift_ms / 1000)
        return Augmentation(shift, self.noise_share, self.noise_gain, noise, stretches)
