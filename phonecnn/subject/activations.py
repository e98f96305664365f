"""Every token's vector in every layer, in a file, so that memory does not grow with them."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import torch

from phonecnn.data.rows import write_rows
from phonecnn.data.tokens import Tokens
from phonecnn.encoders.base import Encoder, Vectors
from phonecnn.errors import require
from phonecnn.progress import progress_bar
from phonecnn.store.atomic import write_json
from phonecnn.store.cache import cached_folder

WIDEST = 8192
_VERSION = 1
Activations = Mapping[str, np.ndarray]
"""By layer, (tokens, units) as float32, mapped from the disk."""


def activations(
    encoder: Encoder, tokens: Tokens, corpus: str, label: str, scratch: Path, cache: bool = True
) -> Activations:
    """Run the model, unless the cache has its vectors for the corpus with this fingerprint.

    What is not cached goes into a new folder under `scratch`.
    """

    def build(folder: Path) -> None:
        blocks = _blocks(encoder, tokens, label)
        first = next(blocks)
        widths = {layer: values.shape[1] for layer, values in first.items()}
        _require_room(widths, len(tokens), folder)
        joined = (torch.cat([*x.values()], dim=1).numpy() for x in chain([first], blocks))
        write_rows(folder / "vectors.npy", (len(tokens), sum(widths.values())), np.float32, joined)
        write_json(folder / "widths.json", widths)

    if cache and encoder.costly:
        which = hashlib.sha256(np.column_stack([tokens.utterance, tokens.spans]).tobytes())
        key = {"version": _VERSION, "corpus": corpus, "tokens": which.hexdigest()}
        folder = cached_folder("activations", key | {"model": encoder.describe()}, build)
    else:
        build(folder := Path(mkdtemp(dir=scratch)))
    widths = json.loads((folder / "widths.json").read_bytes())
    whole = np.load(folder / "vectors.npy", mmap_mode="r")
    parts = np.split(whole, np.cumsum(list(widths.values()))[:-1], axis=1)
    return dict(zip(widths, parts, strict=True))


def _blocks(encoder: Encoder, tokens: Tokens, label: str) -> Iterator[Vectors]:
    with progress_bar() as bar:
        task = bar.add_task(f"Running {label}", total=len(tokens))
        for count, run in encoder.passes(tokens, np.arange(len(tokens))):
            vectors = run()
            for layer, values in vectors.items():
                require(values.isfinite().all(), f"The layer {layer!r} of {label} is not finite.")
            bar.advance(task, count)
            yield vectors


def _require_room(widths: dict[str, int], count: int, folder: Path) -> None:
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
