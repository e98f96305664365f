"""Every token's vector in every layer, in a file, so that memory does not grow with them."""

import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch

from phonecnn.data.rows import writing_rows
from phonecnn.data.tokens import Tokens
from phonecnn.encoders.base import Encoder, TokenBatch, Vectors
from phonecnn.errors import require
from phonecnn.layers.layer import Layer
from phonecnn.progress import progress_bar
from phonecnn.store.atomic import write_json
from phonecnn.store.cache import cached_folder, scratch_folder

WIDEST = 8192
_VERSION = 2


def stored_activations(
    encoder: Encoder,
    layers: Sequence[Layer],
    tokens: Tokens,
    poolings: Sequence[str],
    corpus: str | None,
) -> dict[str, dict[str, np.ndarray]]:
    """Give, by pooling, each layer's (tokens, units) as float32, mapped from the disk.

    One pass serves all the poolings. Each is cached by itself, under the fingerprint of the
    `corpus`, if that is given.
    """
    with scratch_folder() as scratch:  # A mapped file outlives its name.
        if corpus is None:
            _write(encoder, layers, tokens, poolings, scratch)
            return {pooling: _mapped(scratch / pooling) for pooling in poolings}

        def build(index: int, folder: Path) -> None:
            made = scratch / poolings[index]
            if not made.exists():
                _write(encoder, layers, tokens, poolings[index:], scratch)
            for file in made.iterdir():
                file.rename(folder / file.name)

        key = {"version": _VERSION} | cache_key(encoder, layers, tokens, corpus)
        return {
            x: _mapped(cached_folder("activations", key | {"pooling": x}, partial(build, index)))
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


def _mapped(folder: Path) -> dict[str, np.ndarray]:
    widths = json.loads((folder / "widths.json").read_bytes())
    whole = np.asarray(np.load(folder / "vectors.npy", mmap_mode="r"))
    parts = np.split(whole, np.cumsum(list(widths.values()))[:-1], axis=1)
    return dict(zip(widths, parts, strict=True))


def _write(
    encoder: Encoder, layers: Sequence[Layer], tokens: Tokens, poolings: Sequence[str], root: Path
) -> None:
    """Run the model, and fill a folder under `root` for each pooling."""
    blocks = _blocks(encoder, layers, tokens, poolings)
    first = next(blocks)
    widths = {layer: values.shape[1] // len(poolings) for layer, values in first.items()}
    require_room(widths, len(tokens) * len(poolings), root)
    shape, writers = (len(tokens), sum(widths.values())), []
    with ExitStack() as stack:
        for folder in (root / pooling for pooling in poolings):
            folder.mkdir()
            write_json(folder / "widths.json", widths)
            file = writing_rows(folder / "vectors.npy", shape, np.float32)
            writers.append(stack.enter_context(file))
        for block in chain([first], blocks):
            by_layer = [values.chunk(len(poolings), dim=1) for values in block.values()]
            for write, *parts in zip(writers, *by_layer, strict=True):
                write(torch.cat(parts, dim=1).numpy())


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
