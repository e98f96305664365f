"""The aligner's output folder: where it may lie, and what earlier runs have left in it."""

import hashlib
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from phonecnn.corpus.account import Account
from phonecnn.corpus.alignment.record import RECORD
from phonecnn.corpus.alignment.tasks import Task
from phonecnn.corpus.files import File
from phonecnn.errors import UserError, require
from phonecnn.store.atomic import write_text
from phonecnn.store.own_files import SET_ASIDE, OwnFiles, digest_of
from phonecnn.store.run_folder import read_record

_PROGRESS = ".progress"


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
    """The output folder, with a note of what each recording was aligned from and the result.

    A recording whose note is damaged is aligned again.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.own = folder, OwnFiles(folder)
        self._notes: dict[Path, dict[str, Any]] = {}
        if (folder / _PROGRESS).is_file():
            self.own.remove(folder / _PROGRESS)
        for path in (folder / _PROGRESS).glob("[!.]*"):
            with suppress(UserError):
                note = read_record(path, audio=str, textgrid=str, key=str, fault=str)
                self._notes[Path(note["audio"])] = note

    def check(self, tasks: list[Task]) -> None:
        """Refuse to mix two corpora, or to lose what the user did to a TextGrid or a recording."""
        require(
            not self._notes or any(task.name in self._notes for task in tasks),
            f"{self.folder} holds the alignment of other recordings. Give a new output_dir.",
        )
        leaving = {Path(self._notes[name]["textgrid"]) for name in self._gone(tasks)}
        for task in tasks:
            self._recognise(task)
            grid, copy = self.folder / task.textgrid, self.folder / task.name
            if self._notes.get(task.name, {}).get("key") == task.key:
                continue
            require(
                task.textgrid in leaving or self.own.is_free(grid),
                f"{grid} was edited after aligning, and now its audio, its words or their "
                "pronunciations have changed, or its note is damaged. Move it away, and it is made "
                "again.",
            )
            require(
                self.own.is_free(copy) or self.own.knows(copy, digest_of(task.audio)),
                f"{copy} was edited after aligning, and its original may have changed too. Move it "
                "away, or put it in place of its original.",
            )

    def tidy(self, tasks: list[Task], account: Account) -> None:
        """Hide what is no longer in the input. It is not deleted, as it may be the last copy."""
        reason = f"no longer usable in the input, and moved to {SET_ASIDE}"
        for name in self._gone(tasks):
            files = [p for p in (name, Path(self._notes[name]["textgrid"])) if self._has(p)]
            for file in files:
                self.own.set_aside(self.folder / file)
            account.leave_out(reason, "recordings", name.as_posix(), bool(files))
            self._note_file(name).unlink(missing_ok=True)
            del self._notes[name]
        # These had a note that is damaged.
        wanted = {self.folder / name for task in tasks for name in (task.name, task.textgrid)}
        for path in set(self.own.listed()) - wanted:
            if path.suffix not in (".csv", ".json"):
                self.own.set_aside(path)
                account.leave_out(reason, "files", path.relative_to(self.folder).as_posix())

    def is_done(self, task: Task) -> bool:
        note = self._notes.get(task.name, {})
        if note.get("key") != task.key:
            return False
        if not self.own.is_free(self.folder / task.textgrid):
            return True
        return note.get("tolerance") == task.tolerance and bool(
            note["fault"] or self._has(task.textgrid)
        )

    def fault(self, task: Task) -> str:
        return "" if self._has(task.textgrid) else self._notes[task.name]["fault"]

    def save(self, task: Task, textgrid: str, fault: str) -> None:
        """Write in an order in which, wherever it stops, no TextGrid outlives its note."""
        self.own.remove(self.folder / task.textgrid)
        if self.own.is_free(self.folder / task.name):
            self.own.remove(self.folder / task.name)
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
            self.own.write_text(self.folder / task.textgrid, textgrid)

    def copy_audio(self, task: Task) -> None:
        """Copy the audio. A link would break with a move, and let an editor change the input."""
        if self._has(task.textgrid) and not self._has(task.name):
            with self.own.writing(self.folder / task.name) as partial:
                shutil.copyfile(task.audio, partial)

    def _recognise(self, task: Task) -> None:
        """Enter what the note and the input show that we wrote, if the folder's list lacks it."""
        note = self._notes.get(task.name, {})
        grid, copy = self.folder / task.textgrid, self.folder / task.name
        if grid.exists() and not self.own.knows(grid) and "written" in note:
            self.own.note(grid, note["written"])
        if not copy.exists():
            return
        same_input = note.get("key") == task.key
        if same_input and self.own.knows(copy):
            return
        original = digest_of(task.audio)
        if same_input or digest_of(copy) == original:
            self.own.note(copy, original)

    def _gone(self, tasks: list[Task]) -> list[Path]:
        return sorted(self._notes.keys() - {task.name for task in tasks})

    def _has(self, name: Path) -> bool:
        return (self.folder / name).exists()

    def _note_file(self, name: Path) -> Path:
        return self.folder / _PROGRESS / hashlib.sha256(os.fsencode(name.as_posix())).hexdigest()


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
