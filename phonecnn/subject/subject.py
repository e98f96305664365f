"""A model and a corpus, with their activations computed once and shared by all analyses."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
import torch

from phonecnn.corpus.level import read_levelled
from phonecnn.corpus.records import Corpus
from phonecnn.data.items import Items
from phonecnn.data.module import SpeechData
from phonecnn.data.tokens import Tokens
from phonecnn.encoders.base import Edits, Encoder
from phonecnn.encoders.log_mel import LOG_MEL, log_mel_encoder
from phonecnn.errors import require, require_choice
from phonecnn.layers.layer import Layer, layer_names
from phonecnn.layers.modes import analysing
from phonecnn.models.new_audio import Audio, as_levelled
from phonecnn.stats.folds import Folds
from phonecnn.stats.intervals import FEWEST_SPEAKERS
from phonecnn.stats.target import Target
from phonecnn.subject.activations import stored_activations, tracked
from phonecnn.subject.control_sample import control_sample
from phonecnn.subject.options import POOLINGS, USUAL_FEATURES, ProbeSettings
from phonecnn.subject.passages import Passages
from phonecnn.subject.predictions import predictions
from phonecnn.subject.probing import LayerProbes
from phonecnn.subject.shortage import shortage
from phonecnn.subject.splitting import Splitter
from phonecnn.subject.targets import TargetFinder
from phonecnn.subject.token_table import token_rows

if TYPE_CHECKING:
    import pandas as pd


@dataclass(eq=False, repr=False)
class Subject:
    """An encoder on a corpus. Every array with a row per token is in the order of `tokens`.

    The speakers of `split` are scored. One that scores "val", as during training, has no tokens of
    the test speakers. `reading` holds the `data.*` options with which the corpus was read, and
    `options` those that `phonecnn.open` was given. `variant` says how the model has been altered,
    and `rows` which of the corpus's tokens it keeps, if not all.
    """

    encoder: Encoder
    data: SpeechData
    split: str = "test"
    probing: ProbeSettings = field(default_factory=ProbeSettings)
    pooling: str = "middle_third"
    seed: int = 0
    cache: bool = True
    reading: Mapping[str, Any] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    variant: str = ""
    rows: np.ndarray | None = None
    _stored: dict[tuple[str, str, str], ChainMap[str, np.ndarray]] = field(default_factory=dict)
    _found: dict[tuple[str, str], Target] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_choice("pooling", self.pooling, POOLINGS)
        if self.corpus.format == "clips":  # Layers are averaged over a clip, and so is the control.
            self.pooling = "whole"

    def __repr__(self) -> str:
        return (
            f"{self.encoder.name} on {len(self.token_arrays):,} tokens of "
            f"{len(self.corpus.speakers)} speakers. Layers: {', '.join(self.layers)}."
        )

    @property
    def corpus(self) -> Corpus:
        return self.data.corpus

    @property
    def layers(self) -> list[str]:
        return list(self.encoder.layers)

    @cached_property
    def token_arrays(self) -> Tokens:
        whole = Tokens.of(self.data, ("train", "val", "test")[: 2 if self.split == "val" else 3])
        return whole if self.rows is None else whole.at(self.rows)

    @cached_property
    def tokens(self) -> "pd.DataFrame":
        """Give the table `tokens.csv`. Its predictions take a pass of the model, and its probes."""
        import pandas as pd

        return pd.DataFrame(token_rows(self.token_arrays, self.corpus.root, predictions(self)))

    @property
    def items(self) -> Items:
        """Give the scored split as the data module stores it, which may be frame by frame."""
        return self.data.items[self.split]

    @cached_property
    def folds(self) -> Folds:
        """Say which speakers fit a probe, and which are `scored`."""
        return self.splitter.usual()

    @property
    def splitter(self) -> Splitter:
        named = self.reading.get(f"{self.split}_speakers") is not None
        heard = self.encoder.model is not None
        return Splitter(self.token_arrays, self.split, self.probing.folds, named, heard)

    @property
    def finder(self) -> TargetFinder:
        tokens = self.token_arrays
        unheard = (tokens.split == self.split) | (self.encoder.model is None)
        return TargetFinder(tokens, self.corpus, self.reading, unheard)

    def target(self, name: str) -> Target:
        """Give anything that `probes.targets` takes: classes, or numbers."""
        if (name, self.split) not in self._found:
            self._found[name, self.split] = self.finder.find(name)
        return self._found[name, self.split]

    @cached_property
    def targets(self) -> list[Target]:
        """Give `probes.targets`, the phones first, each with its folds.

        A usual one is left out if it cannot be scored, and any other is refused.
        """
        found = []
        for name in self.probing.asked:
            unasked = name == "speaker" and self.probing.targets is None
            if unasked and not self.finder.has_recordings_to_spare:
                continue
            target = self.splitter.with_folds(self.target(name))
            reason = shortage(target, self.folds)
            require(not reason or unasked or name in USUAL_FEATURES, str(reason))
            found += [] if reason else [target]
        return found

    @property
    def cached_under(self) -> str | None:
        """Give the corpus's fingerprint, if the model's values are to be kept in the cache."""
        cached = self.cache and self.encoder.costly and not self.encoder.edits
        return self.corpus.fingerprint if cached else None

    def activations(self, layer: str | int | Layer, pooling: str | None = None) -> np.ndarray:
        """Give a layer's vector for each token, (tokens, units), as read-only float32.

        `pooling` is "middle_third", "centre" or "whole". One pass gives all of `layers`.
        """
        encoder, pooling = self.encoder, pooling or self.pooling
        require_choice("pooling", pooling, POOLINGS)
        wanted = encoder.layer(layer)
        of_words = ["whole"] * ("word" in self.probing.asked and wanted in encoder.usual)
        heard = self.split if self.rows is None else self.token_arrays.digest
        stored = {
            each: self._stored.setdefault((self.variant, heard, each), ChainMap())
            for each in (pooling, *of_words)
        }
        if wanted.name not in stored[pooling]:
            with analysing(encoder.network, self.seed, "activations"):
                found = stored_activations(
                    encoder,
                    encoder.usual if wanted in encoder.usual else [wanted],
                    self.token_arrays,
                    [each for each in stored if wanted.name not in stored[each]],
                    corpus=self.cached_under,
                )
            for each, vectors in found.items():
                stored[each].maps.append(cast(Any, vectors))
        return stored[pooling][wanted.name]

    def frames(self, audio: Audio, layer: str | int, sample_rate: int | None = None) -> np.ndarray:
        """Give a layer's (frames, units) for a file, or for samples with their `sample_rate`.

        The file may be named as in `tokens`. `encoder.layer(layer).timing` has the frames' times.
        """
        encoder, waveform = self.encoder, self.waveform(audio, sample_rate)
        with analysing(encoder.network, self.seed, "frames"), torch.no_grad():
            frames = encoder.recording_frames(waveform, encoder.layer(layer), encoder.sample_rate)
            return frames.float().cpu().numpy()

    def waveform(self, audio: Audio, sample_rate: int | None = None) -> np.ndarray:
        """Give any audio at the model's own rate and level."""
        encoder, known = self.encoder, []
        if isinstance(audio, str | Path):
            path = Path(audio).expanduser()
            audio = (path if path.exists() else self.corpus.root / path).resolve()
            known = [each for each in self.corpus.utterances if each.audio.resolve() == audio]
        if len(known) == 1:  # Its labels say where the speech is, and so how loud.
            return read_levelled(known[0], encoder.level, rate=encoder.sample_rate)
        return as_levelled(audio, sample_rate, encoder.level, encoder.sample_rate)

    def vectors(self, chosen: np.ndarray, layers: Sequence[Layer]) -> list[np.ndarray]:
        """Give `activations` for some tokens. A model that is cheap runs on those alone."""
        if self.encoder.costly and self.cache:
            return [self.activations(layer)[chosen] for layer in layers]
        rising, places = np.unique(chosen, return_inverse=True)
        batches = self.encoder.batches(self.token_arrays, rising)
        parts = [self.encoder.vectors(batch, layers, self.pooling) for batch in batches]
        return [torch.cat([x[layer.name] for x in parts]).numpy()[places] for layer in layers]

    def under_edits(
        self, chosen: np.ndarray, layer: Layer, trials: Sequence[Edits], label: str = ""
    ) -> np.ndarray:
        """Give a layer's vectors for rising tokens under each of the trials: (trials, n, units)."""
        encoder, parts = self.encoder, []
        batches = encoder.batches(self.token_arrays, chosen)
        for batch in tracked(batches, len(chosen), label) if label else batches:
            outputs: dict[str, Any] = {}
            found = (encoder.vectors(batch, [layer], self.pooling, x, outputs) for x in trials)
            parts.append(np.stack([each[layer.name].numpy() for each in found]))
        return np.concatenate(parts, axis=1)

    @property
    def judged(self) -> np.ndarray:
        """Mark the tokens of the speakers on whom edits are judged. The others' fit the edits."""
        return self.splitter.judged()

    def passages(self, seconds: float, among: np.ndarray | None = None) -> Passages:
        """Give so much speech of the tokens `among`. A model that is cheap gets ten times as much.

        The default is for what fits nothing: the `judged` speakers or, if they are too few for a
        test, all that the probes score.
        """
        if among is None:
            few = len(np.unique(self.token_arrays.speaker[self.judged])) < FEWEST_SPEAKERS
            among = self.folds.scored if few else self.judged
        key, cheap = (seconds, among.tobytes()), not self.encoder.costly
        if key not in self._passages:
            wanted = seconds * (10 if cheap else 1)
            self._passages[key] = Passages(self.encoder, self.token_arrays, among, wanted)
        return self._passages[key]

    @cached_property
    def _passages(self) -> dict[tuple[float, bytes], Passages]:
        return {}

    def layers_to_edit(self, named: Sequence[Any] | None, option: str) -> list[str]:
        """Give the named layers, or those half and three quarters up and the last but one."""
        if named is not None:
            return layer_names(named, self.encoder.known, option)
        last = len(self.layers) - 1
        return [self.layers[x] for x in sorted({last // 2, 3 * last // 4, max(last - 1, 0)})]

    def edited(self, edits: Edits) -> Self:
        """Give the subject whose model runs with these edits, by the name of their layer.

        An edit maps frames (items, frames, units) to new ones, or is "skip" for a whole block.
        """
        variant = f"edited {self.variant}".strip()
        return replace(self, encoder=self.encoder.edited(edits), variant=variant, _stored={})

    def untrained(self, seed: int | None = None) -> Self:
        """Give the subject whose model has its weights drawn afresh."""
        seed = self.seed if seed is None else seed
        variant = f"untrained ({seed}) {self.variant}".strip()
        return replace(self, encoder=self.encoder.untrained(seed), variant=variant)

    def on(self, rows: np.ndarray) -> Self:
        """Give the subject whose model hears only these tokens, which are rising indices."""
        if len(rows) == len(self.token_arrays):
            return self
        variant = f"{self.variant} on {len(rows):,} tokens".strip()
        kept = rows if self.rows is None else self.rows[rows]
        return replace(self, rows=kept, variant=variant, _found={})

    @cached_property
    def control_rows(self) -> np.ndarray:
        """Give the tokens that an untrained copy hears. A model that is cheap hears them all."""
        most = self.probing.control_tokens if self.encoder.costly else None
        return control_sample(self.token_arrays, self.folds.scored, most, self.seed)

    def of_input(self) -> Self:
        """Give the subject with the one layer `LOG_MEL`: the control for what the input tells."""
        return replace(self, encoder=log_mel_encoder(), variant=LOG_MEL)

    @property
    def log_mel(self) -> np.ndarray:
        """Give each token's 64 log-mel bands."""
        return self.of_input().activations(LOG_MEL)

    @cached_property
    def probes(self) -> LayerProbes:
        """Probe every layer for all of `targets`."""
        return LayerProbes.of(self)
