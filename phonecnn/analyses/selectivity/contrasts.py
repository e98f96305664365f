"""The groups of classes that a unit may prefer: single classes, and phonetic features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from phonecnn.phonetics.classes import Phone

CLASS = "class"
# Within one kind of sound, or every detector of vowels would pass for one of voicing and height.
_FEATURES = {
    "kind": ("vowel", "consonant"),
    "manner": ("consonant",),
    "place": ("consonant",),
    "voicing": ("consonant",),
    "height": ("vowel",),
    "backness": ("vowel",),
}


@dataclass(frozen=True)
class Contrast:
    """The classes in `members` against the others in `among`. Both hold indices of classes.

    `family` is "class" for a single phone or word, and else a phonetic feature such as "manner".
    """

    family: str
    name: str
    members: tuple[int, ...]
    among: tuple[int, ...]


def list_contrasts(
    labels: Sequence[str], phones: Mapping[str, Phone | None] | None = None
) -> list[Contrast]:
    """Give each class against the rest, in the labels' order, and then the phonetic features."""
    everything = tuple(range(len(labels)))
    found = [Contrast(CLASS, label, (index,), everything) for index, label in enumerate(labels)]
    described = [(phones or {}).get(label) for label in labels]
    for family, kinds in _FEATURES.items():
        values = {
            index: value
            for index, phone in enumerate(described)
            if phone and phone.kind in kinds and (value := getattr(phone, family))
        }
        for name in sorted(set(values.values())):
            members = tuple(index for index, value in values.items() if value == name)
            if len(members) < len(values):
                found.append(Contrast(family, name, members, tuple(values)))
    return found
