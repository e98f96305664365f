"""The file that marks an aligned corpus: its labels are automatic, and these are its speakers."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from phonecnn.corpus.account import Account
from phonecnn.corpus.files import clean_name
from phonecnn.corpus.recordings import Recording
from phonecnn.errors import UserError, require
from phonecnn.store.atomic import json_text
from phonecnn.store.own_files import OwnFiles
from phonecnn.store.run_folder import read_record

RECORD = "phonecnn-alignment.json"


@dataclass(frozen=True)
class Record:
    """How a folder was aligned. `speakers` and `channels` go by each TextGrid's path below it."""

    finished: bool = False
    aligner: str = ""
    not_aligned: int = 0
    speakers: dict[str, str] = field(default_factory=dict)
    channels: dict[str, int] = field(default_factory=dict)

    def write(self, own: OwnFiles) -> None:
        try:
            self.read(own.folder)
        except UserError:
            own.set_aside(own.folder / RECORD)
        own.write_text(own.folder / RECORD, json_text(asdict(self)))

    @classmethod
    def read(cls, folder: Path) -> "Record | None":
        if not (path := folder / RECORD).is_file():
            return None
        try:
            return cls(**read_record(path, finished=bool, speakers=dict, channels=dict))
        except (UserError, TypeError) as error:
            raise UserError(f"{path} is damaged. Align into {folder} again.") from error


def with_alignment(recordings: list[Recording], account: Account) -> list[Recording]:
    """Mark the recordings that our aligner labelled, with the speaker and channel that it had."""
    folders = {folder for each in recordings for folder in each.labels.path.parents}
    records = {folder: record for folder in sorted(folders) if (record := Record.read(folder))}
    for folder, record in records.items():
        require(record.finished, f"Aligning into {folder} did not finish. Repeat that command.")
        account.leave_out("not aligned", "recordings", str(folder), record.not_aligned)
    marked = []
    for each in recordings:
        if home := next((folder for folder in each.labels.path.parents if folder in records), None):
            record = records[home]
            name = clean_name(each.labels.path.relative_to(home).as_posix())
            tracks = tuple(t._replace(channel=record.channels.get(name)) for t in each.tracks)
            each = replace(each, tracks=tracks, aligned_as=record.speakers.get(name, ""))
        marked.append(each)
    return marked
