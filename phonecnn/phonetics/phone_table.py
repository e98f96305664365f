"""The user's table of phones, which overrules the built-in classes or describes another set."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from phonecnn.errors import UserError, require, require_file
from phonecnn.phonetics.classes import describe
from phonecnn.phonetics.folding import training_label
from phonecnn.phonetics.ipa import describe_ipa
from phonecnn.phonetics.phone import BACKNESSES, BROAD_CLASSES, MANNERS, PLACES, Phone
from phonecnn.store.spreadsheet import read_table

_VALUES: dict[str, Collection[str]] = {
    "kind": ("vowel", "consonant", "neither"),
    "manner": MANNERS,
    "place": PLACES,
    "voicing": ("voiced", "voiceless"),
    "height": ("high", "mid", "low"),
    "backness": BACKNESSES,
    "broad_class": BROAD_CLASSES,
}
_SYNONYMS = {
    **dict.fromkeys(("close", "nearclose"), "high"),
    **dict.fromkeys(("closemid", "openmid"), "mid"),
    **dict.fromkeys(("open", "nearopen"), "low"),
    **dict.fromkeys(("yes", "true"), "voiced"),
    **dict.fromkeys(("no", "false", "unvoiced"), "voiceless"),
    **dict.fromkeys(("silence", "noise"), "neither"),
    **dict.fromkeys(("stop", "stops"), "plosive"),
    **dict.fromkeys(("glide", "glides"), "semivowel"),
    "tap": "flap",
    "lateral": "liquid",
    "labiovelar": "labial-velar",
    "palatoalveolar": "postalveolar",
}
_EMPTY = ("", "-", "–", "—", "na", "n/a", "#n/a", "none", "null")
_READ = ("ipa", *_VALUES)
# A run's own tables/phones.csv has these too, and may be edited and given back.
_WRITTEN = ("front_back", "source", "train_items", "corpus")
_OF_CONSONANTS, _OF_VOWELS = {"manner", "place"}, {"height", "backness"}


def read_phone_table(
    path: Path, phone_set: str, labels: Collection[str]
) -> tuple[dict[str, Phone], list[str], list[str]]:
    """Give the classes of the training `labels` that the table changes.

    With them come the table's phones that are not among the labels, and its columns that are not
    read. An empty cell keeps the built-in class, or that of the row's `ipa` cell.
    """
    require_file("data.phones", path)
    rows = read_table(path, "phone", (*_READ, *_WRITTEN))
    require(rows, f"{path} has no rows. Fill it in, or leave data.phones out.")
    require(
        rows[0].cells.keys() & _READ,
        f"{path} has none of the columns {', '.join(_READ)}. Add those that you need.",
    )
    found: dict[str, tuple[int, Phone | None]] = {}
    absent = []
    for line, cells in rows:
        where, written = f"{path}, line {line}", cells["phone"]
        require(written, f"{where}, names no phone. Write sil for the empty label.")
        # An apostrophe keeps a spreadsheet from taking @ or =n for a formula.
        spellings = [written, written.removeprefix("'")]
        if re.match("'['=+@-]", written):
            spellings.reverse()
        names = (training_label(each, phone_set) for each in spellings if each)
        label = next((name for name in names if name in labels), None)
        phone = _phone(cells, describe(label, phone_set) if label else None, where)
        if label is None:
            absent.append(written)
            continue
        first, earlier = found.setdefault(label, (line, phone))
        require(
            earlier == phone,
            f"{path}: lines {first} and {line} disagree about the class {label!r}. Remove one.",
        )
    require(
        found,
        f"No phone in {path} is a label of the corpus: it has {absent[:5]}, and the corpus "
        f"{sorted(labels)[:5]}. Write the phones as the label files do.",
    )
    changed = {
        label: phone
        for label, (_, phone) in sorted(found.items())
        if phone and phone != describe(label, phone_set)
    }
    unread = [name for name in rows[0].cells if name not in (*_READ, *_WRITTEN, "phone")]
    return changed, absent, unread


def _phone(cells: dict[str, str], base: Phone | None, where: str) -> Phone | None:
    cells = {name: cell for name, cell in cells.items() if cell.casefold() not in _EMPTY}
    if "ipa" in cells:
        base = describe_ipa(cells["ipa"].strip("/[]"))
        require(base, f"{where}: {cells['ipa']!r} is not one sound in the IPA. Correct it.")
    if cells.get("manner", "").casefold() in ("vowel", "diphthong"):
        cells = {"kind": "vowel", **cells}
        del cells["manner"]
    given = {name: _value(name, cells[name], where) for name in _VALUES if name in cells}
    if not given:
        return base
    kind = _kind(given, base, where)
    if base is None or base.kind != kind:
        base = Phone(kind, "vowels", voicing="voiced") if kind == "vowel" else Phone(kind)
    if "manner" in given and given["manner"] != base.manner:
        base = replace(base, broad_class=MANNERS[given["manner"]])
    phone = replace(base, **given)
    require(
        f"{phone.manner}s" not in BROAD_CLASSES or phone.broad_class == f"{phone.manner}s",
        f"{where}: a {phone.manner} is not among the {phone.broad_class}. Correct the manner, or "
        "empty the broad_class.",
    )
    return phone


def _kind(given: dict[str, str], base: Phone | None, where: str) -> str:
    kinds = {given["kind"]} if "kind" in given else set()
    broad = given.get("broad_class")
    if given.keys() & _OF_CONSONANTS or broad not in (None, "vowels"):
        kinds.add("consonant")
    if given.keys() & _OF_VOWELS or broad == "vowels":
        kinds.add("vowel")
    require(
        len(kinds) < 2,
        f"{where}, mixes the classes of {' and '.join(sorted(kinds))}. Only a consonant has a "
        "manner and a place, and only a vowel a height and a backness. Empty the others.",
    )
    if not kinds and base:
        return base.kind
    require(kinds, f"{where}, does not say whether it is a vowel or a consonant. Fill in its kind.")
    return kinds.pop()


def _value(column: str, cell: str, where: str) -> str:
    plain = _plain(cell)
    plain = _plain(_SYNONYMS.get(plain, plain))
    for value in _VALUES[column]:
        if _plain(value).removesuffix("s") == plain.removesuffix("s"):
            return value
    raise UserError(f"{where}: {column} is {cell!r}. Write one of: {', '.join(_VALUES[column])}.")


def _plain(text: str) -> str:
    return re.sub(r"[\s_–‑-]", "", text.casefold())
