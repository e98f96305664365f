"""One phonetic description of the phones that a unit prefers, such as "voiceless fricatives"."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from phonecnn.analyses.selectivity.contrasts import Contrast
from phonecnn.analyses.selectivity.tuning import Selectivity

_SPOKEN_ORDER = ("voicing", "place", "height", "backness", "manner", "kind")


def natural_class(found: Selectivity, unit: int) -> str:
    """Name the natural class that fits the unit's preferred phones best, or give "".

    A natural class is the phones that have all of some features that the unit is selective for.
    It fits if at least two preferred phones are in it, and they are most of its tested phones
    and most of the preferred ones.
    """
    preferred = set(found.preferred(unit))
    tested = set(np.flatnonzero(np.isfinite(found.raw.q[unit])).tolist())
    features = [found.contrasts[column] for column in found.preferred(unit, features=True)]
    fitting = []
    for name, count, members in natural_classes(features):
        members &= tested
        shared = len(members & preferred)
        if shared > max(1, len(members) / 2, len(preferred) / 2):
            fitting.append((-shared / len(members | preferred), count, name))
    return min(fitting)[2] if fitting else ""


def natural_classes(features: Sequence[Contrast]) -> Iterator[tuple[str, int, set[int]]]:
    """Give each conjunction of the features: its name, how many it takes, and its phones."""
    choices = [[None, *(x for x in features if x.family == family)] for family in _SPOKEN_ORDER]
    for choice in product(*choices):
        if chosen := [each for each in choice if each]:
            yield _name(chosen), len(chosen), set.intersection(*(set(x.members) for x in chosen))


def _name(features: list[Contrast]) -> str:
    words, last = [each.name for each in features], features[-1].family
    if last not in ("manner", "kind"):
        words.append("vowel" if last in ("height", "backness") else "consonant")
    return " ".join(words) + "s"
