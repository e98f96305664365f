"""Labels that are no phones: the ways in which corpora and aligners write silence and noise."""

import re

_SILENCES = frozenset(
    {
        *("", "sil", "sp", "pau", "ssil", "silence", "pause"),
        *("h#", "silb", "sile"),  # TIMIT; Julius
        *("<p:>", "<p>", "#", "<", ">"),  # MAUS and DoReCo
        *("!sil", "<sil>", "<s>", "</s>"),  # Kaldi and Sphinx
        *("{sl}", "{sil}", "[sil]", "<sp>", "<pau>", "<pause>", "<silence>", "[silence]", "_"),
    }
)
_NOISES = (
    "spn|nsn|oov|unk|unknown|garbage|exclude|iver|noise|vocnoise|vocalized-noise|laugh|laughter|"
    "breath|brth|cough"
)
# SAMPA has {, }, @, ? and b_< for phones, and a phonetician may write [ts] or (h).
_MARK = re.compile(
    rf"""[\[(!]? (?:{_NOISES}) (?:[-_ ].*)? [\])]?
    | <[^<>]{{2,}}> | <<.*> | \{{[a-z][-\w ]+\}} | \++[a-z]+\++ | \*+ | \#\d+ | @@""",
    re.IGNORECASE | re.VERBOSE,
)
# FAVE's and Kaldi's noises and L2-ARCTIC's doubt, which are sounds or syllables in other sets.
ENGLISH_NOISES = frozenset({"br", "cg", "lg", "ls", "ns", "lau", "err", "?"})


def is_silence(label: str) -> bool:
    """Say whether this is one of the ways in which aligners and corpora write silence."""
    return label.lower() in _SILENCES


def is_noise(label: str) -> bool:
    """Say whether a label marks noise, laughter, unknown speech or a note, in any phone set."""
    return not is_silence(label) and (label == "LAU" or bool(_MARK.fullmatch(label)))


def is_word(label: str) -> bool:
    """Tell a word tier's words, of which `<unk>` is one, from its pauses and tags."""
    if label.lower() == "<unk>":
        return True
    tagged = label.startswith(("<", "{")) and (is_silence(label) or is_noise(label))
    return not tagged and label not in ("", "sil", "sp")
