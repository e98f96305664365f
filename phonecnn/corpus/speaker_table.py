"""The user's table of who is who."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from phonecnn.corpus.account import Account, some
from phonecnn.corpus.exclusions import Exclusions, read_exclusions
from phonecnn.corpus.files import File, stem_of
from phonecnn.corpus.labels.tiers import Track
from phonecnn.corpus.table_cells import HEADINGS, channel_index, folded_name
from phonecnn.errors import require, require_file
from phonecnn.store.own_files import digest_of
from phonecnn.store.spreadsheet import Row, read_table

_COLUMNS = ("file", "tier", "speaker", "channel")
_ALIASES = {alias: name for name, aliases in HEADINGS.items() for alias in aliases.split()}


@dataclass(frozen=True)
class SpeakerRow:
    """A row of the table. `channel` counts from 0."""

    line: int
    file: str
    tier: str
    speaker: str
    channel: int | None
    exclude: bool
    columns: dict[str, str]


class SpeakerTable:
    """`data.speakers`. A row with a file or tier says who speaks there; others describe someone."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        if path is not None:
            require_file("data.speakers", path)
        rows = read_table(path, "speaker", _COLUMNS, _ALIASES) if path else []
        require(rows or not path, f"{path} has no rows. Fill it in, or leave data.speakers out.")
        self.digest = digest_of(path) if path else ""
        self._exclusions = read_exclusions(path, rows) if path else Exclusions(set(), set(), set())
        self.entries = [self._entry(row) for row in rows]
        self.entries += self._withdrawals()
        self._by_file = defaultdict(list)
        self._by_tier = defaultdict(list)
        self._described: dict[str, SpeakerRow] = {}
        for entry in self.entries:
            if entry.file:
                self._by_file[_file_key(entry.file)].append(entry)
            elif entry.tier:
                self._by_tier[entry.tier.casefold()].append(entry)
            else:
                self._describe(entry)
        self._matched: dict[int, File] = {}

    def tiers(self, file: File) -> Collection[str]:
        """Give the tiers that are listed for a recording, case-folded."""
        own = {entry.tier.casefold() for entry in self._candidates(file) if entry.tier}
        return own | self._by_tier.keys() if own else self._by_tier.keys()

    def find(self, file: File, track: Track) -> SpeakerRow | None:
        """Give the row for a track. A row with a file and a tier overrules one with less."""
        names = ("", track.name.casefold(), track.tier.casefold())
        fits = [entry for entry in self._candidates(file) if entry.tier.casefold() in names]
        fits += [entry for name in dict.fromkeys(names) for entry in self._by_tier.get(name, ())]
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

    def withdrawn(self) -> set[str]:
        """Give the speakers who are excluded wherever they speak."""
        return {entry.speaker for entry in self._described.values() if entry.exclude}

    def pass_over(self, files: Iterable[File]) -> None:
        """Take the rows of recordings that could not be read for no typing errors."""
        for file in files:
            self._matched |= {entry.line: file for entry in self._candidates(file)}

    def about(self, speaker: str) -> SpeakerRow | None:
        """Give the row that describes or excludes a speaker, wherever they speak."""
        return self._described.get(loose_name(speaker))

    def check_files(self, complete: bool, account: Account) -> None:
        """Refuse a row that `find` has not met, unless the table is `complete` without it."""
        for entry in self.entries:
            if (entry.file or entry.tier) and entry.line not in self._matched:
                name = " ".join(filter(None, (entry.file, entry.tier)))
                require(
                    complete,
                    f"{self.path}, line {entry.line}: the corpus has no labelled file and tier "
                    f"that fit {name!r}. Correct the row, or remove it.",
                )
                account.leave_out("data.speakers rows that fit no recording", "rows", name)

    def check_speakers(self, speakers: set[str], account: Account) -> None:
        """Refuse to exclude someone who is not among `speakers`: the name may be mistyped."""
        known = set(map(loose_name, speakers))
        unlisted = known - {loose_name(entry.speaker) for entry in self.entries}
        require(
            not (self._exclusions.opt_in and unlisted),
            f"{self.path} says under {self._exclusions.opt_in!r} who takes part, but has no row "
            f"for {some(unlisted)}. Add one that says yes or no.",
        )
        any_known = bool(self._described.keys() & known)
        for name, entry in self._described.items():
            if name not in known:
                require(
                    not unlisted or (any_known and not entry.exclude),
                    f"{self.path}, line {entry.line}: {entry.speaker!r} is not a speaker of this "
                    f"corpus ({some(speakers)}). Correct the name or, to say where they speak, "
                    "fill in a column called file or tier. If their recordings are gone, give "
                    "every other speaker a row too, or remove this one.",
                )
                account.leave_out("data.speakers rows that fit no speaker", "rows", entry.speaker)

    def as_csv(self) -> str:
        """Write the rows that fitted, with no path above the root, so that the corpus can move."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        for entry in self.entries:
            file = self._matched.get(entry.line)
            if file is None and (entry.file or entry.tier):
                continue
            if not text.tell():
                writer.writerow([*_COLUMNS, "exclude", *entry.columns])
            name = entry.file
            if file and len(_file_key(name)) > len(file.parts):
                name = file.relative
            channel = "" if entry.channel is None else entry.channel + 1
            exclude = "yes" if entry.exclude else "no"
            cells = name, entry.tier, entry.speaker, channel, exclude
            writer.writerow([*cells, *entry.columns.values()])
        return text.getvalue()

    def _withdrawals(self) -> list[SpeakerRow]:
        """One who withdrew on each of their rows is excluded from files without a row too."""
        staying = {loose_name(e.speaker) for e in self.entries if not e.exclude}
        gone = {
            loose_name(e.speaker): replace(e, file="", tier="", channel=None)
            for e in self.entries
            if e.speaker and (e.file or e.tier) and e.line in self._exclusions.personal
        }
        return [entry for name, entry in gone.items() if name not in staying]

    def _describe(self, entry: SpeakerRow) -> None:
        where = f"{self.path}, line {entry.line}"
        require(entry.speaker, f"{where}, names no speaker, file or tier. Fill a cell in.")
        first = self._described.setdefault(loose_name(entry.speaker), entry)
        require(
            (first.channel, first.exclude) == (entry.channel, entry.exclude),
            f"{self.path}: lines {first.line} and {entry.line} disagree about {entry.speaker}. "
            "Remove one or, if they are about recordings, name these in a column called file.",
        )

    def _candidates(self, file: File) -> list[SpeakerRow]:
        parts = _file_key(file.name)
        # The cell may have fewer folders than the path below the root, or the root's as well.
        keys = [parts[start:] for start in range(len(parts) + 1)]
        whole = _file_key(str(file.path.absolute()))
        keys += [whole[start:] for start in range(len(whole) - len(parts))]
        return [entry for key in keys for entry in self._by_file.get(key, ())]

    def _entry(self, row: Row) -> SpeakerRow:
        file, tier, speaker, channel = (row.cells.get(name, "") for name in _COLUMNS)
        where = f"{self.path}, line {row.line}"
        excluded = row.line in self._exclusions.lines
        require(speaker or excluded, f"{where}, names no speaker. Fill the cell in.")
        read = {*_COLUMNS, *self._exclusions.columns}
        columns = {name: cell for name, cell in row.cells.items() if name not in read}
        for column, cell in columns.items():
            require(
                "file" in row.cells or stem_of(cell) == cell,
                f"{where}: {column} is {cell!r}, which looks like a file. Call that column file.",
            )
        return SpeakerRow(
            row.line, file, tier, speaker, channel_index(channel, where), excluded, columns
        )


def loose_name(name: str) -> str:
    """Also ignore the leading zeros that a spreadsheet or a command line drops."""
    name = folded_name(name)
    return name.lstrip("0") or "0" if name.isdecimal() else name


def _file_key(cell: str) -> tuple[str, ...]:
    parts = re.split(r"[/\\]", stem_of(cell))
    return tuple(loose_name(part) for part in parts if part not in ("", "."))
