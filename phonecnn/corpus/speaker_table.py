"""The user's table of who is who."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from phonecnn.corpus.files import File, stem_of
from phonecnn.corpus.labels.tiers import Track
from phonecnn.errors import require
from phonecnn.store.spreadsheet import Row, read_table

_COLUMNS = ("file", "tier", "speaker", "channel", "exclude")
_YES = {"yes", "y", "true", "1", "1.0", "x", "exclude", "ja", "wahr", "waar", "oui", "vrai"}
_NO = {"", "no", "n", "false", "0", "0.0", "nein", "nee", "falsch", "onwaar", "non", "faux"}
_SIDES = {"left": 0, "l": 0, "a": 0, "right": 1, "r": 1, "b": 1}


@dataclass(frozen=True)
class Entry:
    """A row of the table. `channel` counts from 0."""

    line: int
    file: str
    tier: str
    speaker: str
    channel: int | None
    exclude: bool
    columns: dict[str, str]


class SpeakerTable:
    """Rows that name a file, a tier or both say who speaks there; others describe a speaker."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        if path is not None:
            require(
                path.is_file(), f"data.speakers is {path}, which is not a file. Check the path."
            )
        rows = read_table(path, "speaker", _COLUMNS) if path else []
        require(rows or not path, f"{path} has no rows. Fill it in, or leave data.speakers out.")
        self.entries = [self._entry(row) for row in rows]
        self._by_file = defaultdict(list)
        for entry in self.entries:
            if entry.file or entry.tier:
                self._by_file[_file_key(entry.file)].append(entry)
        self._matched: dict[int, File] = {}

    def tiers(self, file: File) -> set[str]:
        """Give the tiers that are listed for a recording, case-folded."""
        return {entry.tier.casefold() for entry in self._candidates(file) if entry.tier}

    def find(self, file: File, track: Track) -> Entry | None:
        """Give the row for a track. A row with a file and a tier overrules one with less."""
        names = ("", track.name.casefold(), track.tier.casefold())
        fits = [entry for entry in self._candidates(file) if entry.tier.casefold() in names]
        fits.sort(key=lambda entry: (not entry.file, not entry.tier))
        for entry in fits:
            other = self._matched.setdefault(entry.line, file)
            require(
                not entry.file or other == file,
                f"{self.path}, line {entry.line}: {entry.file!r} could be {other.relative} or "
                f"{file.relative}. Write it with its folders.",
            )
            best = fits[0]
            require(
                (bool(entry.file), bool(entry.tier)) != (bool(best.file), bool(best.tier))
                or (entry.speaker, entry.channel, entry.exclude)
                == (best.speaker, best.channel, best.exclude),
                f"{self.path}: lines {best.line} and {entry.line} disagree about "
                f"{file.relative}. Remove one.",
            )
        return fits[0] if fits else None

    def unmatched(self) -> list[Entry]:
        """Give the rows that name a file or a tier which `find` has not met."""
        return [e for e in self.entries if (e.file or e.tier) and e.line not in self._matched]

    def _candidates(self, file: File) -> list[Entry]:
        parts = _file_key(file.name)
        # The cell may have fewer folders than the path below the root, or the root's as well.
        keys = [parts[start:] for start in range(len(parts) + 1)]
        whole = _file_key(str(file.path.absolute()))
        keys += [whole[start:] for start in range(len(whole) - len(parts))]
        return [entry for key in keys for entry in self._by_file.get(key, ())]

    def _entry(self, row: Row) -> Entry:
        file, tier, speaker, channel, exclude = (row.cells.get(name, "") for name in _COLUMNS)
        where = f"{self.path}, line {row.line}"
        require(exclude.lower() in _YES | _NO, f"{where}: exclude is {exclude!r}. Write yes or no.")
        excluded = exclude.lower() in _YES
        require(speaker or excluded, f"{where}, names no speaker. Fill the cell in.")
        number = re.fullmatch(r"([1-9]\d?)([.,]0+)?", channel)
        require(
            not channel or number or channel.lower() in _SIDES,
            f"{where}: channel is {channel!r}. Write 1 or left for the first, 2 or right for the "
            "second, or nothing to mix them.",
        )
        index = int(number[1]) - 1 if number else _SIDES.get(channel.lower())
        columns = {name: cell for name, cell in row.cells.items() if name not in _COLUMNS}
        return Entry(row.line, file, tier, speaker, index, excluded, columns)


def loose_name(name: str) -> str:
    """Ignore case, and the leading zeros that a spreadsheet or a command line drops."""
    return name.lstrip("0") or "0" if name.isdecimal() else name.casefold()


def _file_key(cell: str) -> tuple[str, ...]:
    parts = re.split(r"[/\\]", stem_of(cell))
    return tuple(loose_name(part) for part in parts if part not in ("", "."))
