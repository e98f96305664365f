"""A fitted dictionary: its features' activations, its edits and its file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.encoders.base import weights_digest
from phonecnn.errors import UserError, require
from phonecnn.layers.layer import Edit
from phonecnn.layers.modes import analysing
from phonecnn.models.new_audio import Audio, as_spans
from phonecnn.store.version import FORMAT_VERSION, require_readable
from phonecnn.subject.subject import Subject

_TENSORS = ("encoder", "bias", "threshold", "decoder", "offset")
_TEXTS = ("layer", "weights", "level")


@dataclass(frozen=True, eq=False, repr=False)
class Dictionary:
    """The features of one `layer` of the model whose `weights` have that digest, at that `level`.

    A feature's activation is `frames @ encoder.T + bias` where that is above `threshold`, and else
    0. A frame is rebuilt as `activations @ decoder + offset`. Both matrices are (features, units).
    """

    encoder: Tensor
    bias: Tensor
    threshold: Tensor
    decoder: Tensor
    offset: Tensor
    layer: str = ""
    weights: str = ""
    level: str = ""

    def __repr__(self) -> str:
        return f"A dictionary of {len(self):,} features for layer {self.layer}"

    def __len__(self) -> int:
        return len(self.decoder)

    def encode(self, frames: Tensor | np.ndarray) -> Tensor:
        """Give the activations (..., features) of the layer's frames (..., units)."""
        frames, units = _tensor(frames), self.encoder.shape[1]
        require(
            frames.shape[-1:] == (units,),
            f"The frames have the shape {tuple(frames.shape)}, and need {units} units last.",
        )
        weight, bias = self.encoder.to(frames.device), self.bias.to(frames.device)
        values = torch.nn.functional.linear(frames.float(), weight, bias)
        return torch.threshold_(values, float(self.threshold), 0.0)

    def decode(self, activations: Tensor | np.ndarray) -> Tensor:
        """Rebuild frames (..., units) from activations (..., features)."""
        activations = _tensor(activations)
        return activations @ self.decoder.to(activations) + self.offset.to(activations)

    def rebuild(self, frames: Tensor | np.ndarray) -> Tensor:
        """The edit that puts the dictionary's reconstruction in the place of the frames."""
        frames = _tensor(frames)
        return self.decode(self.encode(frames)).to(frames)

    def without(self, features: Sequence[int], along: Sequence[int] | None = None) -> Edit:
        """Give the edit that takes away what these features add to a frame, and leaves the rest.

        As a control, it takes as much away `along` as many other features.
        """
        own, others = self._chosen(features), self._chosen(features if along is None else along)
        require(len(own) == len(others), "Give as many different features in along as are taken.")
        few = replace(self, encoder=self.encoder[own], bias=self.bias[own])
        return lambda x: x - (few.encode(x) @ self.decoder[others].to(x.device)).to(x)

    def activations(
        self,
        subject: Subject,
        audio: Audio,
        intervals: Sequence[tuple[float, float]] | None = None,
        sample_rate: int | None = None,
    ) -> np.ndarray:
        """Give (frames, features) for any audio that `subject.frames` takes.

        With `intervals` in seconds, give each feature's peak in each: (intervals, features). A
        model that takes one segment at a time needs them.
        """
        encoder = subject.encoder
        require(
            weights_digest(encoder.network) == self.weights,
            f"This dictionary was fitted to other weights than those of {encoder.name}.",
        )
        require(
            encoder.level == self.level,
            f"This dictionary was fitted with features.level={self.level}. Open the model so.",
        )
        layer, has_frames = encoder.layer(self.layer), encoder.has_frames
        if intervals is None:
            require(has_frames, f"{encoder.name} takes one segment at a time. Give intervals.")
            return self.encode(subject.frames(audio, self.layer, sample_rate)).numpy()
        require(len(intervals), "Give at least one interval.")
        waveform = subject.waveform(audio, sample_rate)
        spans = as_spans(intervals, len(waveform) * SAMPLE_RATE // encoder.sample_rate)
        if has_frames and layer.timing:
            found = self.encode(subject.frames(audio, self.layer, sample_rate)).numpy()
            ranges = layer.timing.select(spans, len(found), "whole")
            return np.stack([found[first:end].max(0) for first, end in ranges])
        require(
            np.diff(spans).max() <= encoder.longest,
            f"{encoder.name} takes intervals of up to {encoder.longest / SAMPLE_RATE:g} s.",
        )
        with analysing(encoder.network, subject.seed, "frames"), torch.no_grad():
            batch = encoder.batch_of(waveform, spans)
            frames = layer.frames(encoder.run(batch.inputs, [layer])[layer.name]).cpu()
        item, frame, token = batch.places(layer, frames.shape[1])
        firsts = np.searchsorted(token, np.arange(len(spans)))
        return np.maximum.reduceat(self.encode(frames[item, frame]).numpy(), firsts)

    def to_bytes(self) -> bytes:
        """Give its safetensors file."""
        about = {name: getattr(self, name) for name in _TEXTS}
        about["format_version"] = str(FORMAT_VERSION)
        return save({name: getattr(self, name).contiguous() for name in _TENSORS}, about)

    @classmethod
    def load(cls, path: str | Path) -> "Dictionary":
        """Read one of the files in a run's `dictionaries/`."""
        path = Path(path).expanduser()
        require(path.is_file(), f"{path} is no file. Name one in a run's folder dictionaries.")
        try:
            with safe_open(path, "pt") as file:
                about = file.metadata() or {}
                require_readable(int(about["format_version"]), path)
                tensors = {name: file.get_tensor(name).clone() for name in _TENSORS}
            return cls(**tensors, **{name: about[name] for name in _TEXTS})
        except (SafetensorError, KeyError, ValueError) as error:
            raise UserError(f"{path} is damaged, or no dictionary of phonecnn's.") from error

    def _chosen(self, features: Sequence[int]) -> list[int]:
        chosen = np.ravel(features).tolist()
        require(
            all(type(x) is int and 0 <= x < len(self) for x in chosen),
            f"Give features as a list of numbers from 0 to {len(self) - 1}.",
        )
        return list(dict.fromkeys(chosen))


def _tensor(values: Tensor | np.ndarray) -> Tensor:
    return values if isinstance(values, Tensor) else torch.tensor(values)
