"""The label formats, and recognising a corpus's among its files."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from phonecnn.corpus.account import Account
from phonecnn.corpus.files import AUDIO, File
from phonecnn.corpus.labels.audacity import audacity_entries
from phonecnn.corpus.labels.ctm import ctm_entries
from phonecnn.corpus.labels.elan import elan_tracks
from phonecnn.corpus.labels.emu import emu_entries
from phonecnn.corpus.labels.htk import htk_tracks, lab_kind, mlf_entries
from phonecnn.corpus.labels.lhotse import lhotse_entries
from phonecnn.corpus.labels.mfa_json import is_mfa_json, mfa_json_tracks
from phonecnn.corpus.labels.partitur import has_phone_tier, partitur_tracks
from phonecnn.corpus.labels.phn import timit_entries
from phonecnn.corpus.labels.reader import (
    Entry,
    NoPhonesError,
    Reader,
    Request,
    Search,
    file_by_file,
    settled,
)
from phonecnn.corpus.labels.table import table_entries
from phonecnn.corpus.labels.textgrid import textgrid_tracks
from phonecnn.corpus.labels.tiers import Track
from phonecnn.corpus.labels.unread import GENERAL_KINDS, no_labels_error
from phonecnn.corpus.labels.xlabel import buckeye_entries, festival_tracks
from phonecnn.corpus.pairing import Pair, one_per_recording, pair_files
from phonecnn.errors import UserError, require


class Format(NamedTuple):
    """A reader, and the extensions of the files that it is offered.

    A `primary` format goes before the others, which corpora ship as further exports of the same
    labels. A `shared` one may hold many recordings in one file.
    """

    kinds: tuple[str, ...]
    reader: Reader
    primary: bool = False
    shared: bool = False
    has_tiers: bool = False


FORMATS = {
    "timit": Format(("phn",), timit_entries, primary=True),
    "textgrid": Format(("textgrid",), file_by_file(textgrid_tracks), primary=True, has_tiers=True),
    "htk": Format(("lab",), file_by_file(htk_tracks, lambda p: lab_kind(p) == "htk"), primary=True),
    "festival": Format(
        ("lab",), file_by_file(festival_tracks, lambda p: lab_kind(p) == "festival"), primary=True
    ),
    "ctm": Format(("ctm",), ctm_entries, primary=True, shared=True),
    "mlf": Format(("mlf",), mlf_entries, shared=True),
    "buckeye": Format(("phones",), buckeye_entries),
    "elan": Format(("eaf",), file_by_file(elan_tracks), has_tiers=True),
    "partitur": Format(("par",), file_by_file(partitur_tracks, has_phone_tier), has_tiers=True),
    "emu": Format(("json",), emu_entries, has_tiers=True),
    "mfa_json": Format(("json",), file_by_file(mfa_json_tracks, is_mfa_json), has_tiers=True),
    "audacity": Format(("txt",), audacity_entries),
    "lhotse": Format(("jsonl", "json"), lhotse_entries, shared=True),
    "table": Format(
        ("csv", "tsv", "xlsx", "table", "txt"), table_entries, shared=True, has_tiers=True
    ),
}


class _Found(NamedTuple):
    entries: list[Entry]
    pairs: list[Pair]
    search: Search

    @property
    def recordings(self) -> set[Path]:
        return {pair.audio.path for pair in self.pairs}


class LabelFiles:
    """The phone labels among some files: their `format`, and their `pairs` with recordings.

    With `any_labels`, an inventory that looks like words is taken as it is.
    """

    def __init__(
        self,
        root: Path,
        files: list[File],
        label_files: list[File],
        format: str | None,
        any_labels: bool,
        account: Account,
    ) -> None:
        audio, spare = one_per_recording(files)
        require(
            audio,
            f"There is no audio (WAV, FLAC, SPHERE, ...) in {root}. Point data.root at the "
            "recordings, after unpacking any archives, and data.labels at the labels.",
        )
        found = _search(audio, files, label_files, format, any_labels)
        if not any(each.pairs for each in found.values()):
            raise _nothing_pairs(root, audio, found, label_files, format)
        self.format = _choose(found)
        self.has_tiers = FORMATS[self.format].has_tiers
        chosen = found[self.format]
        bad = _bad_files(audio, chosen, FORMATS[self.format].shared, account)
        self.pairs = sorted([*chosen.pairs, *bad], key=lambda pair: pair.audio.name.casefold())
        entries = chosen.entries + [settled(*fault) for fault in chosen.search.faults.items()]
        self._readers = {_key(entry.file): entry.read for entry in reversed(entries)}

        for file in spare:
            account.leave_out("the same recording in another format", "files", file.relative)
        labelled = {pair.audio.path for pair in self.pairs}
        for file in audio:
            if file.path not in labelled:
                account.leave_out("audio without labels", "files", file.relative)
        for reason, utterance in chosen.search.unusable:
            account.leave_out(reason, "utterances", utterance)
        used = {_key(pair.labels) for pair in self.pairs}
        for name, each in found.items():
            reason = "labels without audio" if name == self.format else f"labels in {name} format"
            for file, _ in each.entries:
                if _key(file) not in used:
                    unit = "recordings" if file.recording else "files"
                    account.leave_out(reason, unit, file.name)

    def read(self, labels: File, request: Request) -> list[Track]:
        """Give one recording's tracks, with times in seconds. An error concerns it alone."""
        return self._readers[_key(labels)](request)


def _key(file: File) -> tuple[Path, str]:
    return file.path, file.recording


def _search(
    audio: list[File],
    files: list[File],
    label_files: list[File],
    format: str | None,
    any_labels: bool,
) -> dict[str, _Found]:
    """Try each format, but none of the others once a primary one labels every recording."""
    stems = Counter(file.stem.casefold() for file in audio)
    others = [file for file in (*files, *label_files) if file.kind not in AUDIO]
    others = list({file.path: file for file in others}.values())
    found: dict[str, _Found] = {}
    by_primary = 0
    for name, each in ({format: FORMATS[format]} if format else FORMATS).items():
        offered = [file for file in label_files if file.kind in each.kinds]
        if not offered or (not each.primary and by_primary == len(audio)):
            continue
        search = Search(others, stems, any_labels)
        entries = list(each.reader(offered, search))
        try:
            pairs = pair_files(audio, [entry.file for entry in entries]) if entries else []
        except UserError:
            if each.primary or not by_primary:
                raise
            pairs = []
        found[name] = _Found(entries, pairs, search)
        by_primary = max(by_primary, len(pairs) if each.primary else 0)
    return found


def _choose(found: dict[str, _Found]) -> str:
    """Take the format whose recordings include those of every other format, and more.

    A primary format that labels half as many as any other competes only with its like.
    """
    covered = {name: each.recordings for name, each in found.items() if each.pairs}
    most = max(map(len, covered.values()))
    primary = {name: paths for name, paths in covered.items() if FORMATS[name].primary}
    if any(2 * len(paths) >= most for paths in primary.values()):
        covered = primary
    best = max(covered, key=lambda name: len(covered[name]))
    for name, recordings in covered.items():
        outranks = FORMATS[name].primary and not FORMATS[best].primary
        if name != best and (outranks or not recordings < covered[best]):
            raise UserError(
                f"There are labels in two formats, such as {found[best].pairs[0].labels.path} and "
                f"{found[name].pairs[0].labels.path}. Choose data.format={best} or "
                f"data.format={name}."
            )
    return best


def _bad_files(audio: list[File], chosen: _Found, shared: bool, account: Account) -> list[Pair]:
    """Pair the unreadable files with the recordings that lack labels, which then fail when read."""
    faults = {f: e for f, e in chosen.search.faults.items() if not isinstance(e, NoPhonesError)}
    if not faults:
        return []
    labelled = chosen.recordings
    names = {pair.labels.name for pair in chosen.pairs}
    # The good files are paired again, since it is they that show how the two trees correspond.
    labels = [pair.labels for pair in chosen.pairs] + [f for f in faults if f.name not in names]
    unlabelled = len(labelled) < len(audio)
    pairs = pair_files(audio, labels) if unlabelled else []
    bad = [pair for pair in pairs if pair.audio.path not in labelled]
    paired = {pair.labels.path for pair in bad}
    for file, error in faults.items():
        if file.path in paired:
            continue
        if shared and (unlabelled or file.kind not in GENERAL_KINDS):
            raise UserError(f"{error} If it holds no labels, point data.labels at those to use.")
        account.leave_out("not readable as labels", "files", file.relative)
    return bad


def _nothing_pairs(
    root: Path, audio: list[File], found: dict[str, _Found], files: list[File], format: str | None
) -> UserError:
    if example := next((each.entries[0].file for each in found.values() if each.entries), None):
        return UserError(
            f"No label file has the name of a recording in {root}: there is audio such as "
            f"{audio[0].relative}, and labels for {example.recording or example.stem!r} in "
            f"{example.path}. Give each recording and its labels the same name, and put them in "
            "matching folders. A table of one recording's labels has its name too; a table for "
            "many has a column called file."
        )
    if unusable := [entry for each in found.values() for entry in each.search.unusable]:
        return UserError(
            f"The labels, such as those of {unusable[0][1]}, are for {unusable[0][0]}, and no "
            "command is ever run. Save that audio as files, and list those instead."
        )
    faults = {file: error for each in found.values() for file, error in each.search.faults.items()}
    return no_labels_error(root, files, faults, format)
