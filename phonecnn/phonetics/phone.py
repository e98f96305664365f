"""The classes that a sound can have, whatever its label."""

from dataclasses import dataclass

BROAD_CLASSES = ("vowels", "semivowels", "liquids", "fricatives", "nasals", "plosives")

# Each manner, and the broad class that it falls in.
MANNERS = {
    "plosive": "plosives",
    "implosive": "plosives",
    "click": None,
    "affricate": None,
    "fricative": "fricatives",
    "nasal": "nasals",
    "trill": "liquids",
    "flap": "liquids",
    "liquid": "liquids",
    "semivowel": "semivowels",
    "approximant": None,
}
# Kemper (2015), footnote 13. The places that English lacks, and the palatal, lie between two that
# it scores 7. A double articulation is front and back at once, and has no score.
PLACES = {
    **dict.fromkeys(("bilabial", "labiodental", "dental"), 1),
    "alveolar": 4,
    **dict.fromkeys(("postalveolar", "retroflex", "alveolo-palatal", "palatal", "velar"), 7),
    **dict.fromkeys(("uvular", "pharyngeal", "glottal"), 7),
    **dict.fromkeys(("labial-palatal", "labial-velar"), None),
}
BACKNESSES = {"front": 1, "central": 4, "back": 7}


@dataclass(frozen=True)
class Phone:
    """A phone's classes; each is None where it does not apply.

    `kind` is "vowel", "consonant" or "neither", and `broad_class` one of `BROAD_CLASSES`.
    Consonants have a `manner` and a `place`, vowels a `height` and a `backness` (a diphthong
    those of its start), and both a `voicing`: "voiced" or "voiceless".
    """

    kind: str
    broad_class: str | None = None
    manner: str | None = None
    place: str | None = None
    voicing: str | None = None
    height: str | None = None
    backness: str | None = None

    @property
    def front_back(self) -> int | None:
        """Kemper's score: 1 for front, 4 for central, 7 for back."""
        return BACKNESSES[self.backness] if self.backness else PLACES.get(self.place or "")


def vowels(height: str, **backness: str) -> dict[str, Phone]:
    """Make a row of a vowel chart, from the labels at each backness."""
    return {
        label: Phone("vowel", "vowels", voicing="voiced", height=height, backness=position)
        for position, labels in backness.items()
        for label in labels.split()
    }


def consonants(manner: str, voiceless: str, **places: str) -> dict[str, Phone]:
    """Make a row of a consonant chart, from the labels at each place and the voiceless ones."""
    return {
        label: Phone(
            "consonant",
            MANNERS[manner],
            manner,
            place.replace("_", "-"),
            "voiceless" if label in voiceless.split() else "voiced",
        )
        for place, labels in places.items()
        for label in labels.split()
    }
