"""Settings that make a command's own process faster. Calls from Python leave them to the caller."""

import ctypes
import gc
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_MEGABYTE = 1 << 20


def tune_process() -> None:
    """Call this before torch is imported."""
    # Each full collection walks all that torch and Lightning define, and finds next to nothing.
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    if platform.libc_ver()[0] == "glibc":
        # A large tensor is paged in anew each time, which huge pages do in far fewer faults.
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
        # Smaller ones reuse the memory of the last step. Were large ones to, the heap would
        # fragment, and grow with each recording of another length.
        glibc = ctypes.CDLL(None)
        glibc.mallopt(_M_MMAP_THRESHOLD, 32 * _MEGABYTE)
        glibc.mallopt(_M_TRIM_THRESHOLD, 256 * _MEGABYTE)
