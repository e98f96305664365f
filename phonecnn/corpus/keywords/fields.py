"""Clips whose word is in their name, such as AudioMNIST's `01/7_01_0` and `7_ann_0`."""

from phonecnn.corpus.files import File
from phonecnn.corpus.name_words import HVD_WORD, SPEAKER, SURE_CODE, words_of

COMMANDS = ("yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go")
_NUMERALS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_DIGITS = set("0123456789")


def named_speakers(files: list[File]) -> list[str] | None:
    """Give each clip's speaker if its folder is no word's, and it is clear which part is the word.

    A path has two fields, which are a folder and a name or else two names, and may have a take.
    """
    pairs, numbered = [], True
    for file in files:
        words = list(words_of(file.stem))
        # Only beside a take is a number sure to be a word or a speaker.
        numbered &= len(words) == 3 or (bool(file.folders) and not words[0].isdecimal())
        if len(file.folders) == 1:
            words = [file.folders[0], *_without(words, file.folders[0])]
        if len(file.folders) > 1 or len(words) < 2 or not _is_take(words[2:]):
            return None
        pairs.append(words[:2])
    first, second = ([pair[side] for pair in pairs] for side in (0, 1))
    if _fit(words=second, speakers=first, numbered=numbered):
        return first
    in_folders = any(file.folders for file in files)
    return second if not in_folders and _fit(first, second, numbered) else None


def word_in_name(stem: str, speaker: str) -> str:
    """Give what is left of a name without the speaker and the take, or "" if that is no word."""
    words = list(words_of(stem))
    for part in words_of(speaker):
        words = _without(words, part)
    # One number alone is a take.
    if not words or not _is_take(words[1:]) or (len(words) == 1 and words[0].isdecimal()):
        return ""
    return words[0]


def _fit(words: list[str], speakers: list[str], numbered: bool) -> bool:
    """Say whether one field can only be the words, or the other only the speakers."""
    said, people = ({name.casefold() for name in names} for names in (words, speakers))
    if len(said) < 2 or _are_words(people) or _are_codes(words):
        return False
    if all(name.isdecimal() for name in said):
        # Digits are counted from 0, and people from 1 or 01.
        return numbered and "0" in said and said <= _DIGITS and "0" not in people
    if all(name.isdecimal() for name in people):
        return _are_words(said) and numbered
    return _are_words(said) or _are_codes(speakers)


def _are_words(names: set[str]) -> bool:
    known = [name for name in names if name in (*COMMANDS, *_NUMERALS) or HVD_WORD.fullmatch(name)]
    return 2 * len(known) >= len(names)


def _are_codes(names: list[str]) -> bool:
    return all(SURE_CODE.fullmatch(name) or SPEAKER.fullmatch(name) for name in set(names))


def _is_take(words: list[str]) -> bool:
    return not words or (len(words) == 1 and words[0][-1:].isdecimal())


def _without(words: list[str], name: str) -> list[str]:
    """Drop the first word that is this name. A take may have the same number."""
    folded = [word.casefold() for word in words]
    place = folded.index(name.casefold()) if name.casefold() in folded else len(words)
    return words[:place] + words[place + 1 :]
