"""Randomness as a pure function of the seed and of what it is used for."""

import hashlib
import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


def derive_seed(seed: int, *purpose: str | int) -> int:
    """Give an independent 63-bit seed for each purpose, such as `("dropout", epoch, rank)`."""
    text = "/".join(str(part) for part in (seed, *purpose))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little") >> 1


def generator(seed: int, *purpose: str | int) -> np.random.Generator:
    """Give a NumPy generator that depends on its arguments alone."""
    return np.random.default_rng(derive_seed(seed, *purpose))


@contextmanager
def seeded(seed: int, *purpose: str | int) -> Iterator[None]:
    """Seed the global generators inside the block, and put their states back afterwards."""
    import torch  # Reading a corpus uses this module too, and should not wait for torch.

    devices = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
    with torch.random.fork_rng(devices), others_kept():
        value = derive_seed(seed, *purpose)
        torch.default_generator.manual_seed(value)
        if devices:
            torch.cuda.manual_seed(value)
        seed_others(value)
        yield


def seed_others(value: int) -> None:
    """Seed Python's and NumPy's global generators, which only code that is not ours draws on."""
    random.seed(value)
    np.random.seed(value % 2**32)  # noqa: NPY002


@contextmanager
def others_kept() -> Iterator[None]:
    """Put the states of Python's and NumPy's global generators back afterwards."""
    pythons, numpys = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)  # noqa: NPY002
