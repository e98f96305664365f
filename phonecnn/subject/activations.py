"""Every token's vector in every layer, in a file, so that memory does not grow with them."""

import json
import mmap
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from phonecnn.data.tokens import Tokens
from phonecnn.encoders.base import Encoder, TokenBatch, Vectors
from phonecnn.errors import require
from phonecnn.layers.layer import Layer
from phonecnn.progress import progress_bar
from phonecnn.store.atomic import write_json
from phonecnn.store.cache import cached_folder, scratch_folder

WIDEST = 8192
_VERSION = 3


class StoredVectors(Mapping[str, np.ndarray]):
    """By layer, read-only (tokens, units) as float32, mapped from a file that has them in turn."""

    def __init__(self, folder: Path) -> None:
        with (folder / "vectors.f32").open("rb") as file:
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        widths, values = (
            json.loads((folder / "widths.json").read_bytes()),
            np.frombuffer(self._map, np.float32),
        )
        tokens = len(values) // sum(widths.values())
        parts = np.split(values, tokens * np.cumsum(list(widths.values()))[:-1])
        self._layers = {x: part.reshape(tokens, -1) for x, part in zip(widths, parts, strict=True)}

    def __getitem__(self, layer: str) -> np.ndarray:
        """Let go of the pages read so far, which would count as this process's memory."""
        if sys.platform != "win32":
            self._map.madvise(mmap.MADV_DONTNEED)
        return self._layers[layer]

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy holds the values themselves, since the file may be gone."""
        return dict, (self._layers,)

    def __iter__(self) -> Iterator[str]:
        return iter(self._layers)

    def __len__(self) -> int:
        return len(self._layers)


def stored_activations(
    encoder: Encoder,
    layers: Sequence[Layer],
    tokens: Tokens,
    poolings: Sequence[str],
    corpus: str | None,
) -> dict[str, StoredVectors]:
    """Give the layers' vectors, by pooling.

    One pass serves all the poolings. Each is cached by itself, under the fingerprint of the
    `corpus`, if that is given.
    """
    with scratch_folder() as scratch:  # A mapped file outlives its name.
        if corpus is None:
            _write(encoder, layers, tokens, poolings, scratch)
            return {pooling: StoredVectors(scratch / pooling) for pooling in poolings}

        def build(index: int, folder: Path) -> None:
            made = scratch / poolings[index]
            if not made.exists():
                _write(encoder, layers, tokens, poolings[index:], scratch)
            for file in made.iterdir():
                file.rename(folder / file.name)

        key = {"version": _VERSION} | cache_key(encoder, layers, tokens, corpus)
        return {
            x: StoredVectors(
                cached_folder("activations", key | {"pooling": x}, partial(build, index))
            )
            for index, x in enumerate(poolings)
        }


def cache_key(
    encoder: Encoder, layers: Sequence[Layer], tokens: Tokens, corpus: str
) -> dict[str, Any]:
    """Give all that these layers' values on these tokens depend on."""
    read = [(layer.name, str(layer), layer.timing) for layer in layers]
    key = {"corpus": corpus, "tokens": tokens.digest, "layers": read}
    return key | {"model": encoder.describe(), "behaviour": encoder.behaviour(tokens)}


def tracked(batches: Iterable[TokenBatch], tokens: int, label: str) -> Iterator[TokenBatch]:
    """Show how many of the tokens have been dealt with."""
    with progress_bar() as bar:
        task = bar.add_task(label, total=tokens)
        for batch in batches:
            yield batch
            bar.advance(task, len(batch.item))


def _write(
    encoder: Encoder, layers: Sequence[Layer], tokens: Tokens, poolings: Sequence[str], root: Path
) -> None:
    """Run the model, and fill a folder under `root` for each pooling."""
    blocks = _blocks(encoder, layers, tokens, poolings)
    first = next(blocks)
    widths = {layer: values.shape[1] // len(poolings) for layer, values in first.items()}
    require_room(widths, len(tokens) * len(poolings), root)
    starts, done = len(tokens) * np.cumsum([0, *widths.values()]), 0
    with ExitStack() as stack:
        files = []
        for folder in (root / pooling for pooling in poolings):
            folder.mkdir()
            write_json(folder / "widths.json", widths)
            files.append(stack.enter_context((folder / "vectors.f32").open("wb")))
        for block in chain([first], blocks):
            for start, (layer, width) in zip(starts, widths.items(), strict=False):
                assert block[layer].shape[1] == width * len(poolings)
                for file, part in zip(files, block[layer].split(width, dim=1), strict=True):
                    file.seek(4 * (start + done * width))
                    file.write(part.contiguous().numpy().data)
            done += len(next(iter(block.values())))
    assert done == len(tokens)


def _blocks(
    encoder: Encoder, layers: Sequence[Layer], tokens: Tokens, poolings: Sequence[str]
) -> Iterator[Vectors]:
    batches = encoder.batches(tokens, np.arange(len(tokens)))
    for batch in tracked(batches, len(tokens), f"Running {encoder.name}"):
        vectors = encoder.vectors(batch, layers, poolings)
        for name, values in vectors.items():
            require(values.isfinite().all(), f"The layer {name!r} of {encoder.name} is not finite.")
        yield vectors


def require_room(widths: dict[str, int], count: int, folder: Path) -> None:
    """Refuse `count` rows of layers that are too wide, or that the disk cannot hold."""
    for layer, width in widths.items():
        require(
            width <= WIDEST,
            f"The layer {layer!r} has {width:,} units, and the limit is {WIDEST:,}. "
            "Name the others in layers=[..].",
        )
    needed, free = 4 * count * sum(widths.values()), shutil.disk_usage(folder).free
    require(
        needed < free,
        f"The activations need {needed / 1e9:.1f} GB, and {folder.parent} has {free / 1e9:.1f}. "
        "Lower data.max_utterances, name fewer layers, or set PHONECNN_CACHE.",
    )
