"""Who is using a folder of the cache. A lease is a lock, which the system frees after a kill.

The folder's own lock must be held to `take` a lease and to ask whether it is `in_use`.
"""

import secrets
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

_held: dict[Path, BaseFileLock] = {}


def held() -> set[Path]:
    """Give the folders that this process is using."""
    return set(_held)


def take(folder: Path) -> None:
    if folder in _held and Path(_held[folder].lock_file).exists():
        return
    in_use(folder)  # This clears the leases of processes that have ended.
    name = f".{folder.name}.{secrets.token_hex(6)}.lease"
    _held[folder] = FileLock(folder.with_name(name), thread_local=False)
    _held[folder].acquire()


def release(folder: Path) -> None:
    lease = _held.pop(folder)
    lease.release()
    Path(lease.lock_file).unlink(missing_ok=True)


def in_use(folder: Path) -> bool:
    found = False
    for lease in list(folder.parent.glob(f".{folder.name}.*.lease")):
        try:
            with FileLock(lease, timeout=0):
                pass
        except (Timeout, PermissionError):
            found = True
        else:
            lease.unlink(missing_ok=True)
    return found
