"""What kind of sound a label stands for."""

from dataclasses import dataclass

BROAD_CLASSES = ("vowels", "semivowels", "liquids", "fricatives", "nasals", "plosives")

# Kemper (2015), footnote 13. It gives no score for the palatal, which lies between two places
# that score 7, nor for the labial-velar, which is front and back at once.
_FRONT_BACK = {
    **dict.fromkeys(("front", "bilabial", "labiodental", "dental"), 1),
    **dict.fromkeys(("central", "alveolar"), 4),
    **dict.fromkeys(("back", "postalveolar", "palatal", "velar", "glottal"), 7),
}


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
        return _FRONT_BACK.get(self.backness or self.place or "")


def _vowels(height: str, **backness: str) -> dict[str, Phone]:
    return {
        label: Phone("vowel", "vowels", voicing="voiced", height=height, backness=position)
        for position, labels in backness.items()
        for label in labels.split()
    }


def _consonants(manner: str, broad_class: str | None, **places: str) -> dict[str, Phone]:
    return {
        label: Phone(
            "consonant",
            broad_class,
            manner,
            place.replace("_", "-"),
            "voiceless" if label in _VOICELESS else "voiced",
        )
        for place, labels in places.items()
        for label in labels.split()
    }


_VOICELESS = frozenset({"p", "t", "k", "ch", "f", "th", "s", "sh", "hh"})
_ARPABET = {
    **_vowels("high", front="iy ih", central="ix", back="uw uh"),
    **_vowels("mid", front="ey eh", central="ah ax er", back="ow ao oy"),
    **_vowels("low", front="ae", central="ay aw", back="aa"),
    **_consonants("plosive", "plosives", bilabial="p b", alveolar="t d", velar="k g"),
    **_consonants("affricate", None, postalveolar="ch jh"),
    **_consonants("flap", None, alveolar="dx"),
    **_consonants(
        "fricative",
        "fricatives",
        labiodental="f v",
        dental="th dh",
        alveolar="s z",
        postalveolar="sh zh",
        glottal="hh",
    ),
    **_consonants("nasal", "nasals", bilabial="m", alveolar="n en", velar="ng"),
    **_consonants("liquid", "liquids", alveolar="l el r"),
    **_consonants("semivowel", "semivowels", palatal="y", labial_velar="w"),
    **dict.fromkeys(("sil", "epi", "cl", "vcl"), Phone("neither")),
}


def describe(label: str, phone_set: str) -> Phone | None:
    """Give the classes of a training label, or None if they are not known."""
    return _ARPABET.get(label) if phone_set == "arpabet" or label == "sil" else None
