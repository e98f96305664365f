import unicodedata
from collections import Counter

import pytest

from phonecnn.phonetics.classes import describe
from phonecnn.phonetics.folding import judge_phone_set

# Vowels and consonants from the Montreal Forced Aligner's dictionaries, with one label for each
# kind of tone or length mark.
MFA = {
    "english": (
        "a aj aw aː e ej i iː o ow u æ ɐ ɑ ɒː ɔj ə əw ɚ ɛ ɜː ɝ ɪ ʉ ʊ",
        "b bʲ c cʰ cʷ d dʒ d̪ f h j k kp l m m̩ n p s tʃ v w z ç ð ŋ ɖ ɟ ɡ ɫ ɲ ɹ ɾ ʃ ʈʲ ʋ ʎ ʒ θ",
    ),
    "german": ("a aj aw eː yː øː œ ɐ ɔ ɔʏ ə ɛ ɪ ʊ ʏ", "kʰ l̩ n̩ pf ts tʃ x ç ŋ ʁ ʃ"),
    "french": ("a e i o u y ø œ ɑ ɑ̃ ɔ̃ ə ɛ̃", "dʒ mʲ ts w ɥ ɲ ʁ ʃ ʎ ʒ"),
    "mandarin": ("a aj˥˩ aw˨˩˦ ej˧˥ ow˩ y˧ ə˥", "m̩˥ tsʰ tɕʷ xʷ z̩˥˩ ŋ̍ ŋ̍˧˥ ɕ ɻ ʂ ʈʂʰ ʐ̩˩ ʔ"),
    "korean": ("eː ɐ ɛː ɨ ʌː", "cʰː c͈ dʑʷ k̚ k͈ʷ sʰː tɕ͈ː ɣ ɦ ɭː ɰ ɸʷ ɾʲ ʝ βʷ"),
    "japanese": ("aː i̥ ɨː ɨ̥ ɯ ɯ̥", "bʲː dzː dʑ hː wː çː ɰ̃ ɴː ɸʲː ʑ"),
    "czech": ("aw ew ow iː ɛː ɪ", "dz l̩ r r̝ r̝̊ r̩ ɟ ɦ"),
    "russian": ("æ ɐ ə ɨ ɵ ʉ", "dzʲː dʐː d̪z̪ n̪ː rʲ s̪ tsʲ tʂ t̪s̪ː ɫː ʐ ʑː"),
    "swedish": ("a˥˧ eː˧˩ øː˩ ɑː ɵ˥˩ ʉː ʏ", "l̪ t̪ʰ ɕ ɖ ɧ ɭ ɳ ʂ ʈʰ"),
    "hausa": ("aj˥˦ aː˩ ɪ˥ ʊ˩", "cʼ j̰ kʷʼ sʼ ɓ ɗ ɸ ɽ"),
    "swahili": ("iː ɑː ɔ ɛ", "ð ɓ ɗ ɠ ɱ ʄ θ"),
    "vietnamese": ("aː˨ˀ˥ a˨˩ˀ iə˦˥ uə˨˨ ɨə˨˩˦", "kp p̚ tɕ ŋm ɓ ɣ ʈ"),
}


def judged(labels):
    return judge_phone_set(Counter(labels.split()))


@pytest.mark.parametrize("language", MFA)
def test_mfa_phone_sets_are_recognised_and_classified(language):
    vowels, consonants = MFA[language]
    assert judged(f"{vowels} {consonants} sil spn") == "ipa"
    for label in vowels.split():
        phone = describe(label, "ipa")
        assert (phone.kind, bool(phone.height and phone.backness)) == ("vowel", True), label
    for label in consonants.split():
        phone = describe(label, "ipa")
        assert (phone.kind, bool(phone.manner and phone.place)) == ("consonant", True), label


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ("ə ɚ ɜː ɵ əw ˈə", "voiced mid central"),
        ("ɨ ʉː ɨə˨˩ ï", "voiced high central"),
        ("ɐ ä ɐ̃w̃", "voiced low central"),
        ("aj aɪ a͡ʊ aɪ̯ ja i̯a ã aa a: a˥˩ a³⁵", "voiced low front"),
        ("ɔʏ ow ɔ̃ ɔɹ", "voiced mid back"),
        ("ɯ̥", "voiceless high back"),
        ("tʃ t͡ʃ ʧ t̠ʃʰ ttʃ", "affricate postalveolar voiceless"),
        ("pf", "affricate labiodental voiceless"),
        ("d̪z̪ d̪z", "affricate dental voiced"),
        ("ʈʂʰ", "affricate retroflex voiceless"),
        ("t̪ t̪ʰ d̪̥", "plosive dental voiceless"),
        ("g ɡ ɡʷː ᵑɡ gg", "plosive velar voiced"),
        ("kp k͡p", "plosive labial-velar voiceless"),
        ("ç çː", "fricative palatal voiceless"),
        ("c", "plosive palatal voiceless"),
        ("r̝̊", "fricative alveolar voiceless"),
        ("β̞", "approximant bilabial voiced"),
        ("j i̯", "semivowel palatal voiced"),
        ("ŋ̊", "nasal velar voiceless"),
    ],
)
def test_marks_and_sequences(labels, classes):
    for label in labels.split():
        for form in ("NFC", "NFD"):
            p = describe(unicodedata.normalize(form, label), "ipa")
            found = (p.manner, p.place, p.voicing, p.height, p.backness)
            assert " ".join(filter(None, found)) == classes, label


def test_english_has_the_same_classes_in_ipa_as_in_arpabet():
    pairs = """iy:iː ih:ɪ ix:ɨ uw:u uh:ʊ ey:ej eh:ɛ ax:ə er:ɝ ow:ow ao:ɔ oy:ɔj ae:æ aa:ɑ p:pʰ
        b:b t:t d:d k:k g:ɡ ch:tʃ jh:dʒ f:f v:v th:θ dh:ð s:s z:z sh:ʃ zh:ʒ hh:h m:m n:n en:n̩
        ng:ŋ l:l el:ɫ̩ r:ɹ y:j w:w"""
    for pair in pairs.split():
        arpabet, ipa = pair.split(":")
        assert describe(ipa, "ipa") == describe(arpabet, "arpabet"), pair


@pytest.mark.parametrize("label", ["ks", "th", "sh", "an", "noise", "S", "@", "ː", "t`", "š", "7"])
def test_what_is_not_one_sound_has_no_class(label):
    assert describe(label, "ipa") is None


@pytest.mark.parametrize(
    "labels",
    [
        "p t k S s Z N @ i: y: 2: 9 E O aI",
        "p t k S s Z N @ i: y: E O aI ʃ",
        "a e i o u p t k c j y x",
        "a e i o u y æ ø å p t k j",
        "b p m f zh ch sh x q ü ā á ǎ ang",
        "a e i o u p t k c j y x " * 9 + "ʃ",
    ],
)
def test_other_sets_are_not_read_as_ipa(labels):
    assert judged(labels) == "other"
    assert describe("y", "other") is None
