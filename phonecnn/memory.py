"""Reusing freed memory while a network runs.

glibc hands a large block back to the system as soon as it is freed, so every large tensor is paged
in and cleared anew. On a CPU that takes a fifth of wav2vec2's pass, and of a convnet's step.
"""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_USUAL, _LARGEST_KEPT = 32 << 20, 256 << 20
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_depth = 0


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Keep freed blocks for the next tensors, and hand them back when the outermost block ends."""
    global _depth
    if not _depth:
        _keep_blocks_of(_USUAL)  # Before version 2.35, glibc ignores a higher limit.
        _keep_blocks_of(_LARGEST_KEPT)
    _depth += 1
    try:
        yield
    finally:
        _depth -= 1
        if _glibc and not _depth:
            _keep_blocks_of(_USUAL)  # The limit that glibc rises to by itself.
            _glibc.malloc_trim(0)


def _keep_blocks_of(size: int) -> None:
    if _glibc:
        _glibc.mallopt(_M_MMAP_THRESHOLD, size)
        _glibc.mallopt(_M_TRIM_THRESHOLD, 2 * size)
