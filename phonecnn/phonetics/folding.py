"""Phone sets, and the folds of Lee & Hon (1989): 61 labels to 48 for training, 39 for scoring."""

import re
from collections.abc import Mapping

from phonecnn.phonetics.ipa import describe_ipa, only_in_ipa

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
_SILENCES = frozenset({"", "sil", "sp", "pau", "h#", "ssil", "<sil>", "<p:>"})
_UNKNOWN_SPEECH = frozenset({"spn", "+spn+"})
_STRESSED = re.compile(rf"({_VOWELS}|axr|ux|el|em|en)[012]")


def is_silence(label: str) -> bool:
    """Say whether this is one of the ways in which aligners and corpora write silence."""
    return label.lower() in _SILENCES


def training_label(label: str, phone_set: str) -> str | None:
    """Give the class that a network learns for a label in a file, or None if it is left out."""
    if is_silence(label):
        return SILENCE
    if label.lower() in _UNKNOWN_SPEECH:
        return None
    if phone_set != "arpabet":
        return label
    label = label.lower()
    if _STRESSED.fullmatch(label):
        label = label[:-1]
    return None if label == "q" else _TO_48.get(label, label)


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
    """ASCII letters are no evidence: y, j, c and x are other sounds in other sets."""
    speech = {
        label: count
        for label, count in counts.items()
        if training_label(label, "ipa") not in (None, SILENCE)
    }
    foreign = sum(count for label, count in speech.items() if not describe_ipa(label))
    typical = sum(n for label, n in speech.items() if only_in_ipa(label) and describe_ipa(label))
    return typical > max(4 * foreign, sum(speech.values()) / 50)
