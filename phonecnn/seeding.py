"""Randomness as a pure function of the seed and of what it is used for."""

import hashlib

import numpy as np


def derive_seed(seed: int, *purpose: str | int) -> int:
    """Give an independent 63-bit seed for each purpose, such as `("dropout", epoch, rank)`."""
    text = "/".join(str(part) for part in (seed, *purpose))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little") >> 1


def generator(seed: int, *purpose: str | int) -> np.random.Generator:
    """Give a NumPy generator that depends on its arguments alone."""
    return np.random.default_rng(derive_seed(seed, *purpose))
