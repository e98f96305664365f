"""How words are pronounced: the CMU dictionary that PocketSphinx ships, and the user's."""

import re
import unicodedata
from collections import defaultdict
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from phonecnn.errors import require, require_file
from phonecnn.store.user_text import read_user_text

Dictionary = dict[str, tuple[str, ...]]
"""Each word's pronunciations, such as "K AE T"."""

_PHONES = (
    "AA AE AH AO AW AY B CH D DH EH ER EY F G HH IH IY JH K L M N NG OW OY P R S SH T TH UH UW V "
    "W Y Z ZH"
)
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_TYPESET = str.maketrans(
    {**dict.fromkeys("’‘ʼ`´", "'"), **dict.fromkeys("‐‑", "-"), "\u00ad": "", "…": " "}
)


def plain_text(text: str) -> str:
    """Spell text as the dictionary does: in lower case, with a typewriter's marks."""
    return unicodedata.normalize("NFKC", text.translate(_TYPESET)).casefold()


def require_pocketsphinx() -> None:
    require(
        find_spec("pocketsphinx"),
        "Aligning needs PocketSphinx. Install it with: pip install pocketsphinx",
    )


def load_dictionary(own: Path | None = None) -> Dictionary:
    """Give the built-in dictionary. A word in the user's has only the pronunciations there."""
    return _built_in() | _read(own) if own else _built_in()


@cache
def _built_in() -> Dictionary:
    from pocketsphinx import get_model_path

    words: Dictionary = {}
    for line in Path(get_model_path("en-us/cmudict-en-us.dict")).read_text("utf-8").splitlines():
        entry, _, phones = line.partition(" ")
        word = entry.partition("(")[0]
        words[word] = (*words.get(word, ()), phones)
    return words


def _read(path: Path) -> Dictionary:
    """Read `word PHONE PHONE ...` as CMU, MFA or a spreadsheet writes it."""
    require_file("dictionary", path)
    words = defaultdict(set)
    for index, line in enumerate(read_user_text(path).split("\n"), 1):
        cells = re.findall(r'[^\s,;"]+', re.sub(r"(^|\s)#.*|^\s*;;;.*[^;\s].*", "", line))
        if not cells or re.fullmatch(r"(?i)words? (phon\w+|pronunciations?)", " ".join(cells)):
            continue
        # MFA puts probabilities before the phones, and both put stress digits on vowels.
        phones = [c.upper().rstrip("012") for c in cells[1:] if not re.fullmatch(r"[\d.]+", c)]
        if phones in (["SPN"], ["SIL"]):
            continue
        foreign = [phone for phone in phones if phone not in _PHONES.split()]
        require(
            phones and not foreign,
            f"{path}, line {index}, reads {line.strip()[:80]!r}"
            + (f", and {foreign[0]!r} is not a phone. " if foreign else ". ")
            + f"Write one word and then its phones, which are: {_PHONES}.",
        )
        words[_VARIANT.sub("", plain_text(cells[0]))].add(" ".join(phones))
    return {word: tuple(sorted(ways)) for word, ways in words.items()}
