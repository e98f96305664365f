"""How a phone divides among the features that are named after it, or after a part of it."""

from typing import NamedTuple

import numpy as np

from phonecnn.analyses.dictionary.labels import FEWEST_TOKENS, Labels
from phonecnn.analyses.dictionary.naming import Coded, Name, above

_MOST_SHOWN = 8
_ALWAYS = (
    *("at its start", "at its end", "first in a word", "last in a word"),
    *("after vowels", "after consonants", "before vowels", "before consonants"),
)


class Division(NamedTuple):
    """A phone's `features`, best first, and the share of its frames that they have `covered`.

    `rates` (first features, conditions) is the share of its frames in each of the `conditions` in
    which a feature passes its threshold.
    """

    features: list[int]
    covered: float
    conditions: list[str]
    rates: np.ndarray


def divisions(labels: Labels, names: list[Name | None], held_out: Coded) -> dict[int, Division]:
    """Give one for each phone that has a feature."""
    named = {feature: name for feature, name in enumerate(names) if name and name.named}
    codes, marks = held_out.codes.tocsc(), labels.of_frames(held_out.token, held_out.place).tocsc()
    phone_of, found = labels.tokens.phone[held_out.token], {}
    for phone in sorted({name.label.within for name in named.values()} - {-1}):
        features = [feature for feature, name in named.items() if name.label.within == phone]
        features.sort(key=lambda feature: -named[feature].f1)
        fires = above(codes[:, features], np.array([named[x].threshold for x in features]))
        wanted = ["", *_ALWAYS, *(named[x].label.condition for x in features[:_MOST_SHOWN])]
        own = {x.condition: k for k, x in enumerate(labels.labels) if x.within == phone}
        columns = {
            condition: own[condition]
            for condition in wanted
            if condition in own
            and len(np.unique(held_out.token[marks[:, [own[condition]]].indices]))
            >= FEWEST_TOKENS // 2
        }
        shown = marks[:, list(columns.values())]
        rates = (fires[:, :_MOST_SHOWN].T @ shown).toarray() / shown.sum(0)
        covered = float((fires.sum(1) > 0)[phone_of == phone].mean())
        found[phone] = Division(features, covered, [x or "anywhere" for x in columns], rates)
    return found
