"""Every token's frames in some layers, in files, so that memory does not grow with them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from phonecnn.data.rows import Rows, writing_rows
from phonecnn.data.tokens import Tokens
from phonecnn.encoders.base import Encoder, TokenBatch
from phonecnn.errors import require
from phonecnn.layers.layer import Layer
from phonecnn.store.cache import cached_folder, scratch_folder
from phonecnn.subject.activations import cache_key, require_room, tracked
from phonecnn.subject.subject import Subject

_VERSION = 1
_BLOCK_VALUES = 1 << 22


@dataclass(frozen=True)
class StoredFrames:
    """A layer's frames, token after token. A token that holds none has the nearest.

    `token` (frames,) says whose each is. `place` says where it lies, from 0 at the token's start
    to 1 at its end, and is NaN in a layer without timing.
    """

    rows: Rows
    token: np.ndarray
    place: np.ndarray

    @property
    def units(self) -> int:
        return self.rows.take(np.zeros(1, int)).shape[1]

    def blocks(
        self, chosen: np.ndarray, width: int = 0
    ) -> Iterator[tuple[np.ndarray, torch.Tensor]]:
        """Give the chosen frames' numbers and values bit by bit, to be made `width` wide."""
        step = max(_BLOCK_VALUES // max(self.units, width), 256)
        for start in range(0, len(chosen), step):
            yield chosen[start : start + step], self.rows.take(chosen[start : start + step])


@contextmanager
def stored_frames(subject: Subject, names: Sequence[str]) -> Iterator[dict[str, StoredFrames]]:
    """Give the layers' frames for this block. One pass serves all that the cache lacks."""
    encoder, tokens, corpus = subject.encoder, subject.token_arrays, subject.cached_under
    layers = [encoder.layer(name) for name in names]
    with scratch_folder() as scratch:

        def made(index: int) -> Path:
            if not (scratch / str(index)).exists():
                _write(encoder, dict(list(enumerate(layers))[index:]), tokens, scratch)
            return scratch / str(index)

        def build(index: int, folder: Path) -> None:
            for file in made(index).iterdir():
                file.rename(folder / file.name)

        def kept(index: int) -> Path:
            if corpus is None:
                return made(index)
            key = {"version": _VERSION} | cache_key(encoder, [layers[index]], tokens, corpus)
            return cached_folder("layer-frames", key, partial(build, index))

        yield {name: _read(kept(index)) for index, name in enumerate(names)}


def _read(folder: Path) -> StoredFrames:
    token, place = (np.load(folder / f"{name}.npy") for name in ("token", "place"))
    return StoredFrames(Rows(folder / "frames.npy"), token, place)


@torch.no_grad()
def _write(encoder: Encoder, layers: dict[int, Layer], tokens: Tokens, root: Path) -> None:
    """Run the model, and fill a folder under `root` for each layer, named by its key."""
    batches, done = encoder.batches(tokens, np.arange(len(tokens))), 0
    with ExitStack() as stack:
        writers: dict[Path, Callable[[np.ndarray], None]] = {}
        for batch in tracked(batches, len(tokens), f"Storing the frames of {encoder.name}"):
            found, blocks = encoder.run(batch.inputs, list(layers.values())), {}
            for key, layer in layers.items():
                blocks[key] = own = _block(layer, found[layer.name], batch, first_token=done)
                require(
                    np.isfinite(own["frames"]).all(),
                    f"The layer {layer.name!r} of {encoder.name} is not finite.",
                )
            if not done:
                lengths = np.diff(tokens.spans)
                shapes = {layer.name: blocks[key]["frames"].shape for key, layer in layers.items()}
                _require_room(shapes, lengths[: len(batch.item)].sum() / lengths.sum(), root)
            for key, block in blocks.items():
                for name, values in block.items():
                    if (path := root / str(key) / f"{name}.npy") not in writers:
                        path.parent.mkdir(exist_ok=True)
                        file = writing_rows(path, (-1, *values.shape[1:]), values.dtype.type)
                        writers[path] = stack.enter_context(file)
                    writers[path](values)
            done += len(batch.item)


def _block(
    layer: Layer, values: torch.Tensor, batch: TokenBatch, first_token: int
) -> dict[str, np.ndarray]:
    """Give a batch's rows of each of the layer's files."""
    frames = layer.frames(values)
    item, frame, token = batch.places(layer, frames.shape[1])
    return {
        "frames": frames[torch.from_numpy(item), torch.from_numpy(frame)].float().cpu().numpy(),
        "token": (first_token + token).astype(np.int32),
        "place": _places(layer, frame, batch.spans[token]),
    }


def _require_room(shapes: dict[str, tuple[int, ...]], share: float, root: Path) -> None:
    """Judge by the layers' `shapes` in the first batch, which holds a `share` of the speech."""
    widths = {layer: units for layer, (_, units) in shapes.items()}
    values = sum(frames * units for frames, units in shapes.values()) / share
    require_room(widths, int(values / sum(widths.values())), root)


def _places(layer: Layer, frame: np.ndarray, spans: np.ndarray) -> np.ndarray:
    if layer.timing is None:
        return np.full(len(frame), np.nan, np.float32)
    centres, (starts, ends) = layer.timing.first + layer.timing.hop * frame, spans.T
    return ((centres - starts) / (ends - starts)).clip(0, 1).astype(np.float32)
