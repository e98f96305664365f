"""Pairs of phones whose contrast is erased or steered."""

from typing import Any

import numpy as np

from phonecnn.corpus.account import some
from phonecnn.data.tokens import Tokens
from phonecnn.errors import require

Pair = tuple[str, str]
_FEWEST_TOKENS = 10


def voicing_pairs(tokens: Tokens) -> list[Pair]:
    """Pair each voiceless consonant with the one voiced one of its manner and place."""
    counts = np.bincount(tokens.phone, minlength=len(tokens.classes.scored))
    phones = tokens.classes.phones
    common = {
        name: phone
        for name, count in zip(tokens.classes.scored, counts, strict=True)
        if (phone := phones[name]) and phone.kind == "consonant" and count >= _FEWEST_TOKENS
    }
    pairs = []
    for name, phone in common.items():
        alike = [k for k, x in common.items() if (x.manner, x.place) == (phone.manner, phone.place)]
        voiced = [other for other in alike if common[other].voicing == "voiced"]
        if phone.voicing == "voiceless" and phone.manner and len(voiced) == 1:
            pairs.append((name, voiced[0]))
    return pairs


def named_pairs(asked: Any, tokens: Tokens, option: str) -> list[Pair]:
    """Read a list such as ["p-b", "t-d"]."""
    known, pairs = tokens.classes.scored, []
    require(
        isinstance(asked, list | tuple) and asked,
        f"Give {option} pairs as a list, as in [p-b,t-d].",
    )
    for text in map(str, asked):
        splits = [(text[:k], text[k + 1 :]) for k, mark in enumerate(text) if mark == "-"]
        fitting = [pair for pair in splits if {*pair} <= {*known} and pair[0] != pair[1]]
        require(
            len(fitting) == 1,
            f"{option} holds {text!r}. Give two classes with a hyphen between them, as in p-b. "
            f"The classes are {some(known, 100)}.",
        )
        pairs += fitting
    return list(dict.fromkeys(pairs))
