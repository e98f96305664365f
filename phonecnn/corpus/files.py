"""The files under a folder, without what copying and earlier runs leave there."""

import glob
import os
import re
import unicodedata
from collections import deque
from pathlib import Path
from typing import NamedTuple

from phonecnn.corpus.account import Account
from phonecnn.errors import UserError, require, require_path

# In order of preference, where a recording is there in several formats.
_LOSSLESS = ("wav", "flac", "sph", "nist", "aiff", "aif", "aifc", "w64", "caf", "au")
AUDIO = (*_LOSSLESS, "ogg", "opus", "mp3", "m4a")
_LABELS = ("phn", "wrd", "textgrid", "lab", "ctm")

_EXTENSIONS = re.compile(rf"(?:\.(?:{'|'.join((*AUDIO, *_LABELS))}))+$", re.IGNORECASE)
# What a CTM file or a manifest needs beside it.
_COMPANIONS = re.compile(r"segments|utt2spk|wav\.scp|phones\.txt|.*recordings.*\.jsonl?(\.gz)?")
_SYSTEM_FOLDERS = {"__macosx", "$recycle.bin", "system volume information", "@eadir", "lost+found"}


class File(NamedTuple):
    """A file, with its folders below the root and its stem in NFC, and its kind in lower case.

    A file of labels for many recordings stands in once for each, with `recording` as it names it.
    """

    path: Path
    folders: tuple[str, ...]
    stem: str
    kind: str
    recording: str = ""

    def about(self, recording: str) -> "File":
        """Stand in for the labels of one recording, which is given by its name or its path."""
        *folders, stem = path_parts(recording)
        return File(self.path, tuple(folders) or self.folders, stem, self.kind, recording)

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


def path_parts(path: str) -> tuple[str, ...]:
    """Split a path from any system into its folders and its stem."""
    parts = tuple(part for part in re.split(r"[/\\]", stem_of(path)) if part not in ("", ".", ".."))
    return parts or (path,)


def beside(file: File) -> tuple[Path, str]:
    """Give a key that files share if they differ only in their extension."""
    return file.path.parent, file.stem.casefold()


def find_files(root: Path, option: str, account: Account) -> list[File]:
    """List the files under a folder in a fixed order. Each folder is entered once."""
    require_path(option, root)
    require(root.is_dir(), f"{option} is {root}, a file. Give a folder; unpack an archive first.")
    return _ordered(_walk(root, account))


def find_label_files(labels: Path, account: Account) -> list[File]:
    """List what `data.labels` names: a folder, a file, or those that a pattern with `*` fits."""
    base, matches = labels if labels.is_dir() else labels.parent, [labels]
    if not labels.exists():
        base = next(folder for folder in labels.parents if "*" not in str(folder))
        pattern = glob.escape(str(labels)).replace("[*]", "*")
        matches = sorted(map(Path, glob.glob(pattern)))  # noqa: PTH207 (Path's takes no absolute one)
        require(matches, f"data.labels is {labels}, which does not exist. Check the path.")
    files: dict[Path, File] = {}
    folders = set()
    for match in matches:
        above = tuple(map(clean_name, match.relative_to(base).parts))
        if match.is_dir():
            files |= {f.path: f._replace(folders=above + f.folders) for f in _walk(match, account)}
            continue
        files[match] = _file(match, above[:-1])
        if match.parent not in folders:
            folders.add(match.parent)
            lists = (path for path in match.parent.iterdir() if _COMPANIONS.fullmatch(path.name))
            files |= {path: _file(path, above[:-1]) for path in lists if path.is_file()}
    return _ordered(list(files.values()))


def _file(path: Path, folders: tuple[str, ...]) -> File:
    name = clean_name(path.name)
    stem, dot, kind = name.removesuffix(".gz").rpartition(".")
    if not dot:
        return File(path, folders, name, name if name == "utt2spk" else "")
    # Text is unpacked when it is read, but audio is not.
    packed_audio = name.endswith(".gz") and kind.lower() in AUDIO
    return File(path, folders, stem_of(stem), "gz" if packed_audio else kind.lower())


def _ordered(files: list[File]) -> list[File]:
    return sorted(files, key=lambda file: (file.name.casefold(), file.name, file.path))


def _walk(root: Path, account: Account) -> list[File]:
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
            if name.startswith((".", "~$")) or name.lower() in _SYSTEM_FOLDERS:
                continue
            if entry.is_symlink() and not path.exists():
                account.leave_out("links that lead nowhere", "files", "/".join((*names, name)))
            elif entry.is_dir() and entry.is_symlink():
                # Links wait, so that a folder is known by its real name. One that leads above
                # the root would bring in the corpus's neighbours.
                if not root.resolve().is_relative_to(path.resolve()):
                    pending.append((path, (*names, name)))
            elif entry.is_dir():
                pending.appendleft((path, (*names, name)))
            elif entry.is_file():
                files.append(_file(path, names))
    return files


def _is_output(names: set[str]) -> bool:
    run = "config.yaml" in names and bool(names & {"splits.json", "metrics.json", "checkpoints"})
    return run or {"summary.csv", "report.html"} <= names
