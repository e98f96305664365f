"""A large array on disk, from which whole batches are indexed."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

_MAPPED_FOR_GOOD = 1 << 30


def write_rows(
    path: Path, shape: tuple[int, ...], dtype: type, blocks: Iterable[np.ndarray]
) -> None:
    """Write a `.npy` file a block of rows at a time, so that memory does not grow with it."""
    with writing_rows(path, shape, dtype) as write:
        for block in blocks:
            write(block)


@contextmanager
def writing_rows(
    path: Path, shape: tuple[int, ...], dtype: type
) -> Iterator[Callable[[np.ndarray], None]]:
    """Give a function that adds a block of rows to a new `.npy` file. -1 rows are any number."""
    header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
    written = 0

    def write(block: np.ndarray) -> None:
        nonlocal written
        assert block.shape[1:] == shape[1:]
        file.write(np.ascontiguousarray(block, dtype).data)
        written += len(block)

    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        yield write
        file.seek(0)  # NumPy pads its header, so that the number of rows can change in place.
        np.lib.format.write_array_header_1_0(file, header | {"shape": (written, *shape[1:])})
    assert shape[0] in (written, -1)


class Rows:
    """The rows of a `.npy` file: memory-mapped, or resident on a GPU that has room for them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._mapped = np.load(path, mmap_mode="r")
        self._resident: Tensor | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (self.path,)

    def keep_on(self, device: torch.device) -> None:
        if device.type != "cuda" or self._resident is not None:
            return
        free, _ = torch.cuda.mem_get_info(device)
        if self._mapped.nbytes < free / 2:
            self._resident = torch.from_numpy(np.load(self.path, mmap_mode="c")).to(device)

    def take(self, rows: np.ndarray) -> Tensor:
        if self._resident is not None:
            return self._resident[
                torch.from_numpy(rows).to(self._resident.device, non_blocking=True)
            ]
        if self._mapped.nbytes > _MAPPED_FOR_GOOD:
            # A page that was read counts as this process's memory for as long as its map lives.
            self._mapped = np.load(self.path, mmap_mode="r")
        return torch.from_numpy(np.asarray(self._mapped[rows]))
