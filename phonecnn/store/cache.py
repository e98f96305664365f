"""Folders of derived files, each built once and shared between processes, within a size limit."""

import hashlib
import json
import os
import re
import secrets
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from phonecnn.errors import require
from phonecnn.store import leases
from phonecnn.store.atomic import write_json

_MANIFEST = ".manifest.json"
_ENTRY_LOCK = re.compile(r"[\w-]+-[0-9a-f]{24}\.lock")
_DEFAULT_GB = "20"


def cache_root() -> Path:
    return Path(os.environ.get("PHONECNN_CACHE") or user_cache_path("phonecnn")).expanduser()


def cached_folder(kind: str, key: dict[str, Any], build: Callable[[Path], None]) -> Path:
    """Give the folder that `build` fills for this key, building it if it is absent or damaged.

    `key` is plain JSON and holds everything that the files depend on, a version of the code that
    makes them included. Processes that ask together wait for the one that builds. The folder is
    in use until the process ends, or the `using_cache` block that first asked for it.
    """
    digest = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:24]
    folder = cache_root() / f"{kind}-{digest}"
    with _claimed(folder):
        if not _intact(folder):
            shutil.rmtree(folder, ignore_errors=True)
            _trim()
            # Features can be turned back into speech, so other users may not read them.
            folder.mkdir(mode=0o700)
            try:
                build(folder)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
            sums = {path.relative_to(folder).as_posix(): _checksum(path) for path in _files(folder)}
            write_json(folder / _MANIFEST, sums)
        with suppress(OSError):  # Only its owner may set a file's time.
            os.utime(folder / _MANIFEST)
    _trim()
    return folder


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Give a folder for this block. If the process is killed, the cache's next user clears it."""
    folder = cache_root() / f"scratch-{secrets.token_hex(12)}"
    with _claimed(folder):
        folder.mkdir(mode=0o700)
    try:
        _trim()
        yield folder
    finally:
        leases.release(folder)
        _drop(folder)


@contextmanager
def using_cache() -> Iterator[None]:
    """Let go, at the block's end, of the entries that it asked for. A sweep's job is one block."""
    _limit()
    before = leases.held()
    try:
        yield
    finally:
        for folder in leases.held() - before:
            leases.release(folder)


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        leases.take(folder)
        yield


def _trim() -> None:
    """Clear what killed processes left, then the entries least recently used, down to the limit.

    Only a folder that has our name and our lock is an entry, so downloaded corpora stay.
    """
    limit, whole = _limit(), []
    locks = (path for path in cache_root().iterdir() if _ENTRY_LOCK.fullmatch(path.name))
    for folder in (lock.with_suffix("") for lock in locks):
        with suppress(OSError):  # Another process has dropped it, or it is another user's.
            if (folder / _MANIFEST).exists():
                size = sum(path.stat().st_size for path in _files(folder))
                whole.append(((folder / _MANIFEST).stat().st_mtime_ns, size, folder))
            elif folder.exists():
                _drop(folder, unless_whole=True)
    total = sum(size for _, size, _ in whole)
    for _, size, folder in sorted(whole):
        if total > limit and _drop(folder):
            total -= size


def _drop(folder: Path, unless_whole: bool = False) -> bool:
    """Delete a folder that nobody is building or using, and tell whether it is gone."""
    if folder in leases.held():
        return False
    lock = Path(f"{folder}.lock")
    with suppress(Timeout, OSError), FileLock(lock, timeout=0):
        if not (leases.in_use(folder) or (unless_whole and (folder / _MANIFEST).exists())):
            (folder / _MANIFEST).unlink(missing_ok=True)
            shutil.rmtree(folder)
            if folder.name.startswith("scratch-"):  # Nobody asks for that name again.
                lock.unlink()
    return not folder.exists()


def _limit() -> float:
    text = os.environ.get("PHONECNN_CACHE_GB") or _DEFAULT_GB
    require(
        re.fullmatch(r"\d*\.?\d+|inf", text),
        f"PHONECNN_CACHE_GB is {text!r}. Give a number of gigabytes, such as 50, or inf.",
    )
    return float(text) * 1e9


def _files(folder: Path) -> Iterator[Path]:
    return (path for path in folder.rglob("*") if path.is_file())


def _intact(folder: Path) -> bool:
    try:
        sums = json.loads((folder / _MANIFEST).read_bytes())
        return bool(sums) and all(_checksum(folder / name) == x for name, x in sums.items())
    except (OSError, ValueError, AttributeError):
        return False


def _checksum(path: Path) -> int:
    value = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            value = zlib.crc32(block, value)
    return value
