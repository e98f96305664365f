"""Speakers as paths name them. A wrong guess would leak a voice into the test, so doubt stops."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from phonecnn.corpus.files import File
from phonecnn.corpus.name_words import (
    NO_SPEAKER,
    SEPARATOR,
    SPEAKER,
    SPEAKER_CODE,
    SURE_CODE,
    words_of,
)
from phonecnn.corpus.namesakes import namesakes
from phonecnn.corpus.speaker_doubts import (
    Said,
    doubt,
    refuse_people_in_file_names,
    refuse_words_and_groups,
)
from phonecnn.corpus.timit import timit_name
from phonecnn.errors import UserError, require

Names = Sequence[tuple[str, ...]]

_LIBRISPEECH = re.compile(r"(\d+)-(\d+)-\d{4}|(\d+)_(\d+)_\d{6}_\d{6}")
_CORPUS_NAMES = {
    "Buckeye": re.compile(r"(s[0-4]\d)0\d[ab]"),
    "Hillenbrand et al.": re.compile(r"([mwbg]\d\d)(?:ae|ah|aw|eh|ei|er|ih|iy|oa|oo|uh|uw)"),
}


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


def speakers_by_path(
    files: list[File], root: Path, said: Said | None = None, copies: Collection[File] = ()
) -> tuple[list[str], str]:
    """Give each file's speaker, and a phrase that says how they were recognised.

    `said` helps to tell the names of people from those of words and sentences. A name that has
    only `copies` of other files is no one's namesake, since those will be left out.
    """
    timit = [timit_name((root.name, *file.parts)) for file in files]
    if all(timit):
        return [name[0] for name in timit if name], "TIMIT's speaker codes"
    readers = [_librispeech_reader(file, root) for file in files]
    if all(readers):
        return readers, "the first number of LibriSpeech's speaker-chapter-utterance names"
    for corpus, form in _CORPUS_NAMES.items():
        codes = [form.fullmatch(file.stem.casefold()) for file in files]
        if all(codes):
            return [code[1] for code in codes if code], f"the speaker codes of {corpus}"
    for names, how in (
        ([file.folders for file in files], "the folders' names"),
        ([words_of(file.stem) for file in files], "the files' names"),
    ):
        if all(called := [next(filter(SPEAKER.fullmatch, path), "") for path in names]):
            return called, how
    folders = _varying([file.folders for file in files])
    speakers, how = _by_folder(files, folders) if any(folders) else _by_file_name(files, root)
    refuse_words_and_groups(files, speakers, said)
    if any(folders):
        refuse_people_in_file_names(files, speakers, said)
    voices = {name for name, file in zip(speakers, files, strict=True) if file not in copies}
    if two := namesakes(voices):
        why = f"{two[0]!r} and {two[1]!r} may be one person on two days or in two conditions"
        raise doubt(files[speakers.index(two[1])], why)
    return speakers, how


def _librispeech_reader(file: File, root: Path) -> str:
    found = _LIBRISPEECH.fullmatch(file.stem)
    if not found:
        return ""
    reader, chapter = filter(None, found.groups())
    # In other folders, such a name is as likely to be a date.
    own = [name for name in file.folders if not NO_SPEAKER.fullmatch(name)]
    return reader if not own or (root.name, *own)[-1] in (reader, chapter) else ""


def _by_folder(files: list[File], folders: Names) -> tuple[list[str], str]:
    for file, names in zip(files, folders, strict=True):
        if not names:
            raise doubt(file, "it lies outside the folders that hold the other recordings")
    level = _level_in_file_names(files, folders)
    if level is None:
        _require_nested_alike(files, folders)
        level = 0
    # EMU calls each speaker's folder a session.
    return [names[level].removesuffix("_ses") for names in folders], "the folders' names"


def _by_file_name(files: list[File], root: Path) -> tuple[list[str], str]:
    words = [words_of(file.stem) for file in files]
    prefixes = _varying([names[:-1] for names in words])
    numbered = all(len(names) > 1 and names[-1][-1:].isdigit() for names in words)
    if len(files) == 1 or (numbered and not any(prefixes)):
        own = [name for name in files[0].folders if not NO_SPEAKER.fullmatch(name)]
        return [(root.name, *own)[-1]] * len(files), "the one folder that holds all recordings"
    coded = all(prefix and SURE_CODE.fullmatch(prefix[0]) for prefix in prefixes)
    for file, names, prefix in zip(files, words, prefixes, strict=True):
        if not prefix or not (coded or names[-1][-1:].isdigit()):
            raise doubt(file, "it is neither in a speaker's folder nor named <speaker>_<number>")
        if not coded and SPEAKER_CODE.fullmatch(names[-1]):
            raise doubt(file, f"the speaker could be {prefix[0]!r} or {names[-1]!r}")
    if not coded:
        _require_nested_alike(files, prefixes)
    return [prefix[0] for prefix in prefixes], "the start of each file's name"


def _varying(paths: Names) -> Names:
    """Drop the names that never are a speaker's, and the levels at which all paths agree."""
    paths = [tuple(name for name in path if not NO_SPEAKER.fullmatch(name)) for path in paths]
    levels = range(min(map(len, paths)))
    same = {level for level in levels if len({path[level].casefold() for path in paths}) == 1}
    return [tuple(name for i, name in enumerate(path) if i not in same) for path in paths]


def _level_in_file_names(files: list[File], folders: Names) -> int | None:
    """Find the one level whose folder every file's name repeats, as in `north/ann/ann_1`."""

    def repeats(file: File, name: str) -> bool:
        stem, part = (SEPARATOR.sub("_", text.casefold()) for text in (file.stem, name))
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


def _require_nested_alike(files: list[File], paths: Names) -> None:
    """Refuse paths unless the outermost name groups the files just as the whole path does."""
    folded = {tuple(map(str.casefold, path)) for path in paths}
    if len({path[0] for path in folded}) != len(folded):
        file, names = max(zip(files, paths, strict=True), key=lambda entry: len(entry[1]))
        raise doubt(file, f"the speaker could be {names[0]!r} or {names[-1]!r}")
