"""A published archive: fetched, checked against its SHA-256 and unpacked, once."""

import shutil
import tarfile
from http.client import HTTPException
from pathlib import Path

from filelock import FileLock

from phonecnn.errors import UserError, require
from phonecnn.progress import console
from phonecnn.store.own_files import digest_of


def fetch_and_unpack(url: str, sha256: str, folder: Path) -> Path:
    """Give `folder`, filled from the tar archive at `url` unless it is there already.

    The archive is kept beside the folder, as `<folder>.tar.gz`, and one that is there already is
    checked and used. The folder appears whole or not at all.
    """
    archive = folder.with_name(f"{folder.name}.tar.gz")
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if not folder.is_dir():
            if archive.exists():
                _check(archive, sha256)
            else:
                _fetch(url, sha256, archive)
            _unpack(archive, folder)
    return folder


def _check(archive: Path, sha256: str) -> None:
    require(
        digest_of(archive) == sha256,
        f"{archive} does not have the publisher's checksum, so it is incomplete or another "
        "file. Remove it, and it is fetched again.",
    )


def _fetch(url: str, sha256: str, archive: Path) -> None:
    from torch.hub import download_url_to_file  # Reading a corpus should not wait for torch.

    console.print(f"Fetching {url} to {archive}")
    try:
        download_url_to_file(url, str(archive), sha256, progress=console.is_terminal)
    except RuntimeError as error:
        raise UserError(
            f"What came from {url} does not have the publisher's checksum, and is not kept. "
            f"Try again. ({error})"
        ) from error
    except (OSError, HTTPException, ValueError) as error:
        raise UserError(
            f"Cannot fetch {url}: {error}. Try again, or save it as {archive} yourself."
        ) from error


def _unpack(archive: Path, folder: Path) -> None:
    require(hasattr(tarfile, "data_filter"), "Safe unpacking needs Python 3.11.4 or later.")
    console.print(f"Unpacking {archive}")
    partial = folder.with_name(f".partial-{folder.name}")
    shutil.rmtree(partial, ignore_errors=True)
    try:
        with tarfile.open(archive) as tar:
            tar.extractall(partial, filter="data")
        partial.rename(folder)
    except (tarfile.TarError, EOFError) as error:
        raise UserError(f"Cannot unpack {archive}: {error}. Remove it.") from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)
