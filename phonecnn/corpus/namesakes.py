"""Names that may be one person's on two occasions, such as `s01_day1` and `s01_day2`."""

import re
from collections import defaultdict
from collections.abc import Collection

from phonecnn.corpus.name_words import (
    CONDITION,
    DATE,
    GROUP,
    NO_SPEAKER,
    OCCASION,
    PERSON,
    SEPARATOR,
    SURE_CODE,
)

Parts = tuple[str, ...]

_PART = re.compile(r"\d+|[^\W\d_]+")
_TIMIT_CODE = re.compile(r"(dr\d[-_])?[fm][a-z]{3}\d", re.IGNORECASE)
_JOINED = re.compile(r"([^\W\d_]{3,}?)(\d+|pre|post)")


def namesakes(names: Collection[str], stated: bool = False) -> tuple[str, str] | None:
    """Give two of the names that differ only by a mark of the day, visit or condition.

    Names that files have `stated` to be speakers are doubted only for a mark that is known.
    """
    distinct = {name.casefold(): name for name in sorted(names)}.values()
    parts = {name: _parts(name) for name in distinct if not _TIMIT_CODE.fullmatch(name)}
    for core in (_without_occasions,) if stated else (_without_occasions, _identifier):
        first: dict[Parts, str] = {}
        for name, own in parts.items():
            if (key := core(own)) and first.setdefault(key, name) != name:
                return first[key], name
    return None if stated else _extended(parts) or _same_start(list(parts))


def _parts(name: str) -> Parts:
    """Split into runs of letters and of digits. What follows a date belongs to that day."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", re.sub(r"^(\d+)\.0$", r"\1", name))
    # A hash is not made of parts.
    if re.fullmatch(r"(?=.*\d[a-f]+\d)[0-9a-f]{6,}", name):
        return (name,)
    if (date := DATE.search(spaced)) and date.start():
        spaced = f"{spaced[: date.start()]} day 0"
    return tuple(_PART.findall(DATE.sub("day 0 ", spaced).casefold()))


def _without_occasions(parts: Parts) -> Parts:
    kept: list[str] = []
    for before, part in zip(("", *parts), parts, strict=False):
        counts = part.isdecimal() or len(part) == 1
        # Alone, v1 or t2 may be a person. After a name they are a visit and a time.
        short = before in ("d", "t", "v") and len(part) == 1 and len(kept) > 1
        if counts and kept and (OCCASION.fullmatch(before) or short):
            kept.pop()
        elif not CONDITION.fullmatch(part):
            kept.append(part.lstrip("0"))
    return tuple(kept)


def _identifier(parts: Parts) -> Parts:
    """Give the one code in a name, such as s01, with the marks of the group that it counts in."""
    codes = [
        (word, number)
        for word, number in zip(("", *parts), parts, strict=False)
        if number.isdecimal() and (PERSON.fullmatch(word) or SURE_CODE.fullmatch(word + number))
    ]
    if not codes and parts and re.fullmatch(r"\d{1,3}", parts[0]):
        # In `01_ann` the number may be a list's or a site's, and the word the person.
        codes = [("", parts[0])] if all(len(part) == 1 for part in parts[1:]) else []
    if len(codes) != 1:
        return ()
    groups = [part for part in parts if GROUP.fullmatch(part) or part in ("f", "m")]
    return (*codes[0], *groups)


def _extended(parts: dict[str, Parts]) -> tuple[str, str] | None:
    """Find `ann` beside `ann_2` or `ann mp3`."""
    whole = {own: name for name, own in parts.items()}
    for name, own in parts.items():
        for length in range(1, len(own)):
            if own[:length] in whole:
                return whole[own[:length]], name
    return None


def _same_start(names: list[str]) -> tuple[str, str] | None:
    """Find `ann_lab` beside `ann_home`: a start that is not everyone's, and may be a person."""
    words = {name: _words(name) for name in names}
    common = set.intersection(*map(set, words.values())) if names else set()
    series: dict[str, dict[str, Parts]] = defaultdict(dict)
    for name, own in words.items():
        if rest := [word for word in own if word not in common]:
            series[rest[0]][name] = tuple(rest[1:])
    endings = [ending for members in series.values() for ending in members.values()]
    variety = len(set(endings))
    # Beside a bare `CD`, the `AB` of `AB_1` and `AB_2` is a person too, and no group.
    bare = {len(start) for start, own in series.items() if start.isalpha() and () in own.values()}
    for start, members in series.items():
        if len(members) > 1 and (
            (start.isupper() and len(start) in bare and not any(map(_JOINED.fullmatch, members)))
            or _may_be_one(start, members, len(series), variety, len(endings))
        ):
            first, second, *_ = members
            return first, second
    return None


def _words(name: str) -> Parts:
    joined = _JOINED.fullmatch(name)
    return joined.groups() if joined else tuple(SEPARATOR.split(name))


def _may_be_one(
    start: str, members: dict[str, Parts], starts: int, variety: int, names: int
) -> bool:
    """Judge the `members` of one start, among `names` that have `variety` different endings."""
    if any(kind.fullmatch(start) for kind in (GROUP, PERSON, NO_SPEAKER)):
        return False
    endings = ["_".join(ending) for ending in members.values()]
    if all(GROUP.fullmatch(ending) or ending.casefold() in ("f", "m") for ending in endings):
        return False
    # Surnames and people's codes do not recur after other starts, as sessions do.
    if 2 * variety > names and all(x.istitle() and x.isalpha() and len(x) > 2 for x in endings):
        return False
    if variety == names and all(map(SURE_CODE.fullmatch, endings)):
        return False
    # Two digits count the people of a group in `eng01` and `site1_01`.
    counted = any(ending.isdecimal() and len(ending) > 1 for ending in endings)
    if digits := sum(map(str.isdecimal, start)):
        return digits > 1 or not counted
    joined = all(map(_JOINED.fullmatch, members))
    if len(start) < 3 or (len(start) < 5 and start.isupper()):
        # Initials are told from a group's letters by there being many, or by words after them.
        worded = all(len(ending) > 2 and ending.isalpha() for ending in endings)
        return worded or (not joined and len(start) > 1 and starts > max(variety, 2))
    return not (joined and counted)
