"""The audio and label files under a folder, without what copying and earlier runs leave there."""

import os
import re
import unicodedata
from collections import deque
from pathlib import Path
from typing import NamedTuple

from phonecnn.corpus.account import Account
from phonecnn.errors import UserError, require

# In order of preference, where a recording is there in several formats.
_LOSSLESS = ("wav", "flac", "sph", "nist", "aiff", "aif", "aifc", "w64", "caf", "au")
AUDIO = (*_LOSSLESS, "ogg", "opus", "mp3", "m4a")
LABELS = ("phn", "wrd", "textgrid", "lab", "ctm")

_EXTENSIONS = re.compile(rf"(?:\.(?:{'|'.join((*AUDIO, *LABELS))}))+$", re.IGNORECASE)
_SYSTEM_FOLDERS = {"__macosx", "$recycle.bin", "system volume information", "@eadir", "lost+found"}


class File(NamedTuple):
    """A file, with its folders below the root and its stem in NFC, and its kind in lower case."""

    path: Path
    folders: tuple[str, ...]
    stem: str
    kind: str

    @property
    def parts(self) -> tuple[str, ...]:
        return (*self.folders, self.stem)

    @property
    def name(self) -> str:
        """The relative path without an extension."""
        return "/".join(self.parts)

    @property
    def relative(self) -> str:
        return "/".join((*self.folders, clean_name(self.path.name)))


def clean_name(name: str) -> str:
    """Spell a file's name alike on every system. Bytes that are not UTF-8 become `\\xe9`."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))


def stem_of(name: str) -> str:
    """Drop every audio and label extension, so that `SA1.WAV.wav` gives `SA1`."""
    return _EXTENSIONS.sub("", name)


def find_files(root: Path, option: str, account: Account, transcripts: bool = False) -> list[File]:
    """List audio, label and utt2spk files in a fixed order, and on request `.txt` files.

    Each folder is entered once.
    """
    require(root.exists(), f"{option} is {root}, which does not exist. Check the path.")
    require(root.is_dir(), f"{option} is {root}, a file. Give a folder; unpack an archive first.")
    files, seen = [], set()
    pending: deque[tuple[Path, tuple[str, ...]]] = deque([(root, ())])
    while pending:
        folder, names = pending.popleft()
        real = folder.resolve()
        if real in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except OSError as error:
            raise UserError(f"Cannot read the folder {folder}: {error.strerror}.") from error
        if names and _is_output({entry.name for entry in entries}):
            account.leave_out("results of an earlier run", "folders", "/".join(names))
            continue
        for entry in entries:
            name, path = clean_name(entry.name), folder / entry.name
            if name.startswith(".") or name.lower() in _SYSTEM_FOLDERS:
                continue
            kind = name.rpartition(".")[2].lower()
            if entry.is_symlink() and not path.exists():
                account.leave_out("links that lead nowhere", "files", "/".join((*names, name)))
            elif entry.is_dir() and entry.is_symlink():
                # Links wait, so that a folder is known by its real name. One that leads above
                # the root would bring in the corpus's neighbours.
                if not root.resolve().is_relative_to(path.resolve()):
                    pending.append((path, (*names, name)))
            elif entry.is_dir():
                pending.appendleft((path, (*names, name)))
            elif entry.is_file() and (stem_of(name) != name or name == "utt2spk"):
                files.append(File(path, names, stem_of(name), kind))
            elif entry.is_file() and transcripts and name.lower().endswith(".txt"):
                files.append(File(path, names, stem_of(name[: -len(".txt")]), kind))
    return sorted(files, key=lambda file: (file.name.casefold(), file.name, file.path))


def _is_output(names: set[str]) -> bool:
    run = "config.yaml" in names and bool(names & {"splits.json", "metrics.json", "checkpoints"})
    return run or {"summary.csv", "report.html"} <= names
