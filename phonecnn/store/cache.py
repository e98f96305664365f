"""Folders of derived files, each built once and shared between processes."""

import hashlib
import json
import os
import shutil
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from phonecnn.store.atomic import write_json

_MANIFEST = ".manifest.json"


def cache_root() -> Path:
    return Path(os.environ.get("PHONECNN_CACHE") or user_cache_path("phonecnn")).expanduser()


def cached_folder(kind: str, key: dict[str, Any], build: Callable[[Path], None]) -> Path:
    """Give the folder that `build` fills for this key, building it if it is absent or damaged.

    `key` is plain JSON and holds everything that the files depend on, a version of the code that
    makes them included. Processes that ask together wait for the one that builds.
    """
    digest = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:24]
    folder = cache_root() / f"{kind}-{digest}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not _intact(folder):
            shutil.rmtree(folder, ignore_errors=True)
            # Features can be turned back into speech, so other users may not read them.
            folder.mkdir(mode=0o700)
            try:
                build(folder)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
            files = (path for path in folder.rglob("*") if path.is_file())
            sums = {path.relative_to(folder).as_posix(): _checksum(path) for path in files}
            write_json(folder / _MANIFEST, sums)
    return folder


def _intact(folder: Path) -> bool:
    try:
        sums = json.loads((folder / _MANIFEST).read_bytes())
        return all(_checksum(folder / name) == value for name, value in sums.items())
    except (OSError, ValueError):
        return False


def _checksum(path: Path) -> int:
    value = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            value = zlib.crc32(block, value)
    return value
