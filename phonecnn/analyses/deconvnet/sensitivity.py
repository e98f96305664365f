"""Kemper's (2015) phone label analysis: Table 4 and the front-back score of Figure 20."""

from collections.abc import Sequence

from phonecnn.phonetics.classes import Phone

JUDGED, SCORED = 5, 3


def sensitivity(ranked: Sequence[Phone | None]) -> str:
    """Give "consonant" or "vowel" if 3 of the top 5 phones are that and at most 1 is the other."""
    kinds = [phone.kind for phone in ranked[:JUDGED] if phone]
    for kind, other in (("consonant", "vowel"), ("vowel", "consonant")):
        if kinds.count(kind) >= 3 and kinds.count(other) <= 1:
            return kind
    return "neither"


def front_back_score(ranked: Sequence[Phone | None]) -> int | None:
    """Add the scores of the top 3 phones of the feature's own kind: 3 is front and 21 is back."""
    kind = sensitivity(ranked)
    scores = [x.front_back for x in ranked if x and x.kind == kind and x.front_back]
    return sum(scores[:SCORED]) if len(scores) >= SCORED else None
