"""Evidence that the names which were taken from paths are not one for each person."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from statistics import fmean
from typing import TypeVar

from phonecnn.corpus.account import some
from phonecnn.corpus.files import File
from phonecnn.corpus.name_words import (
    CONDITION,
    GROUP,
    HVD_WORD,
    MIXED,
    NO_SPEAKER,
    OCCASION,
    RECORDING,
    SPEAKER,
    SPEAKER_CODE,
    SURE_CODE,
    words_of,
)
from phonecnn.errors import UserError

Key = TypeVar("Key", bound=Hashable)
Said = Sequence[tuple[str, ...]]
"""For each file, the words that are spoken in it, or else the phones between slashes."""

# Shares of common triples: unrelated sentences have under 0.05, and two readings of one in which
# a seventh of the phones differ have about 0.45.
_ALIKE = 0.35
_MARGIN = 0.15
_NOT_PEOPLE = (CONDITION, GROUP, HVD_WORD)


def doubt(file: File, why: str) -> UserError:
    return UserError(
        f"Cannot tell who speaks in {file.relative}: {why}. Give data.speaker_pattern, a regular "
        "expression whose group is the speaker in that path: '^([^/]+)/' takes the first folder, "
        "'^([^/_]+)' the start of its name, '([^/]+)/[^/]+$' the last folder, '([^/_]+)_[^/]*$' "
        "the start of the file's name, and '([^/]+)[.][^./]+$' makes each file's name a speaker. "
        "Or list the speakers in a data.speakers table."
    )


def refuse_words_and_groups(files: list[File], names: list[str], said: Said | None) -> None:
    """Refuse names that stand for what is said, for a task, or for a kind of people."""
    members = _members(names)
    if len(members) < 2:
        return
    for name, own in members.items():
        if MIXED.fullmatch(name):
            raise doubt(files[own[0]], f"{name!r} may hold several people")
    known = [name for name in members if any(kind.fullmatch(name) for kind in _NOT_PEOPLE)]
    if 2 * len(known) >= len(members):
        why = f"names such as {some(known, 3)} stand for words, tasks or groups, not for people"
        raise doubt(files[members[known[0]][0]], why)
    if said is None:
        return
    several = [own for own in members.values() if len(own) > 1]
    within = _likeness(said, (zip(own, own[len(own) // 2 :], strict=False) for own in several))
    across = _likeness(said, (zip(*two, strict=False) for two in pairwise(members.values())))
    spoken = sum(name.casefold() in words for name, words in zip(names, said, strict=True))
    # Two numbered files that are alike may be a person's two takes.
    series = {(name, _unnumbered(file.stem)) for name, file in zip(names, files, strict=True)}
    numbered = len(series) == len(members)
    enough = sum(len(own) > 2 for own in several) > 2 if numbered else len(several) > 1
    if within >= max(_ALIKE, across + _MARGIN) and (enough or 2 * spoken > len(files)):
        file, name = files[several[0][0]], names[several[0][0]]
        why = f"the labels of all files of {name!r} say the same, so it may be a word or a sentence"
        raise doubt(file, why)


def refuse_people_in_file_names(files: list[File], folders: list[str], said: Said | None) -> None:
    """Refuse folders as speakers if the files' names could as well tell who speaks."""
    folders = [name.casefold() for name in folders]
    stems = [words_of(file.stem.casefold()) for file in files]
    _refuse_visitors(files, folders, stems)
    if all(SURE_CODE.fullmatch(name) for name in folders):
        return
    for rivals in _rivals(folders, stems, labelled=said is not None):
        cells = _members(zip(folders, rivals, strict=True))
        cells = {cell: own for cell, own in cells.items() if cell[1]}
        homes = Counter(rival for _, rival in cells)
        if len(homes) < 2 or (said is not None and _are_items(cells, said)):
            continue
        for (folder, rival), own in cells.items():
            if homes[rival] > 1:
                why = f"the speaker could be {folder!r} or {rival!r}, which recurs in other folders"
                raise doubt(files[own[0]], why)
        series = [cell for cell, own in cells.items() if len(own) > 1 and not cell[1].isdecimal()]
        shared = Counter(folder for folder, _ in series)
        crowded = [cell for cell in series if shared[cell[0]] > 1]
        if 2 * sum(len(cells[cell]) for cell in crowded) > len(files):
            folder = crowded[0][0]
            people = some((rival for home, rival in crowded if home == folder), 3)
            raise doubt(files[cells[crowded[0]][0]], f"{folder!r} may hold several ({people})")


def _refuse_visitors(files: list[File], folders: list[str], stems: Said) -> None:
    """Refuse `late/ann_3` beside `ann/1`. Where most folders have such files, they are items."""
    known = {"_".join(words_of(name)): name for name in set(folders) if len(name) > 2}
    visitors = {}
    for file, folder, words in zip(files, folders, stems, strict=True):
        parts = (*words, *map(_unnumbered, words), *map("_".join, pairwise(words)))
        named = {known[part] for part in parts if part in known and not part.isdecimal()}
        if named and folder not in named:
            visitors[folder] = file, min(named)
    if visitors and 2 * len(visitors) <= len(set(folders)):
        folder, (file, name) = next(iter(visitors.items()))
        raise doubt(file, f"it lies in {folder!r}, but is named after {name!r}")


def _rivals(folders: list[str], stems: Said, labelled: bool) -> list[list[str]]:
    """Give each way of reading a person out of the files' names. "" is a file that has none."""
    everywhere = set.intersection(*map(set, stems))
    free = [
        [word for word in words if word not in everywhere and not _is_known(word)]
        for words in stems
    ]
    codes = [next(filter(None, map(_code, words)), "") for words in free]
    pairs = list(zip(folders, stems, strict=True))
    if all("_".join(words).startswith("_".join(words_of(name))) for name, words in pairs):
        last = all(SURE_CODE.fullmatch(words[-1]) for words in stems)
        return [codes] if last and all(name.isalpha() for name in folders) else []
    rivals = [codes] if all(codes) else []
    starts = [
        own[0] if own and own[0] != words[-1] and words[-1][-1:].isdigit() else ""
        for own, words in zip(free, stems, strict=True)
    ]
    rivals.append(starts)
    # A number before a word is a trial's, unless several files of a folder have it.
    numbers = [words[0] if words[0].isdecimal() and len(words) > 1 else "" for words in stems]
    if all(numbers) and 2 * len(set(zip(folders, numbers, strict=True))) <= len(numbers):
        rivals.append(numbers)
    # A name that is one word, as in `ann/moon`, is taken for an item unless the labels deny it.
    plain = [
        [word for word in map(_unnumbered, own) if _may_be_a_name(word) and word != folder]
        if labelled or not "_".join(words).isalpha()
        else []
        for own, (folder, words) in zip(free, pairs, strict=True)
    ]
    if labelled and all(re.fullmatch(r"[^\W\d]{2}", "_".join(words)) for words in stems):
        plain = free  # They may be initials.
    if 2 * sum(map(bool, plain)) > len(plain):
        rivals += [[own[end] if own else "" for own in plain] for end in (0, -1)]
    return rivals


def _unnumbered(word: str) -> str:
    return word.rstrip("0123456789")


def _may_be_a_name(word: str) -> bool:
    return word.isalpha() and len(word) > 2 and not _is_known(word)


def _is_known(word: str) -> bool:
    return any(kind.fullmatch(word) for kind in (NO_SPEAKER, OCCASION, RECORDING, *_NOT_PEOPLE))


def _code(word: str) -> str:
    """Give the speaker's code in `s01` or `s01heed`."""
    if SPEAKER_CODE.fullmatch(word) or SURE_CODE.fullmatch(word) or SPEAKER.fullmatch(word):
        return word
    found = re.fullmatch(r"([spfmw]\d\d+)[a-z]+", word)
    return found[1] if found else ""


def _are_items(cells: dict[tuple[str, str], list[int]], said: Said) -> bool:
    """Say whether what is said goes with the file's name rather than with its folder."""
    likeness = []
    for side in (0, 1):
        groups = defaultdict(list)
        for cell, own in sorted(cells.items()):
            groups[cell[side]].append(own)
        neighbours = (two for group in groups.values() for two in pairwise(group))
        likeness.append(_likeness(said, (zip(*two, strict=False) for two in neighbours)))
    by_folder, by_name = likeness
    return by_name >= max(_ALIKE, by_folder + _MARGIN)


def _likeness(said: Said, groups: Iterable[Iterable[tuple[int, int]]]) -> float:
    """Give the mean share of triples of words or phones that pairs of files have in common."""
    shares = []
    for pairs in groups:
        for pair in pairs:
            one, other = (_triples(said[index]) for index in pair)
            shares.append(len(one & other) / len(one | other) if one and other else 0)
    return fmean(shares or [0])


def _triples(labels: tuple[str, ...]) -> set[tuple[str, ...]]:
    # Only the start counts, since any two long recordings have many triples in common.
    padded = ("", *labels[:60], "")
    return set(zip(padded, padded[1:], padded[2:], strict=False))


def _members(keys: Iterable[Key]) -> dict[Key, list[int]]:
    members = defaultdict(list)
    for index, key in enumerate(keys):
        members[key].append(index)
    return dict(members)
