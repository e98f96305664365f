"""A column's or a tier's texts as a target: classes, or numbers."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from phonecnn.corpus.account import some
from phonecnn.corpus.labels.tiers import number
from phonecnn.errors import require
from phonecnn.stats.target import Target

MOST_CLASSES = 1000
KINDS = ("number", "class")
_MOST_CODES = 12
# How Praat, R, pandas, spreadsheets and people write that there is no number.
_NO_NUMBER = frozenset(
    {"--undefined--", "undefined", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none"}
    | {"unknown", "missing", "?", "-", "--", "–", "—", "."}
)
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


def cell_target(
    name: str, kind: str, texts: Sequence[str | None], cases: int, source: str
) -> Target:
    """Read each token's text as the `kind` says, or else as the texts themselves suggest.

    Up to 12 whole numbers that recur among the `cases`, such as tones or regions, are classes.
    `source` says where the texts come from, as in "the tier 'tone'".
    """
    counts = Counter(text for text in texts if text and text.strip().lower() not in _NO_NUMBER)
    values = {text: number(text.replace("−", "-")) for text in counts}
    numbers = {value for value in values.values() if value is not None}
    words = [text for text, value in values.items() if value is None]
    are_codes = len(numbers) <= min(_MOST_CODES, cases / 2) and all(x % 1 == 0 for x in numbers)
    if kind == "class" or (not kind and len(words) >= len(numbers)):
        return class_target(name, texts, f"It is {source}.")
    if not kind and are_codes:
        about = (
            f"It is {source}, whose few whole numbers are taken for classes. Ask for "
            f"{name}:number if they are amounts."
        )
        return class_target(name, [text if text in counts else None for text in texts], about)
    require(
        not words,
        f"Among the numbers of {source} there is {some(words)}. Write plain numbers, and leave "
        f"those that are not known empty. If they are names of classes, ask for {name}:class.",
    )
    with_comma = [text for text in values if "," in text]
    require(
        not with_comma or not all(map(_GROUPED_DIGITS.fullmatch, with_comma)),
        f"In {source}, the comma of {some(with_comma)} may mark thousands or decimals. Write the "
        "numbers without thousands, and with a decimal point.",
    )
    label = np.array([values.get(text or "") for text in texts], dtype=float)
    return Target(name, [], label, f"It is {source}, taken as a number.")
