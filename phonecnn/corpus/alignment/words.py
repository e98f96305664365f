"""From a transcript as people write it to words with pronunciations."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from phonecnn.corpus.alignment.dictionary import Dictionary, plain_text
from phonecnn.corpus.alignment.numerals import readings
from phonecnn.corpus.alignment.spelling import sounded_out

NOISES = ("+SPN+", "+NSN+")

_REMARK = r"\[[^\[\]\n]{1,40}\]|<[^<>\n]{1,40}>|\{[^{}\n]{1,40}\}"
# A comma or a colon between digits belongs to the number.
_TOKEN = re.compile(rf'{_REMARK}|(?:[^\s,:;!?"“”„«»()\[\]{{}}<>—–―_*]|(?<=\d)[,:](?=\d))+')
_SIGNS = {"&": "and", "%": "percent", "+": "plus", "=": "equals", "@": "at", "°": "degrees"}
_MONEY = {"$": "dollars", "£": "pounds", "€": "euros"}
_KEPT = re.escape("".join([*_SIGNS, *_MONEY]))
_EDGES = re.compile(rf"^[^\w'{_KEPT}]+|[^\w'{_KEPT}]+$")


class Word(NamedTuple):
    """A word and its ways of being said. Those of one that is not `known` are only a guess."""

    text: str
    pronunciations: tuple[str, ...]
    known: bool = True


def words_of(transcript: str, dictionary: Dictionary) -> list[Word]:
    words: list[Word] = []
    for token in _TOKEN.findall(re.sub(r"-{2,}|\.{2,}", " ", plain_text(transcript))):
        if token[0] not in "[<{":
            words += _words(token, dictionary)
        elif token[1:-1] not in ("s", "/s", "sil", "sp", "pause", "silence"):
            words.append(Word(token, NOISES, known=False))
    return words


def _words(token: str, dictionary: Dictionary) -> Iterator[Word]:
    token = _EDGES.sub("", token)
    bare = re.sub(rf"^[^\w{_KEPT}]+|[^\w{_KEPT}]+$", "", token)
    if not bare:
        return
    # An apostrophe at one end may belong to the word, as in 'em. One at each end is a quote.
    spellings = [bare] if token[0] == token[-1] == "'" else [token, bare]
    for spelling in spellings:
        if ways := _pronunciations(spelling, dictionary):
            yield Word(spelling, ways)
            return
    parts = re.split(r"[-/]|(?<!\d)\.|\.(?!\d)", bare)
    if len(parts) == 1:
        yield Word(bare, (_guess(bare, dictionary) or NOISES[0],), known=False)
        return
    for part in parts:
        yield from _words(part, dictionary)


def _pronunciations(word: str, dictionary: Dictionary) -> tuple[str, ...]:
    for spelling in (word, _unaccented(word), f"{word}.", _SIGNS.get(word)):
        if spelling in dictionary:
            return dictionary[spelling]
    if word.endswith("'s") and (stems := dictionary.get(_unaccented(word[:-2]))):
        return tuple(f"{way} {_possessive(way)}" for way in stems)
    ways: list[str] = []
    for reading in readings(word):
        if reading in dictionary:
            ways += dictionary[reading]
        elif all(part in dictionary for part in reading.split()):
            ways.append(" ".join(dictionary[part][0] for part in reading.split()))
    return tuple(dict.fromkeys(ways))


def _possessive(stem: str) -> str:
    last = stem.split()[-1]
    if last in ("S", "Z", "SH", "ZH", "CH", "JH"):
        return "IH Z"
    return "S" if last in ("P", "T", "K", "F", "TH") else "Z"


def _guess(word: str, dictionary: Dictionary) -> str:
    """Sound out the likes of `zorblat`, `b12`, `3.5%` and `$20` piece by piece."""
    word = _unaccented(word[1:] + word[0] if word[0] in _MONEY else word)
    names = _SIGNS | _MONEY | {".": "point"}
    pieces = (names.get(piece, piece) for piece in re.findall(r"[a-z']+|[\d,]+|.", word))
    ways = ((_pronunciations(piece, dictionary) or [sounded_out(piece)])[0] for piece in pieces)
    return " ".join(filter(None, ways))


def _unaccented(word: str) -> str:
    letters = unicodedata.normalize("NFD", word).replace("æ", "ae").replace("œ", "oe")
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
