"""The ways in which a whole number is read aloud. The audio decides between them."""

import re

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_UNITS = {10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
_ORDINALS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
}
_NUMERAL = re.compile(r"([0-9]{1,12}|[0-9]{1,3}(?:,[0-9]{3}){1,3})(st|nd|rd|th)?")


def readings(numeral: str) -> list[str]:
    """Give the readings of 7, 1,200, 1984 or 21st, or none for anything else."""
    if not (found := _NUMERAL.fullmatch(numeral)):
        return []
    digits = found[1].replace(",", "")
    value = int(digits)
    ways = [_cardinal(value, ""), _cardinal(value, "and ")]
    ways += [re.sub("^one ", "a ", way) for way in ways]
    if found[2]:
        return list(dict.fromkeys(map(_ordinal, ways)))
    if 100 < value < 10_000 and value % 1000:
        head, tail = divmod(value, 100)
        rest = "hundred" if not tail else "oh " * (tail < 10) + _cardinal(tail, "")
        ways.append(f"{_cardinal(head, '')} {rest}")
    if "," not in numeral:
        singly = " ".join(_cardinal(int(digit), "") for digit in digits)
        ways += [singly, singly.replace("zero", "oh")]
    return list(dict.fromkeys(ways))


def _cardinal(value: int, joint: str) -> str:
    for unit, name in _UNITS.items():
        if value >= unit:
            count, rest = divmod(value, unit)
            tail = f" {joint * (rest < 100)}{_cardinal(rest, joint)}" if rest else ""
            return f"{_cardinal(count, joint)} {name}{tail}"
    if value < 20:
        return _SMALL.split()[value]
    tens, ones = divmod(value, 10)
    return _TENS.split()[tens - 2] + (f" {_cardinal(ones, joint)}" if ones else "")


def _ordinal(reading: str) -> str:
    *head, last = reading.split()
    return " ".join([*head, _ORDINALS.get(last, re.sub("y$", "ie", last) + "th")])
