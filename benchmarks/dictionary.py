"""A training step of the sparse dictionary, beside one of EleutherAI's sparsify."""

import os
from collections.abc import Iterator
from functools import partial
from statistics import median

import numpy as np
import torch

from benchmarks.timing import Row, matrix_rate, timed
from phonecnn.analyses.dictionary.analysis import SparseDictionary
from phonecnn.models.dictionary.model import BATCH, DictionaryModel, Recipe

UNITS, K, FRAMES, STEPS = 768, 32, 32_768, 40


def dictionary(device: str) -> Iterator[Row]:
    frames, rate = torch.randn(FRAMES, UNITS, device=device), matrix_rate(device)
    for size in (1024, 3072, 8192):
        stock, ours = _race(frames, size)
        floor = 2 * BATCH * UNITS * (size + 4 * K) / rate
        yield Row(f"dictionary step, {size:,} features", stock, ours, floor, "stock is sparsify")


def _race(frames: torch.Tensor, size: int) -> tuple[float, float]:
    """Take steps in turns, each with its batch and Adam. sparsify's is that of its own trainer."""
    os.environ.setdefault("SPARSIFY_DISABLE_TRITON", str(int(frames.is_cpu)))
    from sparsify import SparseCoder, SparseCoderConfig

    theirs = SparseCoder(UNITS, SparseCoderConfig(num_latents=size, k=K), frames.device)
    adam, random = torch.optim.Adam(theirs.parameters(), 2e-4), np.random.default_rng(0)

    def read(drawn: np.ndarray) -> torch.Tensor:
        return frames.index_select(0, torch.from_numpy(drawn).to(frames.device))

    def stock() -> None:
        theirs.set_decoder_norm_to_unit_norm()
        theirs(read(random.integers(FRAMES, size=BATCH))).fvu.backward()
        theirs.remove_gradient_parallel_to_decoder_directions()
        adam.step()
        adam.zero_grad()

    recipe = Recipe(UNITS, size, K, STEPS, SparseDictionary.lr, seed=0)
    model = DictionaryModel(recipe, read, FRAMES).to(frames.device)
    model.configure_optimizers()
    times = [(timed(stock), timed(partial(model.learn, step))) for step in range(STEPS)]
    stocks, ours = zip(*times[STEPS // 4 :], strict=True)
    return median(stocks), median(ours)
