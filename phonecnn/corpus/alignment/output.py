"""The aligner's output folder: where it may lie, and what earlier runs have left in it."""

import hashlib
import json
import os
import shutil
from itertools import count
from pathlib import Path
from typing import Any

from phonecnn.corpus.account import Account
from phonecnn.corpus.alignment.record import RECORD
from phonecnn.corpus.alignment.tasks import Task
from phonecnn.corpus.files import File
from phonecnn.errors import require
from phonecnn.store.atomic import replacing, write_text

_PROGRESS, _SET_ASIDE = ".progress", ".set-aside"


def require_apart(output: Path, root: Path, files: list[File]) -> None:
    """Refuse an output folder that shares anything with the input, also through a link."""
    folders = {root} | {up for file in files for up in file.path.parents[: len(file.folders)]}
    real = {folder.resolve() for folder in folders}
    # By identity, since a file system may ignore case.
    above = [folder for folder in (output, *output.parents) if folder.exists()]
    identities = set(map(_identity, real))
    require(
        not any(_identity(folder) in identities for folder in above)
        and not any(p.is_relative_to(output) for p in (*real, *(f.path.resolve() for f in files))),
        f"output_dir is {output}, which lies inside the input {root} or holds part of it. The "
        "input is never written to, so give an output_dir beside it.",
    )
    if not output.exists():
        return
    require(output.is_dir(), f"output_dir is {output}, which is a file. Give a folder.")
    require(
        (output / RECORD).exists() or all(path.name[0] == "." for path in output.iterdir()),
        f"{output} holds files that the aligner did not write. Give a new output_dir.",
    )
    for folder, inner, names in os.walk(output):
        for path in (Path(folder, name) for name in (*inner, *names)):
            require(
                not path.is_symlink(),
                f"{path} is a link, and the aligner writes through none. Remove it.",
            )


class Output:
    """A note for each recording says what it was aligned from, and what came of that."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        notes = (json.loads(path.read_bytes()) for path in (folder / _PROGRESS).glob("[!.]*"))
        self._notes: dict[Path, dict[str, Any]] = {Path(note["audio"]): note for note in notes}

    def check(self, tasks: list[Task]) -> None:
        """Refuse to mix two corpora, or to lose corrections that the user made to a TextGrid."""
        require(
            not self._notes or any(task.name in self._notes for task in tasks),
            f"{self.folder} holds the alignment of other recordings. Give a new output_dir.",
        )
        leaving = {Path(self._notes[name]["textgrid"]) for name in self._gone(tasks)}
        for task in (task for task in tasks if task.textgrid not in leaving):
            note = self._notes.get(task.name, {})
            require(
                note.get("key") == task.key or not self._edited(task.textgrid, note),
                f"{self.folder / task.textgrid} was edited after aligning, and now its audio, its "
                "words or their pronunciations have changed. Move it away, and it is made again.",
            )

    def tidy(self, tasks: list[Task], account: Account) -> None:
        """Hide what is no longer in the input. It is not deleted, as it may be the last copy."""
        for name in self._gone(tasks):
            files = [p for p in (name, Path(self._notes[name]["textgrid"])) if self._has(p)]
            for file in files:
                places = (self.folder / _SET_ASIDE / str(number) / file for number in count(1))
                place = next(place for place in places if not place.exists())
                place.parent.mkdir(parents=True, exist_ok=True)
                (self.folder / file).rename(place)
            reason = f"no longer usable in the input, and moved to {_SET_ASIDE}"
            account.leave_out(reason, "recordings", name.as_posix(), bool(files))
            self._note_file(name).unlink()
            del self._notes[name]

    def is_done(self, task: Task) -> bool:
        note = self._notes.get(task.name, {})
        if note.get("key") != task.key:
            return False
        if self._edited(task.textgrid, note):
            return True
        return note["tolerance"] == task.tolerance and bool(
            note["fault"] or self._has(task.textgrid)
        )

    def fault(self, task: Task) -> str:
        return "" if self._has(task.textgrid) else self._notes[task.name]["fault"]

    def save(self, task: Task, textgrid: str, fault: str) -> None:
        """Write in an order in which, wherever it stops, no TextGrid outlives its note."""
        (self.folder / task.textgrid).unlink(missing_ok=True)
        (self.folder / task.name).unlink(missing_ok=True)
        self._notes[task.name] = note = {
            "audio": task.name.as_posix(),
            "textgrid": task.textgrid.as_posix(),
            "key": task.key,
            "tolerance": task.tolerance,
            "written": hashlib.sha256(textgrid.encode()).hexdigest(),
            "fault": fault,
        }
        write_text(self._note_file(task.name), json.dumps(note))
        if textgrid:
            write_text(self.folder / task.textgrid, textgrid)

    def copy_audio(self, task: Task) -> None:
        """Copy, since a link would break with a move, and let an editor change the input."""
        if self._has(task.textgrid) and not self._has(task.name):
            with replacing(self.folder / task.name) as partial:
                shutil.copyfile(task.audio, partial)

    def _gone(self, tasks: list[Task]) -> list[Path]:
        return sorted(self._notes.keys() - {task.name for task in tasks})

    def _has(self, name: Path) -> bool:
        return (self.folder / name).exists()

    def _edited(self, textgrid: Path, note: dict[str, Any]) -> bool:
        path = self.folder / textgrid
        return path.exists() and hashlib.sha256(path.read_bytes()).hexdigest() != note.get(
            "written"
        )

    def _note_file(self, name: Path) -> Path:
        return self.folder / _PROGRESS / hashlib.sha256(os.fsencode(name.as_posix())).hexdigest()


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
