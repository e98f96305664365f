"""Labels that are no phones: the ways in which corpora and aligners write silence and noise."""

import re

_PAUSES = ("sil", "sp", "pau", "ssil", "silence", "pause")
_SILENCES = frozenset(
    {
        *("", *_PAUSES, *(f"{a}{x}{b}" for x in _PAUSES for a, b in ("<>", "[]", "()", "{}"))),
        *("h#", "#h", "silb", "sile", "sp1"),  # TIMIT; Julius; Mandarin corpora
        *("<p:>", "<p>", "#", "<", ">", "+"),  # MAUS and DoReCo; SPPAS
        *("!sil", "<s>", "</s>", "{sl}", "_", "(.)"),  # Kaldi; Sphinx; FAVE; SAMPA; CHAT
    }
)
_NOISES = (
    "spn|nsn|oov|unk|unknown|garbage|exclude|iver|noise|vocnoise|vocalized-noise|laugh|laughter|"
    "breath|brth|cough|dummy|xxx"
)
# SAMPA has {, }, @, ? and b_< for phones, and a phonetician may write [ts] or (h).
_MARK = re.compile(
    rf"""[\[(!]? (?:{_NOISES}) (?:[-_ ].*)? [\])]?
    | <[^<>]{{2,}}> | <<.*> | \{{[a-z][-\w ]+\}} | \++[a-z]+\++ | \*+ | \#\d+ | @@
    | \?{{3,}} | [\[(] [a-z][-a-z_ ]{{3,}} [\])]""",
    re.IGNORECASE | re.VERBOSE,
)
# FAVE's and Kaldi's noises and L2-ARCTIC's doubt, which are sounds or syllables in other sets.
_ENGLISH_NOISE = re.compile(r"br|cg|lg|ls|ns|lau|brh|cgh|smk|err|\?+|\[.+\]|\(.+\)")


def is_silence(label: str) -> bool:
    """Say whether this is one of the ways in which aligners and corpora write silence."""
    return label.lower() in _SILENCES


def is_noise(label: str) -> bool:
    """Say whether a label marks noise, laughter, unknown speech or a note, in any phone set."""
    return not is_silence(label) and (label == "LAU" or bool(_MARK.fullmatch(label)))


def is_english_noise(label: str) -> bool:
    """Say whether a label in lower case is a mark that only ARPAbet leaves no doubt about."""
    return bool(_ENGLISH_NOISE.fullmatch(label))


def is_word(label: str) -> bool:
    """Tell a word tier's words, of which `<unk>` is one, from its pauses and tags."""
    if label.lower() == "<unk>":
        return True
    tagged = label.startswith(("<", "{")) and (is_silence(label) or is_noise(label))
    return not tagged and label not in ("", "sil", "sp")
