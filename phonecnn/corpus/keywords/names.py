"""The word and the speaker of a clip, as its path tells them. Doubt about a speaker stops."""

import re
from collections import defaultdict
from pathlib import Path

from phonecnn.corpus.account import some
from phonecnn.corpus.files import File
from phonecnn.corpus.keywords.fields import named_speakers, word_in_name
from phonecnn.corpus.namesakes import namesakes
from phonecnn.corpus.speaker_names import speakers_by_path, speakers_by_pattern
from phonecnn.corpus.table_cells import folded_name
from phonecnn.errors import UserError, require

UNKNOWN, SILENCE, NOISE = "_unknown_", "_silence_", "_background_noise_"

_NOHASH = "_nohash_"
_WORD_AND_CODE = re.compile(r"[a-z]+_([0-9a-f]{8})")
_CODE = re.compile(r"[0-9a-f]{8}")
_NUMBERED = re.compile(r"(?!word|item|class|command|cmd|digit|keyword)\D+\d+|\d\d+")
_SAY_WHO = (
    "A test needs speakers whom training never heard. Name the clips <speaker>_nohash_<number>, "
    "or give a data.speakers table with the columns file and speaker, or data.speaker_pattern, "
    "a regular expression whose group is the speaker, as in '/([^/_]+)_[^/]*$'."
)


def speakers_of(
    files: list[File], home: Path, listed: dict[File, str], pattern: str | None
) -> tuple[list[str], str, bool]:
    """Give each file's speaker, a phrase that says how, and whether `_nohash_` told them all.

    Noise has no speaker, which is "". Nor has silence, unless a table or its name gives one.
    """
    found = {file: name for file, name in listed.items() if _folder(file) != NOISE}
    spoken = [f for f in files if f not in found and _folder(f) not in (SILENCE, NOISE)]
    nohash = False
    if not spoken:
        names, how = [], "the data.speakers table"
    elif pattern is not None:
        names, how = speakers_by_pattern(spoken, str(pattern)), "data.speaker_pattern"
    elif any(_NOHASH in file.stem for file in spoken):
        names, how, nohash = _by_nohash(spoken), f"the part of each name before {_NOHASH}", True
        _require_distinct([name for name in names if not _CODE.fullmatch(name)])
    elif named := named_speakers(spoken):
        names, how = named, "the part of each path that is not the word"
        _require_distinct(names)
    else:
        names, how = _guessed(spoken, home)
    found |= zip(spoken, names, strict=True)
    known = {name.casefold(): name for name in found.values()}
    for file in files:
        if file not in found and _folder(file) == SILENCE:
            start = file.stem.casefold().partition(_NOHASH)[0]
            found[file] = known.get(start) or known.get(start.rpartition("_")[0], "")
    return one_spelling([found.get(file, "") for file in files]), how, nohash and not listed


def word_of(file: File, speaker: str) -> str:
    """Give the one folder of the clip that is not its speaker's, or else the word in its name."""
    if (first := _folder(file)) in (UNKNOWN, SILENCE, NOISE):
        return first
    others = [name for name in file.folders if name.casefold() != speaker.casefold()]
    if not others:
        word = word_in_name(file.stem.replace(_NOHASH, "_"), speaker)
        require(
            word,
            f"Cannot tell which word is said in {file.relative}. Put the clips in a folder for "
            "each word, or name them <word>_<speaker>_<number>.",
        )
        return word
    require(
        len(others) == 1,
        f"Cannot tell which folder of {file.relative} is the word. Give as data.root the one "
        "folder that holds <word>/<clip>. If a folder is the speaker, give data.speaker_pattern.",
    )
    return others[0]


def nohash_speaker(stem: str) -> str:
    """Give the name before `_nohash_`, less the word that the test archive puts before it."""
    start = stem.partition(_NOHASH)[0]
    return found[1] if (found := _WORD_AND_CODE.fullmatch(start)) else start


def one_spelling(names: list[str]) -> list[str]:
    """Spell alike the names that differ only in case, as a Mac or Windows would see them."""
    ordered = sorted(set(names), key=lambda name: (-len(name), name))
    chosen = {folded_name(name): name for name in ordered}
    return [chosen[folded_name(name)] for name in names]


def _folder(file: File) -> str:
    return file.folders[0].casefold() if file.folders else ""


def _by_nohash(files: list[File]) -> list[str]:
    names = []
    for file in files:
        name = nohash_speaker(file.stem)
        if _NOHASH not in file.stem or not name:
            raise _doubt(f"{file.relative} is not named <speaker>{_NOHASH}<number> like the rest")
        names.append(_without_word(name, file) or name)
    known = {n.casefold() for n, f in zip(names, files, strict=True) if _folder(f) != UNKNOWN}
    for index, (name, file) in enumerate(zip(names, files, strict=True)):
        if _folder(file) == UNKNOWN and "_" in name and name.casefold() not in known:
            names[index] = name.partition("_")[2]
    return names


def _guessed(files: list[File], home: Path) -> tuple[list[str], str]:
    """Read the names as any corpus's, and believe the result only if it looks like people."""
    if not files[0].folders:
        raise _doubt(
            f"{home} has no folder for each word, and in names such as {files[0].relative} it is "
            "not clear which part is the word"
        )
    bare = [f._replace(folders=f.folders[1:], stem=_without_word(f.stem, f)) for f in files]
    if any(file.folders for file in bare):
        raise _doubt(f"{max(files, key=lambda f: len(f.folders)).relative} lies in two folders")
    if all(_NUMBERED.fullmatch(_folder(file)) for file in files):
        raise _doubt(f"folders such as {_folder(files[0])} could as well be the speakers")
    try:
        names, how = speakers_by_path(bare, home)
    except UserError:
        raise _doubt(f"names such as {files[0].relative} do not tell") from None
    words = defaultdict(set)
    for name, file in zip(names, files, strict=True):
        words[name.casefold()].add(_folder(file))
    if len(words) < 2:
        raise _doubt(f"names such as {files[0].relative} show one speaker at most")
    if any(name.isdecimal() for name in words):
        raise _doubt(f"{some(words)} could as well be the numbers of takes")
    if 2 * sum(len(said) > 1 for said in words.values()) <= len(words):
        raise _doubt(f"most of {some(words)} occur in one word only, so they may not be people")
    return names, how


def _require_distinct(names: list[str]) -> None:
    if two := namesakes(set(names)):
        raise _doubt(f"{two[0]!r} and {two[1]!r} may be one person on two days")


def _without_word(stem: str, file: File) -> str:
    if not file.folders:
        return stem
    word = re.escape(file.folders[0])
    return re.sub(rf"(?i)^{word}[-_. ]+|[-_. ]+{word}(?=[-_. ]|\d*$)", "", stem, count=1)


def _doubt(why: str) -> UserError:
    return UserError(f"Cannot tell who speaks in the clips: {why}. {_SAY_WHO}")
