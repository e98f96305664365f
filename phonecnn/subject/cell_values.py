"""A column's or a tier's texts as a target: classes, or numbers."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from phonecnn.corpus.account import some
from phonecnn.corpus.labels.tiers import number
from phonecnn.errors import require
from phonecnn.stats.target import Target

MOST_CLASSES = 1000
_MOST_CODES = 12
# How Praat, R, pandas, spreadsheets and people write that a value is not known.
_UNKNOWN = frozenset({"--undefined--", "n/a", "n.a.", "#n/a", "<na>"})
_UNKNOWN_IN_TABLES = _UNKNOWN | {"na", "nan", "null", "?"}  # In a tier, "na" may be a syllable.
_NO_NUMBER = _UNKNOWN_IN_TABLES | {"undefined", "none", "unknown", "missing", "--", *"-–—."}
_WITH_UNIT = re.compile(r"([-+−]?[\d.,]*\d)\s*([^\W\d_]+\.?|%)")
_GROUPED_DIGITS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def class_target(name: str, texts: Sequence[str | None], about: str = "") -> Target:
    classes = sorted({text for text in texts if text})
    require(
        len(classes) <= MOST_CLASSES,
        f"The probe target {name!r} has {len(classes):,} classes, and the limit is "
        f"{MOST_CLASSES:,}. Choose one with fewer.",
    )
    index: dict[str | None, int] = {text: place for place, text in enumerate(classes)}
    return Target(name, classes, np.array([index.get(text, -1) for text in texts]), about)


def tidy_column(cells: Mapping[str, str]) -> dict[str, str]:
    """Give a speaker column without its unknown cells, and with "f" and "F" spelt in one way."""
    known = {k: x for k, x in cells.items() if x and x.lower() not in _UNKNOWN_IN_TABLES}
    rarest_first = reversed(Counter(known.values()).most_common())
    spelling = {cell.casefold(): cell for cell, _ in rarest_first}
    return {speaker: spelling[cell.casefold()] for speaker, cell in known.items()}


def cell_target(
    name: str, kind: str, texts: Sequence[str | None], cases: int, source: str
) -> Target:
    """Read each token's text as the `kind` says, or else as the texts themselves suggest.

    Up to 12 whole numbers that recur among the `cases`, such as tones or regions, are classes.
    `source` says where the texts come from, as in "the tier 'tone'".
    """
    distinct = {text for text in texts if text and text.lower() not in _UNKNOWN}
    bare = _without_unit({text for text in distinct if text.lower() not in _NO_NUMBER})
    values = {text: number(digits.replace("−", "-")) for text, digits in bare.items()}
    numbers = {value for value in values.values() if value is not None}
    words = sorted(text for text, value in values.items() if value is None)
    amounts = sum(bool(_WITH_UNIT.fullmatch(text)) for text in words)
    are_names = len(words) >= len(numbers) and amounts <= max(_MOST_CODES, len(words) / 2)
    are_codes = len(numbers) <= min(_MOST_CODES, cases / 2) and all(x % 1 == 0 for x in numbers)
    if kind == "class" or (not kind and are_names):
        return class_target(name, [x if x in distinct else None for x in texts], f"It is {source}.")
    if not kind and are_codes and not amounts:
        about = (
            f"It is {source}, whose few whole numbers are taken for classes. Ask for "
            f"{name}:number if they are amounts."
        )
        return class_target(name, [text if text in values else None for text in texts], about)
    require(
        not words,
        f"Among the numbers of {source} there is {some(words)}. Write plain numbers, and leave "
        f"those that are not known empty. If they are names of classes, ask for {name}:class.",
    )
    with_comma = [text for text in bare.values() if "," in text]
    require(
        not with_comma or not all(map(_GROUPED_DIGITS.fullmatch, with_comma)),
        f"In {source}, the comma of {some(with_comma)} may mark thousands or decimals. Write the "
        "numbers without thousands, and with a decimal point.",
    )
    label = np.array([values.get(text or "") for text in texts], dtype=float)
    return Target(name, [], label, f"It is {source}, taken as a number.")


def _without_unit(texts: set[str]) -> dict[str, str]:
    """Map "120 Hz" to "120", if no text has another unit."""
    found = {text: _WITH_UNIT.fullmatch(text) for text in texts}
    if len({each[2].casefold() for each in found.values() if each}) > 1:
        return {text: text for text in texts}
    return {text: each[1] if each else text for text, each in found.items()}
