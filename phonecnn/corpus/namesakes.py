"""Names that may be one person's on two occasions, such as `s01_day1` and `s01_day2`."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection

from phonecnn.corpus.name_words import CONDITION, DATE, GROUP, OCCASION, PERSON, SURE_CODE

Parts = tuple[str, ...]

_PART = re.compile(r"\d+|[^\W\d_]+")
_TIMIT_CODE = re.compile(r"(dr\d[-_])?[fm][a-z]{3}\d", re.IGNORECASE)
_MOST_SESSIONS = 4


def namesakes(names: Collection[str]) -> tuple[str, str] | None:
    """Give two of the names that differ only by a mark of the day, visit or condition."""
    distinct = {name.casefold(): name for name in sorted(names)}.values()
    parts = {name: _parts(name) for name in distinct if not _TIMIT_CODE.fullmatch(name)}
    for core in (_without_occasions, _identifier):
        first: dict[Parts, str] = {}
        for name, own in parts.items():
            if (key := core(own)) and first.setdefault(key, name) != name:
                return first[key], name
    return _extended(parts) or _crossed(parts)


def _parts(name: str) -> Parts:
    """Split into runs of letters and of digits. What follows a date belongs to that day."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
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
            kept.append(part)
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


def _crossed(parts: dict[str, Parts]) -> tuple[str, str] | None:
    """Find `ann_1`, `ann_2`, `bob_1` and `bob_2`: a few endings, each after several names."""
    series = defaultdict(list)
    for name, own in parts.items():
        if len(own) > 1:
            series[own[:-1]].append(name)
    endings = Counter(parts[name][-1] for names in series.values() for name in names)
    if len(series) < 2 or len(endings) > _MOST_SESSIONS:
        return None
    common = set.intersection(*map(set, series))
    for start, names in series.items():
        words = [word for word in start if word not in common]
        # Initials are told from a group's letters by there being many, or by words after them.
        worded = all(len(ending) > 2 and ending.isalpha() for ending in endings)
        initials = worded or len(series) > max(len(endings), 2)
        personal = any(
            not (GROUP.fullmatch(word) or PERSON.fullmatch(word))
            and (initials or _is_spelled_out(word, names[0]))
            for word in words
        )
        counts_people = PERSON.fullmatch(start[-1]) or SURE_CODE.fullmatch(f"{start[-1]}00")
        recurs = any(endings[parts[name][-1]] > 1 for name in names)
        if len(names) > 1 and personal and recurs and not counts_people:
            return names[0], names[1]
    return None


def _is_spelled_out(word: str, name: str) -> bool:
    """Say whether it is neither a number nor an abbreviation, as in `nl_1` and `ASD_1`."""
    abbreviated = len(word) < 3 or (len(word) < 5 and word.upper() in name)
    return word.isalpha() and not abbreviated
