"""What kind of sound a label stands for."""

from phonecnn.phonetics.ipa import describe_ipa
from phonecnn.phonetics.phone import BROAD_CLASSES, Phone, consonants, vowels

__all__ = ["BROAD_CLASSES", "Phone", "describe"]

_ARPABET = {
    **vowels("high", front="iy ih", central="ix", back="uw uh"),
    **vowels("mid", front="ey eh", central="ah ax er", back="ow ao oy"),
    **vowels("low", front="ae", central="ay aw", back="aa"),
    **consonants("plosive", "p t k", bilabial="p b", alveolar="t d", velar="k g"),
    **consonants("affricate", "ch", postalveolar="ch jh"),
    **consonants(
        "fricative",
        "f th s sh hh",
        labiodental="f v",
        dental="th dh",
        alveolar="s z",
        postalveolar="sh zh",
        glottal="hh",
    ),
    **consonants("nasal", "", bilabial="m", alveolar="n en", velar="ng"),
    **consonants("liquid", "", alveolar="l el r"),
    **consonants("semivowel", "", palatal="y", labial_velar="w"),
    # The English flap stands for t or d, so it is no liquid.
    "dx": Phone("consonant", None, "flap", "alveolar", "voiced"),
    **dict.fromkeys(("sil", "epi", "cl", "vcl"), Phone("neither")),
}


def describe(label: str, phone_set: str) -> Phone | None:
    """Give the built-in classes of a training label, or None if they are not known.

    An analysis reads `Classes.phones` instead, which also heeds the user's table.
    """
    if phone_set == "arpabet" or label == "sil":
        return _ARPABET.get(label)
    return describe_ipa(label) if phone_set == "ipa" else None
