"""Phones of any length, each with the audio around it."""

from dataclasses import replace
from typing import Any

import numpy as np

from phonecnn.data.batches import Batches
from phonecnn.data.context_cache import Windows, cached_frames, number_recordings
from phonecnn.data.module import SpeechData
from phonecnn.data.source import CorpusSource
from phonecnn.errors import require, require_count
from phonecnn.features.context import ANY_LENGTH
from phonecnn.features.framing import span_of_frames
from phonecnn.features.front_end import FrontEnd
from phonecnn.features.settings import FeatureSettings

LOG_MEL = FeatureSettings("mel", window=400, n_fft=512, hop=160, bands=40, compression="log")


class ContextData(SpeechData):
    """Each labelled interval as `frames` frames of its recording, centred on its middle.

    See `marked_windows` for an item. The other keywords are those of `CorpusSource`.
    """

    unit, form = "segments", "context"
    whole_batches = True

    def __init__(
        self,
        features: FeatureSettings = LOG_MEL,
        seed: int = 0,
        batch_size: int = 128,
        per_class: int | None = None,
        frames: int = 32,
        **source: Any,
    ) -> None:
        require_count("data.frames", frames, least=8)
        features = replace(features, hop=features.hop or LOG_MEL.hop)
        assert features.hop
        length = span_of_frames(frames, features.window, features.hop)
        self.front_end = FrontEnd(features, length, ANY_LENGTH)
        super().__init__(*CorpusSource(**source).open(), seed, batch_size, per_class)

    def _prepare(self) -> None:
        utterances = self.corpus.utterances
        utterance, spans, labels = self._intervals()
        path, places, moments = cached_frames(self.corpus, self.front_end)
        training = np.isin([each.speaker for each in utterances], self.splits.train)
        count, squares = moments[training].sum(0)
        require(squares > 1e-9 * count, "The training speakers' audio is silent. Check data.root.")
        self.front_end.scale.fill_((squares / count) ** 0.5)
        windows = Windows(path, self.front_end, spans, places[utterance])
        self._divide(utterance, spans, labels, windows)
        train = self.items["train"]
        self._with_frame_labels = replace(train, store=windows.labelled(train.row, train.label))

        recording = number_recordings(utterances)
        if shared := len(np.intersect1d(recording[training], recording[~training])):
            self.notes.append(
                f"Training and held-out speakers share {shared} of the recordings. Where their "
                "turns meet, one is in the other's context, as audio and never with labels."
            )

    def train_dataloader(self) -> Batches:
        """Give items with a third channel, the training speakers' label for each frame."""
        batches, items = super().train_dataloader(), self._with_frame_labels
        assert self.trainer is not None
        items.store.keep_on(self.trainer.strategy.root_device)
        return replace(batches, items=items)
