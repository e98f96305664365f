"""Phone sets, and the folds of Lee & Hon (1989): 61 labels to 48 for training, 39 for scoring."""

import re
from collections.abc import Mapping

from phonecnn.phonetics.ipa import describe_ipa, only_in_ipa
from phonecnn.phonetics.marks import is_english_noise, is_noise, is_silence

PHONE_SETS = ("arpabet", "ipa", "other")
SILENCE = "sil"

_VOWELS = "aa|ae|ah|ao|aw|ax|ay|eh|er|ey|ih|ix|iy|ow|oy|uh|uw"
_OTHERS = "b|ch|cl|d|dh|dx|el|en|epi|f|g|hh|jh|k|l|m|n|ng|p|r|s|sh|sil|t|th|v|vcl|w|y|z|zh"
ARPABET_48 = frozenset(f"{_VOWELS}|{_OTHERS}".split("|"))

_TO_48 = {
    "ax-h": "ax",
    "axr": "er",
    "em": "m",
    "eng": "ng",
    "hv": "hh",
    "nx": "n",
    "ux": "uw",
    **dict.fromkeys(("bcl", "dcl", "gcl"), "vcl"),
    **dict.fromkeys(("pcl", "tcl", "kcl"), "cl"),
}
_TO_39 = {
    "ao": "aa",
    "ax": "ah",
    "ix": "ih",
    "el": "l",
    "en": "n",
    "zh": "sh",
    **dict.fromkeys(("cl", "vcl", "epi"), SILENCE),
}
_STRESSED_OR_NASALISED = re.compile(rf"({_VOWELS}|axr|ux|el|em|en)[012]|({_VOWELS})n")
# L2-ARCTIC writes an error as canonical,perceived,type.
_MISPRONOUNCED = re.compile(r"[^,]*, *([^,]+?) *, *[sad]")
# Buckeye's ae+1 and s; and L2-ARCTIC's accented r*.
_REMARK = re.compile(r"(?<=[a-z0-2])(\+\d|;.*|\*$)")
_TIE = re.compile("[\u0361\u035c]")
LONGEST_LABEL = 100


def training_label(label: str, phone_set: str) -> str | None:
    """Give the class that a network learns for a label in a file, or None if it is left out."""
    if is_silence(label):
        return SILENCE
    if len(label) > LONGEST_LABEL or is_noise(label):
        return None
    if phone_set != "arpabet":
        return label
    label = label.lower()
    if error := _MISPRONOUNCED.fullmatch(label):
        return training_label(error[1], phone_set)
    label = _REMARK.sub("", label)
    if _STRESSED_OR_NASALISED.fullmatch(label):
        label = label[:-1]
    return None if label == "q" or is_english_noise(label) else _TO_48.get(label, label)


def scoring_label(label: str, phone_set: str) -> str:
    """Give the class under which a training label is scored."""
    return _TO_39.get(label, label) if phone_set == "arpabet" else label


def judge_phone_set(counts: Mapping[str, int]) -> str:
    """Choose among `PHONE_SETS`, given how often each label occurs in a whole corpus.

    Most phone sets share ARPAbet's one-letter consonants, so these are no evidence. Its longer
    labels must outnumber the foreign ones four to one, which a few stray labels do not upset.
    """
    typical = foreign = 0
    for label, count in counts.items():
        folded = training_label(label, "arpabet")
        if folded is None or folded == SILENCE:
            continue
        if folded not in ARPABET_48:
            foreign += count
        elif len(label) > 1:
            typical += count
    if typical > 4 * foreign:
        return "arpabet"
    return "ipa" if _is_ipa(counts) else "other"


def _is_ipa(counts: Mapping[str, int]) -> bool:
    """Say whether labels are IPA. ASCII is no evidence: y, j, c and x differ between sets."""
    speech = {
        label: count
        for label, count in counts.items()
        if training_label(label, "ipa") not in (None, SILENCE)
    }
    # Two letters under a tie are IPA, even if together they have no class.
    in_ipa = {label for label in speech if all(map(describe_ipa, _TIE.split(label)))}
    foreign = sum(count for label, count in speech.items() if label not in in_ipa)
    typical = sum(speech[label] for label in in_ipa if only_in_ipa(label))
    return typical > max(4 * foreign, sum(speech.values()) / 50)
