"""Speakers as paths name them. A wrong guess would leak a voice into the test, so doubt stops."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from phonecnn.corpus.files import File
from phonecnn.corpus.timit import timit_name
from phonecnn.errors import UserError, require

Names = Sequence[tuple[str, ...]]

_SEPARATOR = re.compile(r"[-_. ]+")
_LIBRISPEECH = re.compile(r"(\d+)-(\d+)-\d{4}|(\d+)_(\d+)_\d{6}_\d{6}")
_SPEAKER = re.compile(r"(?i:speaker|spkr?|subj(ect)?|participant|talker)[-_ ]?(\d+|[A-Z])")
_SPEAKER_CODE = re.compile(r"[spfm]\d+", re.I)
# s1 is as likely to be a session.
_SURE_CODE = re.compile(r"[pfm]\d+|s\d\d+", re.I)
_DATE = re.compile(r"(?<!\d)(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?!\d)")
_NO_SPEAKER = re.compile(
    r"wave?s?(\d+k?)?|flac|audio|sounds?|recordings|data|dr[1-8]"
    r"|(train(ing)?|test(ing)?|dev|val(id|idation)?|eval)([-_].*|\d+)?"
    r"|(session|sess?|day|take|block|part|chapter|rec|recording|visit|run|trial|rep|list|task|mic)"
    r"[-_ ]?\d+|" + _DATE.pattern,
    re.I,
)


def speakers_by_pattern(files: list[File], pattern: str) -> list[str]:
    """Take the group `speaker`, or all groups, or the whole match in each relative path."""
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise UserError(
            f"data.speaker_pattern is {pattern!r}, which is not a regular expression: {error}."
        ) from error
    speakers = []
    for file in files:
        found, speaker = expression.search(file.relative), ""
        if found and "speaker" in expression.groupindex:
            speaker = found["speaker"]
        elif found:
            speaker = "-".join(filter(None, found.groups() or (found[0],)))
        require(
            speaker,
            f"data.speaker_pattern is {pattern!r}, which finds no speaker in {file.relative}. "
            "Give a pattern whose group matches the speaker in every path.",
        )
        speakers.append(speaker)
    return speakers


def speakers_by_path(files: list[File], root: Path) -> tuple[list[str], str]:
    """Give each file's speaker, and a phrase that says how they were recognised."""
    timit = [timit_name((root.name, *file.parts)) for file in files]
    if all(timit):
        return [name[0] for name in timit if name], "TIMIT's speaker codes"
    readers = [_librispeech_reader(file, root) for file in files]
    if all(readers):
        return readers, "the first number of LibriSpeech's speaker-chapter-utterance names"
    for names, how in (
        ([file.folders for file in files], "the folders' names"),
        ([_words(file) for file in files], "the files' names"),
    ):
        if all(called := [next(filter(_SPEAKER.fullmatch, path), "") for path in names]):
            return called, how
    folders = _varying([file.folders for file in files])
    if any(folders):
        return _by_folder(files, folders)
    return _by_file_name(files, root)


def _librispeech_reader(file: File, root: Path) -> str:
    found = _LIBRISPEECH.fullmatch(file.stem)
    if not found:
        return ""
    reader, chapter = filter(None, found.groups())
    # In other folders, such a name is as likely to be a date.
    own = [name for name in file.folders if not _NO_SPEAKER.fullmatch(name)]
    return reader if not own or (root.name, *own)[-1] in (reader, chapter) else ""


def _by_folder(files: list[File], folders: Names) -> tuple[list[str], str]:
    for file, names in zip(files, folders, strict=True):
        if not names:
            raise _doubt(file, "it lies outside the folders that hold the other recordings")
    level = _level_in_file_names(files, folders)
    if level is None:
        if not _nested_alike(folders):
            file, names = max(zip(files, folders, strict=True), key=lambda entry: len(entry[1]))
            raise _doubt(file, f"the speaker could be {names[0]!r} or {names[-1]!r}")
        level = 0
        _refuse_prefixes_across_folders(files, folders)
    return [names[level] for names in folders], "the folders' names"


def _refuse_prefixes_across_folders(files: list[File], folders: Names) -> None:
    """In `read/ann_1` and `ann/heed_1` alike, the start of the name recurs across folders."""
    words = [_words(file) for file in files]
    varying = _varying([names[:-1] for names in words])
    if all(_SURE_CODE.fullmatch(names[0]) for names in folders):
        return
    homes = defaultdict(set)
    for file, names, prefix in zip(files, folders, varying, strict=True):
        if prefix and (file.stem[-1].isdigit() or _SPEAKER_CODE.fullmatch(prefix[0])):
            homes[prefix[0]].add(names[0])
            if len(homes[prefix[0]]) > 1 and len(homes) > 1:
                raise _doubt(file, f"the speaker could be {names[0]!r} or {prefix[0]!r}")


def _by_file_name(files: list[File], root: Path) -> tuple[list[str], str]:
    words = [_words(file) for file in files]
    prefixes = _varying([names[:-1] for names in words])
    numbered = all(len(names) > 1 and names[-1][-1:].isdigit() for names in words)
    if len(files) == 1 or (numbered and not any(prefixes)):
        own = [name for name in files[0].folders if not _NO_SPEAKER.fullmatch(name)]
        return [(root.name, *own)[-1]] * len(files), "the one folder that holds all recordings"
    coded = all(prefix and _SURE_CODE.fullmatch(prefix[0]) for prefix in prefixes)
    for file, names, prefix in zip(files, words, prefixes, strict=True):
        if not prefix or not (coded or names[-1][-1:].isdigit()):
            raise _doubt(file, "it is neither in a speaker's folder nor named <speaker>_<number>")
        if not coded and _SPEAKER_CODE.fullmatch(names[-1]):
            raise _doubt(file, f"the speaker could be {prefix[0]!r} or {names[-1]!r}")
    if not coded and not _nested_alike(prefixes):
        file, prefix = max(zip(files, prefixes, strict=True), key=lambda entry: len(entry[1]))
        raise _doubt(file, f"the speaker could be {prefix[0]!r} or {prefix[-1]!r}")
    return [prefix[0] for prefix in prefixes], "the start of each file's name"


def _varying(paths: Names) -> Names:
    """Drop the names that never are a speaker's, and the levels at which all paths agree."""
    paths = [tuple(name for name in path if not _NO_SPEAKER.fullmatch(name)) for path in paths]
    levels = range(min(map(len, paths)))
    same = {level for level in levels if len({path[level].casefold() for path in paths}) == 1}
    return [tuple(name for i, name in enumerate(path) if i not in same) for path in paths]


def _words(file: File) -> tuple[str, ...]:
    """Split a stem into its parts. A date counts as one, which is a session's."""
    return tuple(_SEPARATOR.split(_DATE.sub("day0", file.stem)))


def _level_in_file_names(files: list[File], folders: Names) -> int | None:
    """Find the one level whose folder every file's name repeats, as in `north/ann/ann_1`."""

    def repeats(file: File, name: str) -> bool:
        stem, part = (_SEPARATOR.sub("_", text.casefold()) for text in (file.stem, name))
        return f"_{part}_" in f"_{stem}_" or (stem.startswith(part) and not part.isdigit())

    levels = [
        level
        for level in range(min(map(len, folders)))
        if all(repeats(file, names[level]) for file, names in zip(files, folders, strict=True))
    ]
    if len(levels) != 1 or (max(map(len, folders)) == 1 and not _leads(files, folders)):
        return None
    # A name that recurs under several parents is a task or a word, and not a speaker.
    level = levels[0]
    unique = len({names[level] for names in folders}) == len({n[: level + 1] for n in folders})
    return level if unique else None


def _leads(files: list[File], folders: Names) -> bool:
    pairs = zip(files, folders, strict=True)
    return all(file.stem.casefold().startswith(names[0].casefold()) for file, names in pairs)


def _nested_alike(paths: Names) -> bool:
    """Say whether the outermost name groups the files just as the whole path does."""
    folded = {tuple(map(str.casefold, path)) for path in paths}
    return len({path[0] for path in folded}) == len(folded)


def _doubt(file: File, why: str) -> UserError:
    return UserError(
        f"Cannot tell who speaks in {file.relative}: {why}. Give data.speaker_pattern, a regular "
        "expression whose group is the speaker in that path: '^([^/]+)/' takes the first folder, "
        "'([^/]+)/[^/]+$' the last, '([^/_]+)_[^/]*$' the start of the file's name, and "
        "'([^/]+)[.][^./]+$' makes each file a speaker. Or list the speakers in a data.speakers "
        "table."
    )
