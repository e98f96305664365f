"""A sweep's record of its jobs."""

import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from phonecnn.errors import require
from phonecnn.store.atomic import write_json
from phonecnn.store.run_folder import RunFolder, SweepJob, damaged, read_record
from phonecnn.store.version import FORMAT_VERSION, require_readable


@dataclass
class SweepRecord:
    """`swept` holds every key that any command swept in this folder.

    By the name of its folder, each job has its `overrides` and its swept `settings`.
    """

    swept: list[str] = field(default_factory=list)
    overrides: dict[str, dict[str, str]] = field(default_factory=dict)
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)

    @staticmethod
    def file(folder: Path) -> Path:
        return folder / "sweep.json"

    @classmethod
    def read(cls, folder: Path) -> "SweepRecord":
        saved = read_record(cls.file(folder), swept=list, overrides=dict, settings=dict)
        require_readable(saved.get("format_version"), cls.file(folder))
        names = [*saved["overrides"], *saved["settings"]]
        require(all(re.fullmatch(r"\d+(-[\w.-]*)?", x) for x in names), damaged(cls.file(folder)))
        return cls(saved["swept"], saved["overrides"], saved["settings"])

    def write(self, folder: Path) -> None:
        write_json(self.file(folder), {"format_version": FORMAT_VERSION, **asdict(self)})

    def jobs(self, folder: Path) -> list[SweepJob]:
        return [SweepJob(RunFolder(folder / name), each) for name, each in self.settings.items()]
