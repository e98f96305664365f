"""The classes of an IPA label, from the chart's letters and the marks on them."""

import unicodedata
from dataclasses import replace

from phonecnn.phonetics.phone import MANNERS, Phone, consonants, vowels

_LETTERS = {
    **vowels("high", front="i y ɪ ʏ", central="ɨ ʉ ᵻ ᵿ", back="ɯ u ʊ"),
    **vowels("mid", front="e ø ɛ œ", central="ɘ ɵ ə ɚ ɜ ɝ ɞ", back="ɤ o ʌ ɔ"),
    **vowels("low", front="æ a ɶ", central="ɐ", back="ɑ ɒ"),
    **consonants(
        "plosive",
        "p t ʈ c k q ʡ ʔ",
        bilabial="p b",
        alveolar="t d",
        retroflex="ʈ ɖ",
        palatal="c ɟ",
        velar="k ɡ",
        uvular="q ɢ",
        pharyngeal="ʡ",
        glottal="ʔ",
    ),
    **consonants("implosive", "", bilabial="ɓ", alveolar="ɗ", palatal="ʄ", velar="ɠ", uvular="ʛ"),
    **consonants("click", "ʘ ǀ ǃ ǁ ǂ", bilabial="ʘ", dental="ǀ", alveolar="ǃ ǁ", palatal="ǂ"),
    **consonants(
        "fricative",
        "ɸ f θ s ɬ ʃ ʂ ɕ ç x ɧ χ ħ ʜ h ʍ",
        bilabial="ɸ β",
        labiodental="f v",
        dental="θ ð",
        alveolar="s z ɬ ɮ",
        postalveolar="ʃ ʒ",
        retroflex="ʂ ʐ",
        alveolo_palatal="ɕ ʑ",
        palatal="ç ʝ",
        velar="x ɣ ɧ",
        uvular="χ ʁ",
        pharyngeal="ħ ʕ ʜ ʢ",
        glottal="h ɦ",
        labial_velar="ʍ",
    ),
    **consonants(
        "nasal",
        "",
        bilabial="m",
        labiodental="ɱ",
        alveolar="n",
        retroflex="ɳ",
        palatal="ɲ",
        velar="ŋ",
        uvular="ɴ",
    ),
    **consonants("trill", "", bilabial="ʙ", alveolar="r", uvular="ʀ"),
    **consonants("flap", "", labiodental="ⱱ", alveolar="ɾ ɺ", retroflex="ɽ"),
    **consonants("liquid", "", alveolar="l ɫ ɹ", retroflex="ɭ ɻ", palatal="ʎ", velar="ʟ"),
    **consonants(
        "semivowel",
        "",
        labiodental="ʋ",
        palatal="j",
        velar="ɰ",
        labial_palatal="ɥ",
        labial_velar="w",
    ),
}
_RESPELLED = str.maketrans(
    {"g": "ɡ", "ǝ": "ə", "ε": "ɛ", "ʦ": "ts", "ʣ": "dz", "ʧ": "tʃ", "ʤ": "dʒ", "ʨ": "tɕ", "ʥ": "dʑ"}
)
# Besides what Unicode calls marks and modifiers: length, stress and tone as keyboards write them.
_TYPED_MARKS = frozenset(":'’‿0123456789⁰¹²³⁴⁵")
_ALSO_IN_SPELLING = frozenset("æçðøœħ")
_DOUBLE = {"kp": "k", "ɡb": "ɡ", "ŋm": "ŋ"}
_GLIDES = {"i": "j", "ɪ": "j", "y": "ɥ", "ʏ": "ɥ", "u": "w", "ʊ": "w", "ɯ": "ɰ"}
# A plosive and a fricative within one of these make an affricate; "ks" is two sounds.
_ARTICULATORS = (
    {"bilabial", "labiodental"},
    {"dental", "alveolar", "postalveolar", "retroflex", "alveolo-palatal", "palatal"},
    {"velar", "uvular"},
)
_VOICELESS, _VOICED, _DENTAL = {"\u0325", "\u030a"}, "\u032c", "\u032a"
_CENTRALISED, _RAISED, _LOWERED = "\u0308", "\u031d", "\u031e"
_NOT_SYLLABIC = {"\u032f", "\u0311"}


def describe_ipa(label: str) -> Phone | None:
    """Give the classes of one sound, or None if the label is not one in the IPA."""
    parts = _letters_and_marks(label)
    if not 0 < len(parts) <= 3:
        return None
    sounds = [_marked(letter, marks) for letter, marks in parts]
    if nuclei := [index for index, sound in enumerate(sounds) if sound.kind == "vowel"]:
        glides = (
            sound.kind == "vowel" or sound.manner == "semivowel" or (letter in "ɹɻ" and index > 0)
            for index, ((letter, _), sound) in enumerate(zip(parts, sounds, strict=True))
        )
        return sounds[nuclei[0]] if all(glides) else None
    letters = "".join(letter for letter, _ in parts)
    if letters in _DOUBLE:
        return replace(_LETTERS[_DOUBLE[letters]], place="labial-velar")
    if len(parts) > 1 and letters[0] == letters[1]:  # A long consonant may be written twice.
        sounds = sounds[1:]
    return sounds[0] if len(sounds) == 1 else _affricate(sounds)


def only_in_ipa(label: str) -> bool:
    """Say whether a label has a symbol that neither ASCII nor ordinary spelling would use."""
    return any(
        not symbol.isascii()
        and symbol not in _ALSO_IN_SPELLING
        and (symbol in _LETTERS or symbol in "ːʰʲʷ˥˦˧˨˩ʦʣʧʤʨʥ\u0361\u032a\u0329")
        for symbol in label
    )


def _letters_and_marks(label: str) -> list[tuple[str, set[str]]]:
    """Give nothing if a symbol is foreign. Marks before the first letter change no class."""
    parts: list[tuple[str, set[str]]] = []
    for symbol in unicodedata.normalize("NFD", label).replace("c\u0327", "ç").translate(_RESPELLED):
        if symbol in _LETTERS:
            parts.append((symbol, set()))
        elif unicodedata.category(symbol) not in ("Mn", "Lm", "Sk") and symbol not in _TYPED_MARKS:
            return []
        elif symbol in "`^" or (symbol == "\u030c" and parts and parts[-1][0] in "sczjr"):
            return []  # X-SAMPA's retroflex t`, and the Americanist š and č.
        elif parts:
            parts[-1][1].add(symbol)
    return parts


def _marked(letter: str, marks: set[str]) -> Phone:
    phone = _LETTERS[_GLIDES.get(letter, letter) if marks & _NOT_SYLLABIC else letter]
    if marks & _VOICELESS or _VOICED in marks:
        phone = replace(phone, voicing="voiced" if _VOICED in marks else "voiceless")
    if _DENTAL in marks and phone.place in ("alveolar", "bilabial"):
        phone = replace(phone, place="dental" if phone.place == "alveolar" else "labiodental")
    if _CENTRALISED in marks and phone.kind == "vowel":
        phone = replace(phone, backness="central")
    if _RAISED in marks and phone.broad_class in ("liquids", "semivowels"):
        return _in_manner(phone, "fricative")
    if _LOWERED in marks and phone.manner == "fricative":
        return _in_manner(phone, "approximant")
    return phone


def _affricate(sounds: list[Phone]) -> Phone | None:
    if [sound.manner for sound in sounds] != ["plosive", "fricative"]:
        return None
    stop, release = sounds
    if not any({stop.place, release.place} <= places for places in _ARTICULATORS):
        return None
    place = "dental" if (stop.place, release.place) == ("dental", "alveolar") else release.place
    return replace(_in_manner(stop, "affricate"), place=place)


def _in_manner(phone: Phone, manner: str) -> Phone:
    return replace(phone, manner=manner, broad_class=MANNERS[manner])
